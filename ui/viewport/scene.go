package viewport

import (
	"errors"
	"image"

	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// content is a snapshot in a view.
type content struct {
	snapshot *sfs.Snapshot
	view     view.View
}

// side is one half of a wipe, or a whole pane. It takes its colour range from rangeSource, so that the
// two can be compared.
type side struct {
	content
	source      model.Source
	rangeSource content
}

// Scene is everything that determines a pane's image. It is comparable.
type Scene struct {
	// Size is in pixels, and Scale is the number of pixels per Fyne unit.
	Size  image.Point
	Scale float64
	// Coarse allows a lower level of detail.
	Coarse bool

	main, left side // left has a snapshot only in a wipe
	wipe       float64
	mask       *sfs.Map
	dark       bool
}

func (v *Viewport) resolveSide(index int) side {
	views := v.parts.Views
	shown, rangeSource := views.Resolve(index)
	if shown.Source != model.CurrentIteration || shown.Baseline != "" {
		shown.View.Title = views.Title(shown)
	}
	return side{content{views.PaneSnapshot(shown), shown.View}, shown.Source, content{views.PaneSnapshot(rangeSource), rangeSource.View}}
}

// Scene returns what the pane should show now.
func (p *Pane) Scene() Scene {
	scene := Scene{main: p.viewport.resolveSide(p.index), Size: p.PixelSize(), Scale: float64(p.Scale()), dark: widget.IsDark()}
	// A software renderer at full detail would take the solver's cores.
	scene.Coarse = p.views.Interacting || p.solver.IsRunning()
	if p.views.Tool().EditsMask() {
		scene.mask = p.viewport.parts.Mask.Overlay()
	} else if left := p.viewport.resolveSide(model.BeforePane); p.views.IsWiping() && left.snapshot != nil {
		scene.left, scene.wipe = left, p.views.Wipe
	}
	return scene
}

// Snapshot returns the snapshot of the scene's main side, or nil.
func (s Scene) Snapshot() *sfs.Snapshot { return s.main.snapshot }

// Retain adds a reference to each of the scene's snapshots.
func (s Scene) Retain() model.SnapshotRefs {
	return model.Retain(s.main.snapshot, s.main.rangeSource.snapshot, s.left.snapshot, s.left.rangeSource.snapshot)
}

// RenderPane returns the scene as the renderer takes it.
func (s Scene) RenderPane() render.Pane {
	pane := render.Pane{Snapshot: s.main.snapshot, View: s.main.view, Dark: s.dark, Mask: s.mask, Coarse: s.Coarse}
	if s.left.snapshot != nil {
		pane.Wipe = &render.Wipe{Snapshot: pane.Snapshot, View: pane.View, At: s.wipe}
		pane.Snapshot, pane.View = s.left.snapshot, s.left.view
	}
	return pane
}

// ResolveRanges returns the scene with each side's colour range fixed to that of its range source, and
// the legends of the main and the left side. It blocks.
func (s Scene) ResolveRanges(renderer *render.Renderer) (Scene, [2]chart.Legend, error) {
	var legends [2]chart.Legend
	for i, side := range []*side{&s.main, &s.left} {
		if side.snapshot == nil || side.view.Untextured {
			continue
		}
		for _, c := range []content{side.rangeSource, side.content} {
			if c.snapshot == nil {
				continue
			}
			c.view.Range = side.view.Range
			legend, err := renderer.Legend(render.Pane{Snapshot: c.snapshot, View: c.view})
			if errors.Is(err, render.ErrNoLayer) {
				continue
			} else if err != nil {
				return s, legends, err
			}
			legends[i], side.view.Range = legend, legend.Range
		}
	}
	return s, legends, nil
}

// pick returns the surface pixel under a position in pixels. It blocks.
func (s Scene) pick(renderer *render.Renderer, x, y float64) (render.Hit, bool) {
	if s.main.snapshot == nil {
		return render.Hit{}, false
	}
	return renderer.Pick(s.RenderPane(), s.Size, x, y)
}

// sourceOf returns the source of the side that shows a snapshot.
func (s Scene) sourceOf(snapshot *sfs.Snapshot) model.Source {
	if snapshot == s.main.snapshot {
		return s.main.source
	}
	return s.left.source
}
