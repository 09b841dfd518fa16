package view

import (
	"image"
	"math"

	"github.com/chiaro/chiaro/sfs"
)

// ToZoom returns the 2D zoom that shows the same region of a depth map as the orbit does in an image of
// the given size: the same pixel at the centre, at the same scale. If the centre is off the surface, the
// pivot stands in for it.
func (o Orbit) ToZoom(depth *sfs.Map, camera sfs.Camera, size image.Point) Zoom {
	if o.IsZero() {
		return Zoom{}
	}
	point := o.Pivot
	if u, v, ok := o.Hit(depth, camera, float64(size.X)/2, float64(size.Y)/2, size); ok {
		if z := sampleDepth(depth, u, v); z > 0 {
			point = camera.Point(u, v, z)
		}
	}
	eyeDepth := o.Pose().Inverse().Apply(point)[2]
	if !(point[2] > 0 && eyeDepth > 0) {
		return Zoom{}
	}
	surface := image.Pt(depth.Width, depth.Height)
	scale := o.Camera(size).Fx / eyeDepth * point[2] / camera.Fx
	u, v := camera.Pixel(point)
	return Zoom{
		Level: min(max(math.Log2(scale/Zoom{}.Scale(surface, size)), minZoomLevel), maxZoomLevel),
		X:     min(max((u+0.5)/float64(surface.X)-0.5, -0.5), 0.5),
		Y:     min(max((v+0.5)/float64(surface.Y)-0.5, -0.5), 0.5),
	}
}

// MatchZoom is the inverse of [Orbit.ToZoom]. It keeps the orbit's rotation and, where the zoom's centre
// is a hole, the depth of its pivot.
func (o Orbit) MatchZoom(zoom Zoom, depth *sfs.Map, camera sfs.Camera, size image.Point) Orbit {
	surface := image.Pt(depth.Width, depth.Height)
	u, v := zoom.ToSurface(float64(size.X)/2, float64(size.Y)/2, surface, size)
	z := sampleDepth(depth, u, v)
	if z == 0 {
		z = o.Pivot[2]
	}
	if o.IsZero() || !(z > 0) {
		return o
	}
	o.Pivot, o.Distance = camera.Point(u, v, z), o.Camera(size).Fx*z/camera.Fx/zoom.Scale(surface, size)
	return o
}

// sampleDepth returns the depth of the pixel nearest to (u, v), or 0 at a hole.
func sampleDepth(depth *sfs.Map, u, v float64) float64 {
	x, y := min(max(int(math.Round(u)), 0), depth.Width-1), min(max(int(math.Round(v)), 0), depth.Height-1)
	if z := depth.At(x, y, 0); sfs.IsDepth(z) {
		return float64(z)
	}
	return 0
}
