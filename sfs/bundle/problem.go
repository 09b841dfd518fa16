package bundle

import (
	"cmp"
	"fmt"
	"math"

	"github.com/chiaro/chiaro/sfs/bundle/kernel"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// The vertices and edges of a problem, in the memory layout that both back ends read.
type (
	// Camera is a pinhole with radial distortion, and the set of its intrinsics to adjust.
	Camera = kernel.Camera
	// Pose is the position and orientation of a camera when it took one frame.
	Pose = kernel.Pose
	// Landmark is a point in the world frame.
	Landmark = kernel.Landmark
	// Observation is a measurement of one landmark from one pose.
	Observation = kernel.Observation
	// Kind selects the third component of a measurement.
	Kind = kernel.Kind
)

// The kinds of observation.
const (
	Monocular = kernel.Monocular // (u, v)
	Stereo    = kernel.Stereo    // (u, v, u in the right image)
	Depth     = kernel.Depth     // (u, v, z)
)

// The bits of Camera.Free.
const (
	FreeFocal          = kernel.FreeFocal          // Fx and Fy, by a common factor
	FreeAspect         = kernel.FreeAspect         // Fy alone
	FreePrincipalPoint = kernel.FreePrincipalPoint // Cx and Cy
	FreeDistortion     = kernel.FreeDistortion     // K1 and K2
)

// MaxCount is the largest number of cameras, poses, landmarks or observations in a problem.
const MaxCount = 1 << 28

// Problem is a graph of vertices and observations. It may be disconnected, and needs no fixed vertex.
type Problem struct {
	Cameras      []Camera
	Poses        []Pose
	Landmarks    []Landmark
	Observations []Observation
}

func (p *Problem) getEstimate() kernel.Estimate {
	return kernel.Estimate{Cameras: p.Cameras, Poses: p.Poses, Landmarks: p.Landmarks}
}

// ComputeChi2s returns the weighted squared residual of each observation of a valid problem, without a loss.
func (p *Problem) ComputeChi2s() []float64 {
	estimate, chi2s := p.getEstimate(), make([]float64, len(p.Observations))
	parallel.Spans(len(chi2s), spanSize, func(begin, end int) {
		var projection kernel.Projection
		for i := begin; i < end; i++ {
			kernel.Project(&projection, &estimate, &p.Observations[i])
			chi2s[i] = projection.Chi2
		}
	})
	return chi2s
}

// Validate reports the first index that is out of range, or value that is not finite.
func (p *Problem) Validate() error {
	if count := max(len(p.Cameras), len(p.Poses), len(p.Landmarks), len(p.Observations)); count > MaxCount {
		return fmt.Errorf("the problem has %d vertices or observations of one kind; the limit is %d", count, MaxCount)
	}
	for i, c := range p.Cameras {
		if !areFinite(c.Fx, c.Fy, c.Cx, c.Cy, c.K1, c.K2, c.Bf) || c.Fx == 0 || c.Fy == 0 {
			return fmt.Errorf("camera %d is %+v: its intrinsics must be finite, and Fx and Fy not 0", i, c)
		}
		if c.Free&^(FreeFocal|FreeAspect|FreePrincipalPoint|FreeDistortion) != 0 {
			return fmt.Errorf("camera %d: Free=%#b is not a union of FreeFocal, FreeAspect, FreePrincipalPoint and FreeDistortion", i, c.Free)
		}
	}
	for i := range p.Poses {
		if err := p.validatePose(&p.Poses[i]); err != nil {
			return fmt.Errorf("pose %d: %w", i, err)
		}
	}
	for i := range p.Landmarks {
		if position := &p.Landmarks[i].Position; !areFinite(position[:]...) {
			return fmt.Errorf("landmark %d: position %v is not finite", i, *position)
		}
	}
	const size = 16 * spanSize
	errs := make([]error, parallel.Count(len(p.Observations), size))
	parallel.Spans(len(p.Observations), size, func(begin, end int) {
		for i := begin; i < end; i++ {
			if err := p.validateObservation(&p.Observations[i]); err != nil {
				errs[begin/size] = fmt.Errorf("observation %d: %w", i, err)
				return
			}
		}
	})
	return cmp.Or(errs...)
}

func (p *Problem) validatePose(v *Pose) error {
	if v.Camera < 0 || int(v.Camera) >= len(p.Cameras) {
		return fmt.Errorf("camera index %d is outside [0, %d)", v.Camera, len(p.Cameras))
	}
	if !areFinite(v.CameraToWorld.T[:]...) {
		return fmt.Errorf("translation %v is not finite", v.CameraToWorld.T)
	}
	product := v.CameraToWorld.Inverse().Mul(v.CameraToWorld).R
	for i := range 3 {
		product[i][i]--
		if !(math.Abs(product[i][0])+math.Abs(product[i][1])+math.Abs(product[i][2]) < 1e-4) {
			return fmt.Errorf("rotation %v is not orthonormal", v.CameraToWorld.R)
		}
	}
	return nil
}

func (p *Problem) validateObservation(o *Observation) error {
	switch {
	case o.Pose < 0 || int(o.Pose) >= len(p.Poses):
		return fmt.Errorf("pose index %d is outside [0, %d)", o.Pose, len(p.Poses))
	case o.Landmark < 0 || int(o.Landmark) >= len(p.Landmarks):
		return fmt.Errorf("landmark index %d is outside [0, %d)", o.Landmark, len(p.Landmarks))
	case o.Kind < Monocular || o.Kind > Depth:
		return fmt.Errorf("kind %d is not Monocular, Stereo or Depth", o.Kind)
	case !areFinite(o.Measurement[:]...):
		return fmt.Errorf("measurement %v is not finite", o.Measurement)
	case !areFinite(o.Information, o.DepthInformation) || o.Information < 0 || o.DepthInformation < 0:
		return fmt.Errorf("information %g and depth information %g must be finite and not negative", o.Information, o.DepthInformation)
	}
	return nil
}

func areFinite(values ...float64) bool {
	for _, value := range values {
		if !(math.Abs(value) <= math.MaxFloat64) {
			return false
		}
	}
	return true
}
