// Package figure describes a grid of results by layers for a publication, and computes its geometry.
// It needs no OpenGL; package render draws it.
package figure

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
)

// Shape is the name of the row that shows the lit, untextured surface.
const Shape = "shape"

// Background is what lies behind the panels and in their holes.
type Background string

// The backgrounds.
const (
	White       Background = "white"
	Transparent Background = "transparent"
	Black       Background = "black"
)

// ListBackgrounds returns the names of the backgrounds.
func ListBackgrounds() []string { return []string{string(White), string(Transparent), string(Black)} }

// Column is one result: a snapshot or a mesh. A figure does not mix the two.
type Column struct {
	// Name is the label, or empty for none.
	Name     string
	Snapshot *sfs.Snapshot
	Mesh     *Mesh
}

// Inset is a square that is shown magnified in a corner of every panel. X and Y are its centre, and Side
// its side, as fractions of the frame's width, height and width. For meshes they are of the panel.
type Inset struct{ X, Y, Side float64 }

const (
	// DefaultInsetSide is the default [Inset.Side].
	DefaultInsetSide = 0.125
	// MaxInsetCount is the number of a panel's corners.
	MaxInsetCount = 4
)

// InsetColours mark the insets and their sources, in order.
var InsetColours = [MaxInsetCount]color.RGBA{{0x00, 0xb8, 0x6b, 0xff}, {0x1e, 0x90, 0xff, 0xff}, {0xff, 0x3c, 0xc8, 0xff}, {0xff, 0x8c, 0x00, 0xff}}

// Figure has a column for each result and a row for each layer. A row's panels share one colour range.
type Figure struct {
	Columns []Column
	// Layers holds names of layers, or [Shape].
	Layers []string
	// View gives the camera, the lamp and any fixed range of all panels.
	View       view.View
	PanelSize  image.Point
	Insets     []Inset
	Background Background
	ColourBars bool
}

// ValidateLayers rejects a name that is neither a layer nor [Shape].
func ValidateLayers(names []string) error {
	for _, name := range names {
		if name != Shape && sfs.FindLayer(name) == nil {
			known := []string{Shape}
			for _, layer := range sfs.Layers {
				known = append(known, layer.Name)
			}
			return fmt.Errorf("%q is not a layer; choose from %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

// Validate reports why the figure cannot be drawn.
func (f *Figure) Validate() error {
	switch {
	case len(f.Columns) == 0 || len(f.Layers) == 0:
		return errors.New("a figure needs at least one result and one layer")
	case len(f.Insets) > MaxInsetCount:
		return fmt.Errorf("a figure has at most %d insets, not %d", MaxInsetCount, len(f.Insets))
	case !slices.Contains(ListBackgrounds(), string(f.Background)):
		return fmt.Errorf("the background must be one of %s, not %q", strings.Join(ListBackgrounds(), ", "), string(f.Background))
	case slices.ContainsFunc(f.Columns, func(c Column) bool { return (c.Mesh == nil) != (f.Columns[0].Mesh == nil) }):
		return errors.New("a figure shows either meshes or depth maps, not both")
	}
	for _, name := range f.Layers {
		if f.Columns[0].Mesh != nil && name != Shape && name != sfs.ImageLayer.Name && name != sfs.NormalsLayer.Name {
			return fmt.Errorf("a mesh has the layers shape, image and normals, not %s", name)
		}
	}
	return ValidateLayers(f.Layers)
}

// RowView returns the view of the panels of one layer.
func (f *Figure) RowView(layerName string) view.View {
	v := f.View
	if v.Layer, v.Surface, v.Untextured, v.Title = layerName, "", layerName == Shape, ""; v.Untextured {
		v.Layer = sfs.DepthLayer.Name
	}
	return v
}

// DefaultPanelSize returns a size of 480 pixels on the longer side, in the proportions of a frame.
func DefaultPanelSize(width, height int) image.Point {
	scale := 480 / float64(max(width, height))
	return image.Pt(max(1, int(math.Round(scale*float64(width)))), max(1, int(math.Round(scale*float64(height)))))
}

// NewDepthColumn returns the column of a depth map of the frame's view, within the frame's mask. The
// caller releases its snapshot.
func NewDepthColumn(name string, frame *sfs.Frame, depth *sfs.Map, backend sfs.Backend) (Column, error) {
	snapshot, err := sfs.NewDepthSnapshot(frame, depth.Masked(frame.Mask), backend)
	return Column{Name: name, Snapshot: snapshot}, err
}
