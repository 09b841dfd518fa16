package fusion

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/floats"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/fusion/voxel"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// Viewport is a camera and its image size.
type Viewport struct {
	sfs.Camera
	Width, Height int
}

func (p Viewport) validate() error {
	if min(p.Width, p.Height) < 1 || max(p.Width, p.Height) > 1<<14 {
		return fmt.Errorf("viewport size %dx%d: each side must be from 1 to 16384 pixels", p.Width, p.Height)
	}
	if !(p.Fx > 0 && p.Fy > 0 && p.Fx+p.Fy+math.Abs(p.Cx)+math.Abs(p.Cy) < 1e9) {
		return fmt.Errorf("camera fx=%g, fy=%g, cx=%g, cy=%g: all must be finite, and the focal lengths positive", p.Fx, p.Fy, p.Cx, p.Cy)
	}
	return nil
}

func (p Viewport) getIntrinsics() voxel.Intrinsics {
	return voxel.Intrinsics{
		Fx: float32(p.Fx), Fy: float32(p.Fy), Cx: float32(p.Cx), Cy: float32(p.Cy),
		Width: int32(p.Width), Height: int32(p.Height),
	}
}

// View is a depth map with its colours, packed for a volume. It is immutable.
type View struct {
	Viewport
	pixels []voxel.Pixel
	// medianDepth is 0 without any valid depth.
	medianDepth float64
	// area is that of the pixels at their depths, in square metres.
	area float64
}

// NewView packs a depth map, whose camera is given, with a linear grey or RGB image of the same
// view at any size. The image may be nil. Holes are marked as in an [sfs.Frame].
func NewView(depth, image *sfs.Map, camera sfs.Camera) (*View, error) {
	v := &View{Viewport: Viewport{camera, depth.Width, depth.Height}}
	if err := v.validate(); err != nil {
		return nil, err
	}
	v.pixels = make([]voxel.Pixel, v.Width*v.Height)
	const bandHeight = 16
	squares := make([]float64, parallel.Count(v.Height, bandHeight))
	parallel.Spans(v.Height, bandHeight, func(from, to int) {
		sum := 0.0
		for y := from; y < to; y++ {
			row := v.pixels[y*v.Width:][:v.Width]
			for x, z := range depth.Values[y*v.Width:][:v.Width] {
				if sfs.IsDepth(z) {
					row[x].Depth, sum = z, sum+float64(z)*float64(z)
				}
			}
			if image != nil {
				setRowColours(row, image, (2*y+1)*image.Height/(2*v.Height))
			}
			v.setRowWeights(row, depth.Values, y)
		}
		squares[from/bandHeight] = sum
	})
	v.area = floats.Sum(squares) / (v.Fx * v.Fy)
	v.medianDepth = v.computeMedianDepth()
	return v, nil
}

// setRowWeights weights each depth by the squared cosine between the surface normal and the optical
// axis. Grazing surfaces and discontinuities have the largest errors and would dilate the model.
func (v *View) setRowWeights(row []voxel.Pixel, depth []float32, y int) {
	const radius = 2 // of the differences, which smooths a sensor's quantisation
	getRow := func(y int) []float32 { return depth[min(max(y, 0), v.Height-1)*v.Width:][:v.Width] }
	above, below := getRow(y-radius), getRow(y+radius)
	fx, fy := float32(v.Fx/(2*radius)), float32(v.Fy/(2*radius))
	for x := range row {
		z := row[x].Depth
		if z == 0 {
			continue
		}
		left, right, up, lower := row[max(x-radius, 0)].Depth, row[min(x+radius, len(row)-1)].Depth, above[x], below[x]
		across, down := fx*(right-left), fy*(lower-up)
		if left == 0 || right == 0 || !sfs.IsDepth(up) || !sfs.IsDepth(lower) {
			across, down = fx*computeDifference(left, z, right), fy*computeDifference(up, z, lower)
		}
		weight := uint8(1)
		if squaredCosine := z * z / (z*z + across*across + down*down); squaredCosine > 0 { // and not NaN
			weight += uint8(126 * squaredCosine)
		}
		row[x].Colour[3] |= weight << 1
	}
}

// computeDifference returns the central difference, or twice the one-sided difference beside an
// invalid depth.
func computeDifference(before, z, after float32) float32 {
	switch hasBefore, hasAfter := sfs.IsDepth(before), sfs.IsDepth(after); {
	case hasBefore && hasAfter:
		return after - before
	case hasBefore:
		return 2 * (z - before)
	case hasAfter:
		return 2 * (after - z)
	}
	return 0
}

// computeMedianDepth samples about a thousand pixels, or more where few of them are valid.
func (v *View) computeMedianDepth() float64 {
	var depths []float32
	for stride := max(1, max(v.Width, v.Height)/32); len(depths) < 32 && stride > 0; stride /= 2 {
		depths = depths[:0]
		for y := 0; y < v.Height; y += stride {
			for x := 0; x < v.Width; x += stride {
				if z := v.pixels[y*v.Width+x].Depth; z > 0 {
					depths = append(depths, z)
				}
			}
		}
	}
	if len(depths) == 0 {
		return 0
	}
	slices.Sort(depths)
	return float64(depths[len(depths)/2])
}

// Bytes returns the memory that the pixels take.
func (v *View) Bytes() int64 { return int64(len(v.pixels)) * int64(unsafe.Sizeof(voxel.Pixel{})) }

// IsEmpty reports whether no pixel has a valid depth.
func (v *View) IsEmpty() bool { return v.medianDepth == 0 }

// MedianDepth returns the median of the valid depths in metres, or 0 without any.
func (v *View) MedianDepth() float64 { return v.medianDepth }
