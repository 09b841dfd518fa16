package sequence

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/tracking"
)

// TemporalState is the refined surface and light that one frame passes to the next. It is immutable.
type TemporalState struct {
	depth  *sfs.Map
	camera sfs.Camera
	light  sfs.Light
	pose   *pose.Pose
}

// NewTemporalState copies the surface and light of a snapshot. The frame's pose may be nil.
func NewTemporalState(s *sfs.Snapshot, cameraToWorld *pose.Pose) (*TemporalState, error) {
	depth, err := s.Read(sfs.DepthLayer)
	return &TemporalState{depth, s.Camera, s.Light, cameraToWorld}, err
}

// Apply returns a copy of the frame with the surface and the light reprojected into its camera. The
// motion is estimated by tracking, initialised from the poses if both frames have one, since a data
// set's poses are seldom accurate to a pixel. If tracking fails, as after a cut, frame is returned.
func (s *TemporalState) Apply(frame *sfs.Frame, cameraToWorld *pose.Pose) *sfs.Frame {
	initial := pose.Identity()
	if cameraToWorld != nil && s.pose != nil {
		initial = s.pose.Inverse().Mul(*cameraToWorld)
	}
	motion, err := s.estimateMotion(frame, initial)
	if err != nil {
		return frame
	}
	propagated := *frame
	camera := frame.Camera.Scaled(float64(s.depth.Width)/float64(frame.Depth.Width), float64(s.depth.Height)/float64(frame.Depth.Height))
	propagated.Previous = warpDepth(s.depth, s.camera, camera, motion)
	if s.light != (sfs.Light{}) {
		propagated.PreviousLight = rotateLight(s.light, motion)
	}
	return &propagated
}

func (s *TemporalState) estimateMotion(frame *sfs.Frame, initial pose.Pose) (pose.Pose, error) {
	earlier := tracking.NewFrame(&sfs.Frame{Depth: s.depth, Camera: s.camera}, nil)
	return tracking.EstimateMotion(tracking.NewFrame(&sfs.Frame{Depth: frame.Depth, Camera: frame.Camera}, nil), earlier, initial)
}

// rotateLight returns the light in the frame of a camera with the given pose. Second-order spherical
// harmonics are closed under rotation, so a least-squares fit to a few normals is exact.
func rotateLight(l sfs.Light, camera pose.Pose) *sfs.Light {
	const normals = 16
	var rotated sfs.Light
	basis, shading := mat.NewDense(normals, len(l), nil), mat.NewVecDense(normals, nil)
	for i := range normals {
		z := 1 - (2*float64(i)+1)/normals
		sin, cos := math.Sincos(2.4 * float64(i))
		x, y := cos*math.Sqrt(1-z*z), sin*math.Sqrt(1-z*z)
		for j := range l {
			var unit sfs.Light
			unit[j] = 1
			basis.Set(i, j, unit.Shade(x, y, z))
		}
		n := camera.Rotate([3]float64{x, y, z})
		shading.SetVec(i, l.Shade(n[0], n[1], n[2]))
	}
	if mat.NewVecDense(len(l), rotated[:]).SolveVec(basis, shading) != nil {
		return nil
	}
	return &rotated
}
