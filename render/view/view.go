package view

import (
	"fmt"
	"image"
	"math"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
)

// View holds everything that determines the image of a snapshot. Start from [Default].
type View struct {
	// Layer names the layer that gives the colours.
	Layer string `json:"layer"`
	// Surface names the depth layer that gives the shape. When empty it is Layer if that is a
	// depth, and otherwise the refined depth.
	Surface string `json:"surface,omitempty"`
	// Mesh shows the surface in 3D through Orbit. Otherwise it is an image, placed by Zoom.
	Mesh bool `json:"mesh"`
	// Untextured shows the lit shape alone, in place of the layer's colours.
	Untextured bool `json:"untextured"`
	// Range fixes the ends of the colour bar. The zero Range follows the values.
	Range chart.Range `json:"range,omitzero"`

	Orbit Orbit `json:"orbit,omitzero"`
	Zoom  Zoom  `json:"zoom,omitzero"`
	Lamp  Lamp  `json:"lamp"`

	Wireframe bool `json:"wireframe"`
	Antialias bool `json:"antialias"`
	// Edges marks the input's depth discontinuities and silhouettes, which reveals misregistration.
	Edges bool `json:"edges"`

	// Title, if not empty, replaces the layer's label in the legend. It is not saved.
	Title string `json:"-"`
}

// Default returns the view of the untextured refined mesh.
func Default() View {
	return View{Layer: sfs.DepthLayer.Name, Mesh: true, Untextured: true, Lamp: DefaultLamp, Antialias: true}
}

// Layers returns the layers that give the colours and the shape.
func (v View) Layers() (colours, shape *sfs.Layer, err error) {
	if colours = sfs.FindLayer(v.Layer); colours == nil {
		return nil, nil, fmt.Errorf("there is no layer named %q", v.Layer)
	}
	switch shape = sfs.FindLayer(v.Surface); {
	case v.Surface == "" && colours.Kind == sfs.DepthKind:
		shape = colours
	case v.Surface == "":
		shape = sfs.DepthLayer
	case shape == nil || shape.Kind != sfs.DepthKind:
		return nil, nil, fmt.Errorf("there is no depth layer named %q", v.Surface)
	}
	return colours, shape, nil
}

// IsLit reports whether the lamp shades the surface. It does not shade a 2D image of a layer, nor a
// layer whose values are colours, light or normals.
func (v View) IsLit() bool {
	layer := sfs.FindLayer(v.Layer)
	return v.Untextured || v.Mesh && layer != nil && layer.Kind != sfs.ColourKind && layer.Kind != sfs.GreyKind && layer.Kind != sfs.NormalKind
}

// Lamp is the direction of the light on an untextured surface, as a point of the unit disc in
// the image: x right, y down. The centre lights from the eye, and the rim grazes.
type Lamp struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Two lamp directions, both from the top right.
var (
	DefaultLamp = Lamp{0.64, -0.47}
	GrazingLamp = Lamp{0.8, -0.54}
)

// LampAt returns the lamp that has been dragged to (x, y) in an image of the given size.
func LampAt(x, y float64, size image.Point) Lamp {
	dx, dy := 2*x/float64(size.X)-1, 2*y/float64(size.Y)-1
	r := math.Hypot(dx, dy)
	if r == 0 {
		return Lamp{}
	}
	// The angle, not its sine, is proportional to the distance, so that grazing angles are easy to set.
	s := math.Sin(min(r, 0.96)*math.Pi/2) / r
	return Lamp{dx * s, dy * s}
}

// Direction returns the unit vector toward the lamp, in the eye's frame.
func (l Lamp) Direction() [3]float64 {
	r := max(1, math.Hypot(l.X, l.Y))
	x, y := l.X/r, l.Y/r
	return [3]float64{x, y, -math.Sqrt(max(0, 1-x*x-y*y))}
}
