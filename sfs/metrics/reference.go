package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/chiaro/chiaro/sfs/camera"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/raster"
)

// The constants of the pixel sets. Radii are in pixels, and thresholds in footprints.
const (
	// InteriorRadius is the half-width of the window in which an interior pixel's truth is valid and
	// spans less than DiscontinuityThreshold.
	InteriorRadius         = 2
	DiscontinuityThreshold = 20
	// boundaryRadius is the city-block distance from a discontinuity up to which the boundary extends.
	boundaryRadius   = 4
	outlierThreshold = 8
)

// Reference is a true depth, prepared for scoring. It is safe for concurrent use.
type Reference struct {
	truth              *raster.Map // 0 in holes
	camera             camera.Pinhole
	selected           []bool // valid, and within the mask
	interior, boundary []bool
}

// NewReference prepares a true depth, whose camera is given at its size. The mask may be nil or of
// any size, and selects the pixels where it is positive.
func NewReference(truth *raster.Map, intrinsics camera.Pinhole, mask *raster.Map) (*Reference, error) {
	if truth == nil {
		return nil, errors.New("there is no true depth")
	}
	if err := cmp.Or(truth.Validate("true depth", 1), mask.Validate("mask", 1)); err != nil {
		return nil, err
	}
	if c := intrinsics; !(c.Fx > 0 && c.Fy > 0) || math.IsNaN(0*(c.Fx+c.Fy+c.Cx+c.Cy)) {
		return nil, fmt.Errorf("the camera %g,%g,%g,%g must be finite, with positive focal lengths", c.Fx, c.Fy, c.Cx, c.Cy)
	}
	r := &Reference{truth: replaceHoles(truth, 0), camera: intrinsics}
	r.selected = make([]bool, len(truth.Values))
	var anySelected bool
	for i, z := range r.truth.Masked(mask).Values {
		r.selected[i] = z > 0
		anySelected = anySelected || z > 0
	}
	if !anySelected {
		return nil, errors.New("the true depth has no valid pixel, or none within the mask")
	}
	r.classifyPixels()
	return r, nil
}

// replaceHoles returns a copy of depth with marker in place of every invalid value.
func replaceHoles(depth *raster.Map, marker float32) *raster.Map {
	out := raster.New(depth.Width, depth.Height, 1)
	for i, z := range depth.Values {
		if out.Values[i] = z; !raster.IsDepth(z) {
			out.Values[i] = marker
		}
	}
	return out
}

// classifyPixels finds the interior and the boundary.
func (r *Reference) classifyPixels() {
	width, height := r.truth.Width, r.truth.Height
	r.interior, r.boundary = make([]bool, width*height), make([]bool, width*height)
	parallel.For(height, func(y int) {
		for x := range width {
			if z := r.truth.Values[y*width+x]; z > 0 {
				threshold := DiscontinuityThreshold * float64(z) / r.camera.Fx
				span, complete := r.measureWindow(x, y, InteriorRadius)
				r.interior[y*width+x] = complete && span < threshold
				if span > threshold {
					span, _ = r.measureWindow(x, y, 1)
					r.boundary[y*width+x] = span > threshold
				}
			}
		}
	})
	dilated := make([]bool, width*height)
	for range boundaryRadius {
		parallel.For(height, func(y int) {
			for x, i := 0, y*width; x < width; x, i = x+1, i+1 {
				b := r.boundary
				dilated[i] = b[i] || x > 0 && b[i-1] || x < width-1 && b[i+1] || y > 0 && b[i-width] || y < height-1 && b[i+width]
			}
		})
		r.boundary, dilated = dilated, r.boundary
	}
}

// measureWindow returns the range of the valid true depths within radius of the valid pixel (x, y),
// and whether the whole window is valid.
func (r *Reference) measureWindow(x, y, radius int) (span float64, complete bool) {
	width, height := r.truth.Width, r.truth.Height
	low, validCount := r.truth.Values[y*width+x], 0
	high := low
	for row := max(y-radius, 0); row <= min(y+radius, height-1); row++ {
		for _, z := range r.truth.Values[row*width+max(x-radius, 0) : row*width+min(x+radius+1, width)] {
			if z > 0 {
				if validCount++; z < low {
					low = z
				} else if z > high {
					high = z
				}
			}
		}
	}
	return float64(high) - float64(low), validCount == (2*radius+1)*(2*radius+1)
}

// resample returns depth at the truth's size, with NaN in holes. It interpolates linearly, and a
// pixel that a hole contributes to becomes a hole.
func (r *Reference) resample(depth *raster.Map) (*raster.Map, error) {
	if depth == nil {
		return nil, errors.New("the depth is missing")
	}
	if err := depth.Validate("depth", 1); err != nil {
		return nil, err
	}
	width, height := r.truth.Width, r.truth.Height
	if cmp.Compare(depth.Width, depth.Height)*cmp.Compare(width, height) < 0 {
		return nil, fmt.Errorf("the depth is %dx%d and the true depth %dx%d, so one is rotated or transposed", depth.Width, depth.Height, width, height)
	}
	return replaceHoles(depth, float32(math.NaN())).Resize(width, height), nil
}
