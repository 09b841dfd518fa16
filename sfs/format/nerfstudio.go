package format

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

var nerfstudioSignature = lazy.Regexp(`(?i)"fl_x"\s*:`)

// Transforms is the transforms.json of nerfstudio and Instant NGP.
type Transforms struct {
	transformsCamera
	DepthScale float64           `json:"integer_depth_scale"` // metres per count
	Frames     []TransformsFrame `json:"frames"`
}

// TransformsFrame is one frame of [Transforms]. Paths are relative to the file, with slashes.
type TransformsFrame struct {
	transformsCamera
	ImagePath    string      `json:"file_path"`
	DepthPath    string      `json:"depth_file_path"`
	NGPDepthPath string      `json:"depth_path"`
	MaskPath     string      `json:"mask_path"`
	Matrix       [][]float64 `json:"transform_matrix"` // camera-to-world, in OpenGL camera axes
}

// transformsCamera holds the intrinsics, which are global or per frame.
type transformsCamera struct {
	Model                  string  `json:"camera_model"`
	Fx                     float64 `json:"fl_x"`
	Fy                     float64 `json:"fl_y"`
	Cx, Cy, W, H           float64
	K1, K2, K3, K4, P1, P2 float64
}

// Calibration returns the camera of a frame, at the image's size.
func (t *Transforms) Calibration(frame TransformsFrame) (Calibration, error) {
	own, shared := frame.transformsCamera, t.transformsCamera
	fx, width, height := cmp.Or(own.Fx, shared.Fx), cmp.Or(own.W, shared.W), cmp.Or(own.H, shared.H)
	// The centre of the first pixel is at (0.5, 0.5).
	c, err := newCalibration([]float64{fx, cmp.Or(own.Fy, shared.Fy, fx), cmp.Or(own.Cx, shared.Cx, width/2) - 0.5, cmp.Or(own.Cy, shared.Cy, height/2) - 0.5}, width, height)
	if err != nil {
		return c, err
	}
	k1, k2, k3, model := cmp.Or(own.K1, shared.K1), cmp.Or(own.K2, shared.K2), cmp.Or(own.K3, shared.K3), cmp.Or(own.Model, shared.Model)
	coefficients := []float64{k1, k2, cmp.Or(own.P1, shared.P1), cmp.Or(own.P2, shared.P2), k3}
	if containsAny(model, "equirectangular", "omnidirectional", "vr180") {
		return c, fmt.Errorf("its camera_model %.30q is not a perspective camera", model)
	} else if isFisheye(model) {
		coefficients = []float64{k1, k2, k3, cmp.Or(own.K4, shared.K4)}
	}
	c.Unit = t.DepthScale
	err = c.Distortion.setCoefficients(model, coefficients)
	return c, err
}

// Trajectory returns the poses by image name.
func (t *Transforms) Trajectory() (Trajectory, error) {
	trajectory := Trajectory{Key: ByName, ConventionDeclared: true}
	for _, frame := range t.Frames {
		if frame.Matrix == nil {
			continue
		}
		cameraToWorld, err := poseFromMatrix(slices.Concat(frame.Matrix...))
		if err != nil {
			return trajectory, fmt.Errorf("transform_matrix of %.80q: %w", frame.ImagePath, err)
		}
		trajectory.Poses = append(trajectory.Poses, KeyedPose{Pose: fromOpenGLAxes(cameraToWorld), Name: path.Clean(frame.ImagePath)})
	}
	return trajectory, nil
}

var trailingNumber = lazy.Regexp(`(\d+)\D*$`)

// parseNerfstudioCalibrations returns the global camera, or else one per frame, named by its number.
func parseNerfstudioCalibrations(text string) (cameras []Calibration, err error) {
	var t Transforms
	if err := parseJSON(text, &t); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(t.Frames, func(frame TransformsFrame) bool { return frame.Fx != 0 }) {
		c, err := t.Calibration(TransformsFrame{})
		return []Calibration{c}, err
	}
	for i, frame := range t.Frames {
		c, err := t.Calibration(frame)
		if err != nil {
			return nil, fmt.Errorf("frame %d: %w", i, err)
		}
		if c.Name = strconv.Itoa(i); trailingNumber().MatchString(frame.ImagePath) {
			c.Name = trailingNumber().FindStringSubmatch(frame.ImagePath)[1]
		}
		cameras = append(cameras, c)
	}
	return cameras, nil
}
