package input

import (
	"math"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// sampler fills pixel with the channels at a position inside the map.
type sampler func(pixel []float32, m *sfs.Map, x, y float64)

// nearest suits depth and masks: it creates no new values.
func nearest(pixel []float32, m *sfs.Map, x, y float64) {
	for c := range pixel {
		pixel[c] = m.At(int(x+0.5), int(y+0.5), c)
	}
}

func bilinear(pixel []float32, m *sfs.Map, x, y float64) {
	s, values, planeLength := newBilinearCell(m, x, y), m.Values, m.Width*m.Height
	for c := range pixel {
		pixel[c] = s.interpolate(s.corners(values))
		s.first += planeLength
	}
}

// bilinearCell is the four pixels around a position: the first one's index, the offsets to its
// neighbours, and the fractional position. The compiler keeps up to four fields in registers.
type bilinearCell struct {
	first, right, down int
	bilinearWeights
}

type bilinearWeights struct{ u, v float32 }

func newBilinearCell(m *sfs.Map, x, y float64) (s bilinearCell) {
	left, top := int(x), int(y)
	if s.first = top*m.Width + left; x > 0 && left+1 < m.Width {
		s.right, s.u = 1, float32(x-float64(left))
	}
	if y > 0 && top+1 < m.Height {
		s.down, s.v = m.Width, float32(y-float64(top))
	}
	return s
}

func (s bilinearCell) corners(plane []float32) (a, b, c, d float32) {
	return plane[s.first], plane[s.first+s.right], plane[s.first+s.down], plane[s.first+s.down+s.right]
}

func (s bilinearWeights) interpolate(a, b, c, d float32) float32 {
	return (1-s.v)*(a+s.u*(b-a)) + s.v*(c+s.u*(d-c))
}

func (s Size) contains(x, y float64) bool {
	return x >= -0.5 && y >= -0.5 && x+0.5 < float64(s.Width) && y+0.5 < float64(s.Height)
}

// resample returns a map whose pixel (x, y) is m sampled at source(x, y). Positions outside m, or
// NaN, yield the value missing.
func resample(m *sfs.Map, size Size, sample sampler, missing float32, source func(x, y int) (float64, float64)) *sfs.Map {
	out := sfs.NewMap(size.Width, size.Height, m.Channels)
	parallel.For(size.Height, func(y int) {
		pixel := make([]float32, m.Channels, 16) // a cache line of its own
		for x := range size.Width {
			u, v := source(x, y)
			inside := sizeOf(m).contains(u, v)
			if inside {
				sample(pixel, m, u, v)
			}
			for c, value := range pixel {
				if !inside {
					value = missing
				}
				out.Set(x, y, c, value)
			}
		}
	})
	return out
}

// newProjection returns the projection of a distorted camera. Points behind it yield NaN.
func newProjection(c sfs.Camera, lens format.Distortion) func(x, y, z float64) (u, v float64) {
	distorts := lens != format.Distortion{}
	return func(x, y, z float64) (u, v float64) {
		if !(z > 0) {
			return math.NaN(), math.NaN()
		}
		if x, y = x/z, y/z; distorts {
			x, y = lens.Distort(x, y)
		}
		return x*c.Fx + c.Cx, y*c.Fy + c.Cy
	}
}

// undistort removes the depth camera's distortion from a map of any size.
func (l *loader) undistort(m *sfs.Map, sample sampler, missing float32) *sfs.Map {
	lens := l.camera.Distortion
	if lens == (format.Distortion{}) {
		return m
	}
	camera := l.Report.Depth.resize(l.camera.Camera, sizeOf(m))
	project := newProjection(camera, lens)
	return resample(m, sizeOf(m), sample, missing, func(x, y int) (float64, float64) {
		return project((float64(x)-camera.Cx)/camera.Fx, (float64(y)-camera.Cy)/camera.Fy, 1)
	})
}

// alignImage returns a map from the image's view reprojected into the undistorted depth camera.
func (l *loader) alignImage(m *sfs.Map, sample sampler) *sfs.Map {
	if l.colour != nil {
		return l.colour.register(m, sample, l.Frame.Depth, l.camera.Camera)
	}
	return l.undistort(m, sample, float32(math.NaN()))
}

// alignMask treats a mask as being in the image's view if it has the image's size and not the depth's.
func (l *loader) alignMask(m *sfs.Map) *sfs.Map {
	if !l.isInImageView(m) {
		return l.undistort(m, nearest, 0)
	}
	return replaceNaN(l.alignImage(m, nearest))
}

func (l *loader) isInImageView(m *sfs.Map) bool {
	return l.colour != nil && sizeOf(m) == l.imageSize && sizeOf(m) != l.Report.Depth.Size
}

// replaceNaN sets NaN values to 0 in place.
func replaceNaN(m *sfs.Map) *sfs.Map {
	for i, v := range m.Values {
		if math.IsNaN(float64(v)) {
			m.Values[i] = 0
		}
	}
	return m
}
