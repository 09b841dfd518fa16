package energy

import (
	"errors"
	"fmt"
	"maps"
	"math"

	"github.com/chiaro/chiaro/sfs/camera"
	"github.com/chiaro/chiaro/sfs/raster"
)

// Frame is one view to refine. Only Depth, Image and Camera are required. A solver reads the maps
// and never changes them; nor may the caller, while a solver holds the frame.
type Frame struct {
	// Depth is z in metres. Any value that fails [raster.IsDepth], such as 0 or NaN, marks a hole.
	Depth *raster.Map
	// Image is linear grey or RGB of the same view, at any size. NaN marks a pixel whose colour is
	// unknown, such as one hidden from the colour camera; it is left out of the shading term.
	Image *raster.Map
	// Camera is the depth's, at the depth's size. Both focal lengths are positive.
	Camera camera.Pinhole

	// Mask, at any size, keeps the pixels where it is positive.
	Mask *raster.Map
	// Truth is the true depth, at any size, against which every iteration is scored.
	Truth *raster.Map
	// Albedo is the known linear albedo, at any size.
	Albedo *raster.Map
	// Confidence is the sensor's confidence in [0, 1], at the depth's size.
	Confidence *raster.Map
	// Normals is a normal map from another method, at any size: unit vectors in camera axes (x right,
	// y down, z forward) that face the camera, and zero where unknown.
	Normals *raster.Map
	// Previous is the last refined surface, reprojected into this camera, at any size, with 0 where
	// there is none. It feeds the temporal term.
	Previous *raster.Map
	// PreviousLight is the last frame's light, rotated into this camera. It is the prior of the fit.
	PreviousLight *Light
	// Extra holds the inputs that energies declare, by [Input.Name]. Other energies ignore them.
	Extra map[string]*raster.Map
}

// WithExtra returns a copy of the frame with one extra input replaced, or removed if m is nil.
func (f *Frame) WithExtra(name string, m *raster.Map) *Frame {
	frame := *f
	frame.Extra = map[string]*raster.Map{}
	maps.Copy(frame.Extra, f.Extra)
	if frame.Extra[name] = m; m == nil {
		delete(frame.Extra, name)
	}
	return &frame
}

// Validate reports why a frame cannot be refined. [Input.Check] covers its extra inputs.
func (f *Frame) Validate() error {
	if f == nil || f.Depth == nil || f.Image == nil {
		return errors.New("a frame needs a depth map and an image")
	}
	err := errors.Join(f.Depth.Validate("depth map", 1), f.Image.Validate("image", 1, 3), f.Mask.Validate("mask", 1),
		f.Truth.Validate("true depth", 1), f.Albedo.Validate("albedo", 1, 3), f.Previous.Validate("previous depth", 1),
		f.Confidence.Validate("confidence map", 1), f.Normals.Validate("normal map", 3), f.PreviousLight.Validate())
	if err != nil {
		return err
	}
	if c := f.Confidence; c != nil && !c.SameSize(f.Depth) {
		return fmt.Errorf("the confidence map is %dx%d, expected the depth map's %dx%d", c.Width, c.Height, f.Depth.Width, f.Depth.Height)
	}
	if c := f.Camera; !(min(c.Fx, c.Fy) >= 1e-3 && max(c.Fx, c.Fy, math.Abs(c.Cx), math.Abs(c.Cy)) <= 1e7) {
		return fmt.Errorf("camera fx=%g, fy=%g, cx=%g, cy=%g: focal lengths must be in [0.001, 1e7] pixels, and the principal point within 1e7", c.Fx, c.Fy, c.Cx, c.Cy)
	}
	return nil
}

// Check reports why a valid frame's entry for the input, if it has one, is not acceptable.
func (in Input) Check(f *Frame) error {
	m := f.Extra[in.Name]
	if err := m.Validate(in.Name+" input", in.Channels...); m == nil || err != nil {
		return err
	}
	if in.MatchesDepthSize && !m.SameSize(f.Depth) {
		return fmt.Errorf("the %s input is %dx%d, expected the depth map's %dx%d", in.Name, m.Width, m.Height, f.Depth.Width, f.Depth.Height)
	}
	if in.Validate != nil {
		return in.Validate(m)
	}
	return nil
}
