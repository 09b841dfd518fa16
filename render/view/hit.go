package view

import (
	"image"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/pose"
)

// Hit returns the position in a depth map at which the eye first sees its mesh through (x, y).
// The time it takes grows with the map's side, not its area.
func (o Orbit) Hit(depth *sfs.Map, camera sfs.Camera, x, y float64, size image.Point) (u, v float64, ok bool) {
	from := o.Pose()
	eye, direction := pose.Vec(from.T), pose.Vec(from.Rotate(o.Camera(size).Point(x-0.5, y-0.5, 1)))
	near, far := o.ClipRange()
	right, bottom := float64(depth.Width-1), float64(depth.Height-1)
	// The ray is clipped to the sensor's frustum, which contains the mesh.
	for _, frustumPlane := range []r3.Vec{
		{X: camera.Fx, Z: camera.Cx}, {X: -camera.Fx, Z: right - camera.Cx},
		{Y: camera.Fy, Z: camera.Cy}, {Y: -camera.Fy, Z: bottom - camera.Cy},
	} {
		switch inside, rate := r3.Dot(frustumPlane, eye), r3.Dot(frustumPlane, direction); {
		case rate > 0:
			near = max(near, -inside/rate)
		case rate < 0:
			far = min(far, -inside/rate)
		case inside < 0:
			return 0, 0, false
		}
	}
	// In pixels and inverse depth, the ray is still straight and the faces are still flat.
	projected := func(t float64) r3.Vec {
		p := r3.Add(eye, r3.Scale(t, direction))
		u, v := camera.Pixel(toArray(p))
		return r3.Vec{X: u, Y: v, Z: 1 / p.Z}
	}
	epsilon := 1e-9 * o.Distance // avoids projecting the sensor's origin
	first, last := projected(near+epsilon), projected(far-epsilon)
	steps := math.Ceil(8*math.Hypot(last.X-first.X, last.Y-first.Y)) + 1
	if !(near < far && steps < 16*(right+bottom+1)) {
		return 0, 0, false
	}
	before, gapBefore := first, math.NaN()
	for i := 0.0; i <= steps; i++ {
		at := r3.Add(r3.Scale(1-i/steps, first), r3.Scale(i/steps, last))
		gap := at.Z - inverseDepth(depth, camera, at.X, at.Y)
		if gap*gapBefore <= 0 && gap != gapBefore {
			fraction := gapBefore / (gapBefore - gap)
			return before.X + fraction*(at.X-before.X), before.Y + fraction*(at.Y-before.Y), true
		}
		before, gapBefore = at, gap
	}
	return 0, 0, false
}

// inverseDepth returns 1/z of the mesh at (u, v), and NaN where it has no face.
func inverseDepth(depth *sfs.Map, camera sfs.Camera, u, v float64) float64 {
	x, y := min(int(u), depth.Width-2), min(int(v), depth.Height-2)
	if x < 0 || y < 0 {
		return math.NaN()
	}
	// Each corner of the cell may be the right angle of a face. The shaders prefer the first two.
	for _, corner := range [4][2]int{{0, 0}, {1, 1}, {1, 0}, {0, 1}} {
		cx, cy := x+corner[0], y+corner[1]
		z, across, down := depth.At(cx, cy, 0), depth.At(x+1-corner[0], cy, 0), depth.At(cx, y+1-corner[1], 0)
		du, dv := math.Abs(u-float64(cx)), math.Abs(v-float64(cy))
		if du+dv <= 1 && camera.Linked(z, across) && camera.Linked(z, down) {
			return (1-du-dv)/float64(z) + du/float64(across) + dv/float64(down)
		}
	}
	return math.NaN()
}
