package render

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"weak"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
)

// Pane describes one image to render. The caller retains its snapshots during a call.
type Pane struct {
	Snapshot *sfs.Snapshot
	View     view.View
	Dark     bool
	// Mask, at any size, dims the pixels where it is not positive. It is cached by its address,
	// so a changed mask must be a new Map.
	Mask *sfs.Map
	// Coarse allows fewer faces and, in software, no anti-aliasing, for use during a drag.
	Coarse bool
	Wipe   *Wipe
}

// Wipe is a second image that covers the right part of a pane.
type Wipe struct {
	Snapshot *sfs.Snapshot
	View     view.View
	// At is the position of its left edge, as a fraction of the pane's width.
	At float64
}

// ErrNoLayer is wrapped by the error for a layer that a snapshot does not have.
var ErrNoLayer = errors.New("the layer is not available")

// sides returns the pane's left side and, with a wipe, its right side and the column between.
func (p Pane) sides(width int) (sides []Pane, split int) {
	left := p
	left.Wipe = nil
	if p.Wipe == nil {
		return []Pane{left}, width
	}
	right := left
	right.Snapshot, right.View = p.Wipe.Snapshot, p.Wipe.View
	return []Pane{left, right}, int(math.Round(min(max(p.Wipe.At, 0), 1) * float64(width)))
}

// sourceKey identifies a snapshot or a model by a weak pointer.
type sourceKey struct {
	snapshot weak.Pointer[sfs.Snapshot]
	model    weak.Pointer[Model]
}

// drawable is one side of a pane, or a model, with all automatic values resolved.
type drawable struct {
	key      sourceKey
	snapshot *sfs.Snapshot
	model    *Model
	size     image.Point
	camera   sfs.Camera

	view           view.View
	colours, shape *sfs.Layer
	legend         chart.Legend
	mask           *sfs.Map
	coarse         bool
}

func (s *drawable) pixelCount() int { return s.size.X * s.size.Y }

// resolveGeometry resolves a side's layers and orbit, which is all that picking needs.
func resolveGeometry(p Pane) (*drawable, error) {
	snapshot := p.Snapshot
	if snapshot == nil {
		return nil, fmt.Errorf("%w: there is no snapshot yet", ErrNoLayer)
	}
	s := &drawable{
		key: sourceKey{snapshot: weak.Make(snapshot)}, snapshot: snapshot,
		size: image.Pt(snapshot.Width, snapshot.Height), camera: snapshot.Camera,
		view: p.View, mask: p.Mask, coarse: p.Coarse,
	}
	var err error
	if s.colours, s.shape, err = p.View.Layers(); err != nil {
		return nil, err
	}
	if err := checkLayerAvailable(snapshot, s.shape); err != nil {
		return nil, err
	}
	if s.view.Mesh && s.view.Orbit.IsZero() {
		s.view.Orbit = Home(snapshot)
	}
	return s, nil
}

func checkLayerAvailable(snapshot *sfs.Snapshot, layer *sfs.Layer) error {
	switch stage, isPending := snapshot.PendingStage(layer); {
	case snapshot.Has(layer):
		return nil
	case isPending:
		return fmt.Errorf("%w: %q needs the stage %q, which has not run", ErrNoLayer, layer.Name, stage)
	case layer.NeedsTruth:
		return fmt.Errorf("%w: %q needs a true depth (--truth)", ErrNoLayer, layer.Name)
	}
	return fmt.Errorf("%w: this run has no %q", ErrNoLayer, layer.Name)
}

// resolve resolves all of a side's automatic values.
func (r *Renderer) resolve(p Pane) (*drawable, error) {
	s, err := resolveGeometry(p)
	if err != nil {
		return nil, err
	}
	if s.view.Untextured {
		s.legend = chart.Legend{Title: cmp.Or(s.view.Title, s.shape.Label)}
		return s, nil
	}
	if err := checkLayerAvailable(s.snapshot, s.colours); err != nil {
		return nil, err
	}
	values, err := r.host.layerTexture(s.snapshot, s.colours)
	s.legend = chart.NewLegend(s.colours, values, s.view.Range)
	s.legend.Title = cmp.Or(s.view.Title, s.legend.Title)
	return s, err
}

// Draw fills dst, of any size, with the pane.
func (r *Renderer) Draw(dst *image.RGBA, p Pane) error {
	return r.drawOn(chart.Background(p.Dark), dst, p)
}

func (r *Renderer) drawOn(background color.RGBA, dst *image.RGBA, p Pane) error {
	sides, split := p.sides(dst.Rect.Dx())
	drawables := make([]*drawable, len(sides))
	for i, side := range sides {
		var err error
		if drawables[i], err = r.resolve(side); err != nil {
			return err
		}
	}
	if dst.Rect.Empty() {
		return nil
	}
	return r.do(func(glState *glState) { glState.drawToImage(dst, drawables, split, background) })
}

// Legend returns the colour mapping of the pane, or of its left side if it has a wipe.
func (r *Renderer) Legend(p Pane) (chart.Legend, error) {
	p.View.Mesh = false // avoids computing the default orbit
	s, err := r.resolve(p)
	if err != nil {
		return chart.Legend{}, err
	}
	return s.legend, nil
}
