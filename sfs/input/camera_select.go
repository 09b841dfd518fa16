package input

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

// cameraCandidate is a camera and its file, if it has one.
type cameraCandidate struct {
	format.Calibration
	path string
}

func (c cameraCandidate) size() Size { return Size{c.Width, c.Height} }

// String returns the value of --camera that selects this camera.
func (c cameraCandidate) String() string {
	if c.fullName() == "" {
		return c.path
	}
	return c.path + "#" + c.fullName()
}

func (c cameraCandidate) fullName() string { return strings.Trim(c.Name+"."+c.Variant, ".") }

// isNamed reports whether the file's name or the camera's matches.
func (c cameraCandidate) isNamed(pattern func() *regexp.Regexp) bool {
	return isNamed(c.path, pattern) || pattern().MatchString(c.Name)
}

func (c cameraCandidate) isColour() bool {
	return c.isNamed(colourCameraNames) && !c.isNamed(depthCameraNames)
}

var numbersOnly = lazy.Regexp(`^[-+\d.eE\s,;\[\]()]*\d[\s,;][-+\d.eE\s,;\[\]()]*$`)

func isNumbers(text string) bool { return numbersOnly().MatchString(text) }

// readCameraFlag reads numbers, FILE or FILE#NAME.
func readCameraFlag(reader *format.Reader, flag, text string) (candidates []cameraCandidate, err error) {
	var cameras []format.Calibration
	var path, name string
	if isNumbers(text) {
		if cameras, err = format.ParseCalibrations(text); err != nil {
			return nil, fmt.Errorf("--%s %s: %w", flag, text, err)
		}
	} else {
		path, name = format.SplitFragment(text)
		if cameras, err = reader.ReadCalibrations(path); err != nil {
			return nil, err
		}
	}
	var names []string
	for _, camera := range cameras {
		c := cameraCandidate{camera, path}
		if names = append(names, c.fullName()); name == "" || name == c.Name || name == c.fullName() {
			c.SensorMode = c.SensorMode && name == "" // the user's choice of a mode is final
			candidates = append(candidates, c)
		}
	}
	if candidates == nil {
		return nil, fmt.Errorf("%s has no camera called %q, only %q", path, name, names[:min(len(names), 12)])
	}
	return candidates, nil
}

// cameraTarget describes the rasters for which cameras are selected. imageSize is zero without an image.
type cameraTarget struct {
	spec                 Spec
	depthSize, imageSize Size
	imageHasColour       bool
}

func preferFrameNumber(cameras []cameraCandidate, depthPath string) []cameraCandidate {
	number := frameNumber(depthPath)
	return prefer(cameras, func(c cameraCandidate) bool {
		_, notNumber := strconv.Atoi(c.Name)
		return notNumber != nil || sameNumber(c.Name, number)
	})
}

// preferRectification resolves ROS's pairs of a raw and a rectified camera. Image topics, and the files
// saved from them, say "rect" if they are rectified.
func preferRectification(cameras []cameraCandidate, rasterPath string) []cameraCandidate {
	rectified := isNamed(rasterPath, rectifiedNames) || rectifiedNames().MatchString(filepath.Base(filepath.Dir(rasterPath)))
	return prefer(cameras, func(c cameraCandidate) bool {
		return c.Variant == "" || (c.Variant == format.RectifiedVariant) == (rectified || isNamed(c.path, rectifiedNames))
	})
}

