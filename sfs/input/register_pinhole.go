package input

import (
	"math"
	"sync"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/internal/scratch"
)

// projectedPixel is a depth pixel in the colour camera. depth is 0 if it is invalid or outside the image.
type projectedPixel struct{ u, v, depth float32 }

// pinholeScratch is reused between frames, since faulting in new pages takes as long as the arithmetic.
type pinholeScratch struct {
	pixels  []projectedPixel
	nearest []uint32
}

var pinholeScratchPool = sync.Pool{New: func() any { return new(pinholeScratch) }}

// registerPinhole is register for an image without distortion that is no finer than the depth.
// A scan registers every frame, so it projects each pixel once, in float32, and is several times as fast.
func (c *colourCamera) registerPinhole(image, depth *sfs.Map, camera sfs.Camera) *sfs.Map {
	buffers := pinholeScratchPool.Get().(*pinholeScratch)
	defer pinholeScratchPool.Put(buffers)
	width, pitch := image.Width, image.Width+1
	buffers.pixels, buffers.nearest = scratch.Reset(buffers.pixels, len(depth.Values)), scratch.Reset(buffers.nearest, pitch*(image.Height+1))
	pixels, nearest := buffers.pixels, buffers.nearest
	c.projectPixels(pixels, depth, camera)
	// The z-buffer has a border at the top and left. It holds complemented bits, so that 0 is empty and
	// the maximum is nearest. A point covers 2x2 cells, so that a surface has no gaps: it is written to
	// the first, and a cell is read with those above it and to its left.
	for i := range pixels {
		if p := &pixels[i]; p.depth != 0 {
			cell := &nearest[(int(p.v)+1)*pitch+int(p.u)+1]
			*cell = max(*cell, ^math.Float32bits(p.depth))
		}
	}
	result, nan := sfs.NewMap(depth.Width, depth.Height, image.Channels), float32(math.NaN())
	maxSlope := float32(sfs.StepSlope / min(c.Fx, c.Fy))
	parallel.Spans(depth.Height, 16, func(from, to int) {
		type taps struct {
			first int32 // the upper left pixel, or -1 if the point is hidden
			u, v  float32
		}
		row := make([]taps, depth.Width)
		for y := from; y < to; y++ {
			for x, p := range pixels[y*len(row):][:len(row)] {
				cell, left, top := int(p.v+0.5)*pitch+int(p.u+0.5), int(p.u), int(p.v)
				upper, lower := nearest[cell:cell+2], nearest[cell+pitch:cell+pitch+2]
				row[x] = taps{int32(top*width + left), p.u - float32(left), p.v - float32(top)}
				if front := math.Float32frombits(^max(upper[0], upper[1], lower[0], lower[1])); p.depth == 0 || p.depth-front > maxSlope*front {
					row[x].first = -1
				}
			}
			for channel := range image.Channels {
				upper, values := image.Plane(channel), result.Plane(channel)[y*len(row):][:len(row)]
				lower := upper[width:]
				for x, t := range row {
					values[x] = nan
					if i := int(t.first); i >= 0 {
						values[x] = (1-t.v)*(upper[i]+t.u*(upper[i+1]-upper[i])) + t.v*(lower[i]+t.u*(lower[i+1]-lower[i]))
					}
				}
			}
		}
	})
	return result
}

// projectPixels sets the valid pixels, at positions that are clamped so that each has a pixel to its
// right and below it.
func (c *colourCamera) projectPixels(pixels []projectedPixel, depth *sfs.Map, camera sfs.Camera) {
	toHomogeneous := func(p [3]float64) (u, v, w float32) {
		return float32(c.Fx*p[0] + c.Cx*p[2]), float32(c.Fy*p[1] + c.Cy*p[2]), float32(p[2])
	}
	stepU, stepV, stepW := toHomogeneous(c.pose.Rotate([3]float64{1 / camera.Fx}))
	offsetU, offsetV, offsetW := toHomogeneous(c.pose.T)
	right, bottom := math.Nextafter32(float32(c.Width-1), 0), math.Nextafter32(float32(c.Height-1), 0)
	parallel.For(depth.Height, func(y int) {
		rowU, rowV, rowW := toHomogeneous(c.pose.Rotate(camera.Point(0, float64(y), 1)))
		for x, z := range depth.Values[y*depth.Width:][:depth.Width] {
			w := (rowW+float32(x)*stepW)*z + offsetW
			u, v := ((rowU+float32(x)*stepU)*z+offsetU)/w, ((rowV+float32(x)*stepV)*z+offsetV)/w
			if !(z > 0 && w > 0 && u >= -0.5 && v >= -0.5 && u < right+0.5 && v < bottom+0.5) {
				continue
			}
			if u < 0 || v < 0 || u > right || v > bottom {
				u, v = min(max(u, 0), right), min(max(v, 0), bottom)
			}
			pixels[y*depth.Width+x] = projectedPixel{u, v, w}
		}
	})
}
