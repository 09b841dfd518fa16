package chart

import (
	"image"
	"image/color"
	"math"

	"golang.org/x/image/vector"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/pose"
)

// The colours of a [CameraPath]'s parts, readable on both themes.
var (
	PathColour     = color.RGBA{0x2f, 0x8f, 0xf5, 0xff}
	KeyframeColour = color.RGBA{0xf0, 0x9a, 0x1e, 0xff}
	LoopColour     = color.RGBA{0x2f, 0xbf, 0x71, 0xff}
)

// CameraPath is a trajectory to draw over a picture of its scene.
type CameraPath struct {
	// Poses holds a pose by frame, or nil for a frame that has none.
	Poses []*pose.Pose
	// Keyframes and Loops hold indices of frames that have a pose.
	Keyframes []int
	Loops     [][2]int
}

// Draw draws the path, a line for each loop and a frustum for each keyframe, as a camera with the
// given pose sees them. scale is the number of pixels in a unit of line width.
func (p CameraPath) Draw(dst *image.RGBA, camera sfs.Camera, eye pose.Pose, scale float64) {
	s := segmentRasterizer{vector.NewRasterizer(dst.Rect.Dx(), dst.Rect.Dy()), camera, eye.Inverse()}
	for _, loop := range p.Loops {
		s.addSegment(p.Poses[loop[0]].T, p.Poses[loop[1]].T, scale)
	}
	s.flush(dst, LoopColour)
	for i := 1; i < len(p.Poses); i++ {
		if from, to := p.Poses[i-1], p.Poses[i]; from != nil && to != nil {
			s.addSegment(from.T, to.T, 2.5*scale)
		}
	}
	s.flush(dst, PathColour)
	for _, index := range p.Keyframes {
		at := p.Poses[index]
		size := 3 * scale * pose.Distance(at.T, eye.T) / camera.Fx // constant on the screen
		corners := [...][2]float64{{-2, -1.5}, {2, -1.5}, {2, 1.5}, {-2, 1.5}, {-2, -1.5}}
		for i := range len(corners) - 1 {
			corner := at.Apply([3]float64{size * corners[i][0], size * corners[i][1], 3 * size})
			s.addSegment(at.T, corner, scale)
			s.addSegment(corner, at.Apply([3]float64{size * corners[i+1][0], size * corners[i+1][1], 3 * size}), scale)
		}
	}
	s.flush(dst, KeyframeColour)
}

// segmentRasterizer accumulates the coverage of projected line segments.
type segmentRasterizer struct {
	*vector.Rasterizer
	camera        sfs.Camera
	worldToCamera pose.Pose
}

func (s segmentRasterizer) flush(dst *image.RGBA, colour color.RGBA) {
	s.Draw(dst, dst.Rect, image.NewUniform(colour), image.Point{})
	s.Reset(dst.Rect.Dx(), dst.Rect.Dy())
}

// addSegment clips a segment to the view frustum and adds it as a rectangle of the given width in pixels.
func (s segmentRasterizer) addSegment(from, to [3]float64, width float64) {
	const nearDepth = 1e-3
	ends, size, c := [2][3]float64{s.worldToCamera.Apply(from), s.worldToCamera.Apply(to)}, s.Size(), s.camera
	for _, plane := range [...][4]float64{
		{0, 0, 1, -nearDepth}, {c.Fx, 0, c.Cx}, {0, c.Fy, c.Cy}, {-c.Fx, 0, float64(size.X) - c.Cx}, {0, -c.Fy, float64(size.Y) - c.Cy},
	} {
		var distances [2]float64
		for i, p := range ends {
			distances[i] = plane[0]*p[0] + plane[1]*p[1] + plane[2]*p[2] + plane[3]
		}
		if !(max(distances[0], distances[1]) > 0) {
			return
		}
		for i, distance := range distances {
			for axis := 0; distance < 0 && axis < 3; axis++ {
				ends[i][axis] += (ends[1-i][axis] - ends[i][axis]) * distance / (distance - distances[1-i])
			}
		}
	}
	x0, y0 := c.Pixel(ends[0])
	x1, y1 := c.Pixel(ends[1])
	length := math.Hypot(x1-x0, y1-y0)
	if !(length > 1e-6) {
		return
	}
	dx, dy := (y0-y1)/length*width/2, (x1-x0)/length*width/2
	s.MoveTo(float32(x0+dx+0.5), float32(y0+dy+0.5))
	for _, p := range [...][2]float64{{x1 + dx, y1 + dy}, {x1 - dx, y1 - dy}, {x0 - dx, y0 - dy}} {
		s.LineTo(float32(p[0]+0.5), float32(p[1]+0.5))
	}
	s.ClosePath()
}