// selectCameras returns the depth's camera, and the image's own or nil, by their names and sizes.
func selectCameras(all []cameraCandidate, target cameraTarget) (depthCamera cameraCandidate, imageCamera *cameraCandidate, err error) {
	all = preferFrameNumber(all, target.spec.Depth)
	if !slices.ContainsFunc(all, func(c cameraCandidate) bool { return !c.SensorMode }) {
		return selectSensorModes(all, target)
	}
	depth, image := target.depthSize, target.imageSize
	matches := prefer(preferRectification(all, target.spec.Depth), func(c cameraCandidate) bool { return c.isNamed(depthCameraNames) })
	matches = prefer(matches, func(c cameraCandidate) bool { return !c.isColour() })
	matches = prefer(matches, func(c cameraCandidate) bool { return c.size() == depth })
	if depthCamera, err = requireOneCamera("camera", matches); err != nil || depthCamera.Baseline > 0 || image == (Size{}) {
		return depthCamera, nil, err
	}
	others := filter(all, func(c cameraCandidate) bool {
		isVariant := c.path == depthCamera.path && c.Name == depthCamera.Name && c.Variant != ""
		return c != depthCamera && !isVariant && (c.isColour() && !depthCamera.isColour() || c.size() == image && image != depth && !slices.Contains(matches, c))
	})
	if others == nil {
		return depthCamera, nil, nil
	}
	c, err := selectImageCamera(others, target)
	return depthCamera, &c, err
}

// selectSensorModes is selectCameras for a device's factory calibration, which lists all its modes.
func selectSensorModes(all []cameraCandidate, target cameraTarget) (depthCamera cameraCandidate, imageCamera *cameraCandidate, err error) {
	depth, image := target.depthSize, target.imageSize
	matches := filter(all, func(c cameraCandidate) bool { return c.size().sameAspect(depth) })
	if matches == nil {
		return depthCamera, nil, fmt.Errorf("no camera in %s has the aspect ratio of the %s depth; give --camera fx,fy,cx,cy, or one such as %s",
			all[0].path, depth, all[0])
	}
	alignedToColour := target.imageHasColour && image.sameAspect(depth)
	matches = prefer(matches, func(c cameraCandidate) bool { return c.isColour() == alignedToColour })
	matches = prefer(matches, func(c cameraCandidate) bool { return c.size() == depth })
	matches = prefer(matches, func(c cameraCandidate) bool { return c.size() == image })
	if depthCamera, err = requireOneCamera("camera", matches); err != nil || image.sameAspect(depth) {
		return depthCamera, nil, err
	}
	others := filter(all, func(c cameraCandidate) bool { return c.isColour() && c.size().sameAspect(image) })
	if others == nil || depthCamera.isColour() {
		return depthCamera, nil, nil
	}
	c, err := selectImageCamera(others, target)
	return depthCamera, &c, err
}

func selectImageCamera(all []cameraCandidate, target cameraTarget) (cameraCandidate, error) {
	all = prefer(preferRectification(all, target.spec.Image), func(c cameraCandidate) bool { return c.isNamed(colourCameraNames) })
	return requireOneCamera("image-camera", prefer(all, func(c cameraCandidate) bool { return c.size() == target.imageSize }))
}

// requireOneCamera returns the first camera if all are equivalent, or are one stereo rig, whose file
// starts with the reference camera.
func requireOneCamera(flag string, cameras []cameraCandidate) (cameraCandidate, error) {
	first := cameras[0]
	differs := func(c cameraCandidate) bool {
		sameCamera := c.Camera == first.Camera || c.SensorMode && first.SensorMode && sameView(c.size().resize(c.Camera, first.size()), first.Camera, first.size())
		return !sameCamera || c.Distortion != first.Distortion || c.Unit != first.Unit
	}
	if !slices.ContainsFunc(cameras, differs) || first.Baseline > 0 && !first.SensorMode && cameras[len(cameras)-1].path == first.path {
		return first, nil
	}
	ambiguous := &AmbiguousError{Role: flag}
	for _, c := range cameras {
		ambiguous.Candidates = append(ambiguous.Candidates, c.String())
	}
	return first, ambiguous
}

// sameView reports whether two cameras agree within half a pixel everywhere.
func sameView(a, b sfs.Camera, size Size) bool {
	for _, corner := range [][2]float64{{0, 0}, {float64(size.Width), float64(size.Height)}} {
		if x, y := b.Pixel(a.Point(corner[0], corner[1], 1)); max(math.Abs(x-corner[0]), math.Abs(y-corner[1])) > 0.5 {
			return false
		}
	}
	return true
}
