package figure

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/pose"
)

// PlacedInset is an inset in the pixels of one column's panels.
type PlacedInset struct {
	Source, Target image.Rectangle
	// Zoom and Orbit fill Target with what the panel shows in Source.
	Zoom  view.Zoom
	Orbit view.Orbit
}

// PlaceInsets locates the insets in a column's panels. Each takes a free corner, if possible one that
// hides no source.
func (f *Figure) PlaceInsets(column Column) ([]PlacedInset, error) {
	placed := make([]PlacedInset, len(f.Insets))
	for i, inset := range f.Insets {
		var err error
		if placed[i], err = f.locateInset(column, inset); err != nil {
			return nil, fmt.Errorf("inset %d: %w", i+1, err)
		}
	}
	side := max(1, min(f.PanelSize.X, f.PanelSize.Y)*45/100)
	far := f.PanelSize.Sub(image.Pt(side, side))
	var corners []image.Rectangle
	for _, origin := range []image.Point{far, {0, far.Y}, {far.X, 0}, {}} {
		corners = append(corners, image.Rect(0, 0, side, side).Add(origin))
	}
	for i := range placed {
		index := max(0, slices.IndexFunc(corners, func(corner image.Rectangle) bool {
			return !slices.ContainsFunc(placed, func(p PlacedInset) bool { return p.Source.Overlaps(corner) })
		}))
		placed[i].Target = corners[index]
		corners = slices.Delete(corners, index, index+1)
	}
	return placed, nil
}

func (f *Figure) locateInset(column Column, inset Inset) (p PlacedInset, err error) {
	x, y, side := inset.X*float64(f.PanelSize.X), inset.Y*float64(f.PanelSize.Y), inset.Side*float64(f.PanelSize.X)
	switch s := column.Snapshot; {
	case s == nil:
	case f.View.Mesh:
		if x, y, side, err = f.projectInset(inset); err != nil {
			return p, err
		}
	default:
		surface := image.Pt(s.Width, s.Height)
		x, y = f.View.Zoom.ToPicture(inset.X*float64(s.Width)-0.5, inset.Y*float64(s.Height)-0.5, surface, f.PanelSize)
		side = inset.Side * float64(s.Width) * f.View.Zoom.Scale(surface, f.PanelSize)
		p.Zoom = view.Zoom{Level: math.Log2(float64(max(s.Width, s.Height)) / (inset.Side * float64(s.Width))), X: inset.X - 0.5, Y: inset.Y - 0.5}
	}
	round := func(v float64) int { return int(math.Round(v)) }
	p.Source = image.Rect(round(x-side/2), round(y-side/2), round(x+side/2), round(y+side/2))
	if f.View.Mesh {
		p.Orbit = narrowOrbit(f.View.Orbit, f.PanelSize, x, y, side)
	}
	return p, nil
}

// projectInset returns an inset's centre and side in a panel's 3D view. The first column with a depth
// there decides, so that all columns show the same region.
func (f *Figure) projectInset(inset Inset) (x, y, side float64, err error) {
	for _, column := range f.Columns {
		s := column.Snapshot
		u, v := inset.X*float64(s.Width), inset.Y*float64(s.Height)
		depth, err := s.Probe(int(u), int(v), sfs.DepthLayer)
		if err != nil {
			return 0, 0, 0, err
		}
		z := float64(depth[0])
		point := s.Camera.Point(u-0.5, v-0.5, z)
		if x, y, isInFront := f.View.Orbit.Project(point, f.PanelSize); z > 0 && isInFront {
			metres := inset.Side * float64(s.Width) * z / s.Camera.Fx
			return x, y, metres * f.View.Orbit.Camera(f.PanelSize).Fx / f.View.Orbit.Pose().Inverse().Apply(point)[2], nil
		}
	}
	return 0, 0, 0, errors.New("no result has a depth at its centre, so it is not on the mesh")
}

// narrowOrbit returns the orbit, with the same eye position, that sees only a square of an image.
func narrowOrbit(o view.Orbit, size image.Point, x, y, side float64) view.Orbit {
	camera := o.Camera(size)
	ray := camera.Point(x-0.5, y-0.5, 1)
	tangent := math.Hypot(ray[0], ray[1])
	eye := o.Pose()
	if tangent > 0 {
		scale := math.Atan(tangent) / tangent
		eye = eye.Mul(pose.FromRotationVector([3]float64{-ray[1] * scale, ray[0] * scale, 0}))
	}
	// Off the axis, a square of the image subtends cos² of its angle radially and cos tangentially.
	field := side / 2 / camera.Fx * math.Pow(1+tangent*tangent, -0.75)
	return view.OrbitFromPose(eye, o.Distance, [2]float64{field, field})
}
