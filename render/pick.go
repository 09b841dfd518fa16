package render

import (
	"image"
	"math"

	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
)

// Hit is the surface pixel under a position of an image.
type Hit struct {
	// Snapshot is the pane's, or its wipe's.
	Snapshot *sfs.Snapshot
	X, Y     int
	// Point is the pixel's 3D position in the sensor's frame, and zero at a hole.
	Point [3]float64
}

// Pick returns the surface pixel at (x, y) in the pane's image of the given size. In 2D that may be
// a hole. It does not use GL, so it never waits for rendering.
func (r *Renderer) Pick(p Pane, size image.Point, x, y float64) (Hit, bool) {
	sides, split := p.sides(size.X)
	side := sides[0]
	if x >= float64(split) {
		side = sides[len(sides)-1]
	}
	s, depth, ok := r.surface(side)
	if !ok {
		return Hit{}, false
	}
	u, v := s.view.Zoom.ToSurface(x, y, s.size, size)
	if s.view.Mesh {
		u, v, ok = s.view.Orbit.Hit(depth, s.camera, x, y, size)
	}
	hit := Hit{Snapshot: s.snapshot, X: int(math.Floor(u + 0.5)), Y: int(math.Floor(v + 0.5))}
	if !ok || !image.Pt(hit.X, hit.Y).In(image.Rectangle{Max: s.size}) {
		return Hit{}, false
	}
	hit.Point = s.camera.Point(float64(hit.X), float64(hit.Y), float64(depth.At(hit.X, hit.Y, 0)))
	return hit, true
}

// Locate returns where the surface pixel (px, py) lies in the pane's image, even if that is
// outside it or hidden. It fails for a hole of a mesh and for a point behind the eye.
func (r *Renderer) Locate(p Pane, size image.Point, px, py int) (x, y float64, ok bool) {
	sides, split := p.sides(size.X)
	x, y, ok = r.locate(sides[0], size, px, py)
	if len(sides) > 1 && (!ok || x >= float64(split)) {
		return r.locate(sides[1], size, px, py)
	}
	return x, y, ok
}

func (r *Renderer) locate(side Pane, size image.Point, px, py int) (x, y float64, ok bool) {
	s, depth, ok := r.surface(side)
	if !ok || !image.Pt(px, py).In(image.Rectangle{Max: s.size}) {
		return 0, 0, false
	}
	if !s.view.Mesh {
		x, y = s.view.Zoom.ToPicture(float64(px), float64(py), s.size, size)
		return x, y, true
	}
	z := float64(depth.At(px, py, 0))
	x, y, ok = s.view.Orbit.Project(s.camera.Point(float64(px), float64(py), z), size)
	return x, y, ok && z > 0
}

func (r *Renderer) surface(side Pane) (*drawable, *sfs.Map, bool) {
	s, err := resolveGeometry(side)
	if err != nil {
		return nil, nil, false
	}
	depth, err := r.host.depth(s.snapshot, s.shape)
	return s, depth, err == nil
}

// Home returns the default orbit, which frames the snapshot's input from slightly off-axis.
func Home(snapshot *sfs.Snapshot) view.Orbit { return view.FramingOf(snapshot).Home() }

// FromSensor returns the orbit whose eye is the sensor's, and sees its whole image.
func FromSensor(snapshot *sfs.Snapshot) view.Orbit { return view.FramingOf(snapshot).FromSensor() }
