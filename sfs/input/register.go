package input

import (
	"math"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/pose"
)

// colourCamera is the camera of an image whose view differs from the depth's.
type colourCamera struct {
	format.Calibration           // at the image's size
	pose               pose.Pose // from the depth camera's frame to this one's
}

// register returns a map from the colour camera reprojected into the depth camera, at a resolution
// that keeps its detail. Pixels outside the colour camera's view, or occluded in it, are NaN.
func (c *colourCamera) register(m *sfs.Map, sample sampler, depth *sfs.Map, camera sfs.Camera) *sfs.Map {
	source := Size{c.Width, c.Height}.resize(c.Camera, sizeOf(m))
	scale := math.Sqrt(source.Fx * source.Fy / (camera.Fx * camera.Fy))
	scale = max(1, min(scale, 1.5*math.Sqrt(float64(m.Width*m.Height)/float64(depth.Width*depth.Height))))
	size := Size{int(scale*float64(depth.Width) + 0.5), int(scale*float64(depth.Height) + 0.5)}
	target := sizeOf(depth).resize(camera, size)

	project := newProjection(source, c.Distortion)
	if c.pose.TranslationNorm() == 0 { // then depth does not matter
		return resample(m, size, sample, float32(math.NaN()), func(x, y int) (float64, float64) {
			return project(c.transformPixel(&target, x, y, 1))
		})
	}
	buffer := c.renderZBuffer(depth, camera)
	scaleX, scaleY := float64(depth.Width)/float64(size.Width), float64(depth.Height)/float64(size.Height)
	return resample(m, size, sample, float32(math.NaN()), func(x, y int) (float64, float64) {
		if z := sampleDepth(depth, camera, (float64(x)+0.5)*scaleX-0.5, (float64(y)+0.5)*scaleY-0.5); z > 0 {
			if px, py, pz := c.transformPixel(&target, x, y, z); !buffer.occludes(px, py, pz) {
				return project(px, py, pz)
			}
		}
		return math.NaN(), math.NaN()
	})
}

// RegisterImage returns the frame's image as its depth camera sees it, given the pinhole camera that
// took the image and the motion from the depth camera's frame to that camera's. Pixels that the
// image does not show are NaN.
func RegisterImage(frame *sfs.Frame, imageCamera sfs.Camera, depthToImage pose.Pose) *sfs.Map {
	c := colourCamera{format.Calibration{Camera: imageCamera, Width: frame.Image.Width, Height: frame.Image.Height}, depthToImage}
	if imageCamera.Fx*imageCamera.Fy <= frame.Camera.Fx*frame.Camera.Fy && min(c.Width, c.Height) > 1 {
		return c.registerPinhole(frame.Image, frame.Depth, frame.Camera)
	}
	return c.register(frame.Image, bilinear, frame.Depth, frame.Camera)
}

// transformPixel returns the point at depth z in a pixel of the depth's view, in the colour camera's frame.
// It is unrolled, since Go passes arrays through memory.
func (c *colourCamera) transformPixel(camera *sfs.Camera, column, row int, depth float32) (float64, float64, float64) {
	z := float64(depth)
	x, y := (float64(column)-camera.Cx)/camera.Fx*z, (float64(row)-camera.Cy)/camera.Fy*z
	r, t := &c.pose.R, &c.pose.T
	return r[0][0]*x + r[0][1]*y + r[0][2]*z + t[0], r[1][0]*x + r[1][1]*y + r[1][2]*z + t[1], r[2][0]*x + r[2][1]*y + r[2][2]*z + t[2]
}

// sampleDepth interpolates within a surface, and takes the nearest pixel at a discontinuity or a hole.
func sampleDepth(depth *sfs.Map, camera sfs.Camera, x, y float64) float32 {
	s := newBilinearCell(depth, x, y)
	if a, b, c, d := s.corners(depth.Values); camera.Linked(min(a, b, c, d), max(a, b, c, d)) {
		return s.interpolate(a, b, c, d)
	}
	return depth.At(int(x+0.5), int(y+0.5), 0)
}

// zBuffer is the depth rendered in the colour camera, at about the depth's resolution.
type zBuffer struct {
	depth   *sfs.Map
	camera  sfs.Camera
	project func(x, y, z float64) (u, v float64)
}

func (c *colourCamera) renderZBuffer(depth *sfs.Map, camera sfs.Camera) *zBuffer {
	scale := math.Sqrt(camera.Fx * camera.Fy / (c.Fx * c.Fy))
	scale = min(scale, 2*math.Sqrt(float64(depth.Width*depth.Height)/float64(c.Width*c.Height)))
	size := Size{int(scale*float64(c.Width)) + 1, int(scale*float64(c.Height)) + 1}
	o := &zBuffer{depth: sfs.NewMap(size.Width, size.Height, 1), camera: Size{c.Width, c.Height}.resize(c.Camera, size)}
	o.project = newProjection(o.camera, format.Distortion{})
	for y := range depth.Height {
		for x, z := range depth.Values[y*depth.Width:][:depth.Width] {
			px, py, pz := c.transformPixel(&camera, x, y, z)
			if u, v := o.project(px, py, pz); z > 0 && size.contains(u, v) {
				s := newBilinearCell(o.depth, u, v) // four cells, so that a surface has no gaps
				for _, i := range [...]int{0, s.right, s.down, s.down + s.right} {
					if cell := &o.depth.Values[s.first+i]; *cell == 0 || *cell > float32(pz) {
						*cell = float32(pz)
					}
				}
			}
		}
	}
	return o
}

// occludes reports whether another surface lies in front of the point.
func (o *zBuffer) occludes(x, y, z float64) bool {
	u, v := o.project(x, y, z)
	if !sizeOf(o.depth).contains(u, v) {
		return false
	}
	front := o.depth.At(int(u+0.5), int(v+0.5), 0)
	return front > 0 && front < float32(z) && !o.camera.Linked(front, float32(z))
}
