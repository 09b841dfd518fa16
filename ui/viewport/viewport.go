// Package viewport is the centre of the window: the panes, their mouse gestures, and the background
// rendering and picking behind them.
package viewport

import (
	"image"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Parts is the part of the model that the viewport uses.
type Parts struct {
	Loop     *model.Loop
	Solver   *model.Solver
	Tasks    *model.Tasks
	Editor   *model.Editor
	Results  *model.Results
	Views    *model.Views
	Probe    *model.Probe
	Mask     *model.Mask
	Sequence *model.Sequence
	Fusion   *model.Fusion
}

// Viewport lays out the panes, or the fused model in their place.
type Viewport struct {
	widget.Control
	Panes      [model.PaneCount]*Pane
	FusionPane *FusionPane
	// Renderer is nil until OpenGL has started, and if it has failed to.
	Renderer *render.Renderer
	// SharesBuffers reports whether layers reach OpenGL without a copy through the host. If not,
	// SharingError is the reason.
	SharesBuffers bool
	SharingError  string
	// OnSavePane is called when a pane's menu asks to save its image.
	OnSavePane func(index int)

	parts  Parts
	queue  renderQueue
	picker picker
}

// New returns a viewport without a renderer.
func New(parts Parts) *Viewport {
	v := &Viewport{parts: parts}
	for i := range v.Panes {
		v.Panes[i] = newPane(v, i)
	}
	v.FusionPane = newFusionPane(v)
	parts.Views.OnToolChange = func() {
		for _, pane := range v.Panes {
			pane.endGesture()
		}
	}
	v.Init(v)
	return v
}

// Measure is part of [widget.Drawable].
func (v *Viewport) Measure() fyne.Size { return fyne.NewSize(320, 200) }

// Draw is part of [widget.Drawable].
func (v *Viewport) Draw(p *widget.Painter) {
	indices := v.parts.Views.VisiblePanes()
	switch len(indices) {
	case 0:
		p.Place(v.FusionPane, p.Rect)
		return
	case 1:
		p.Place(v.Panes[indices[0]], p.Rect)
		return
	}
	splitX, splitY := float32(int(p.W/2)), p.H
	p.Fill(widget.Rect{X: splitX, W: 1, H: p.H}, widget.Separator, 0)
	if len(indices) == 4 {
		splitY = float32(int(p.H / 2))
		p.Fill(widget.Rect{Y: splitY, W: p.W, H: 1}, widget.Separator, 0)
	}
	for cell, index := range indices {
		rect := widget.Rect{W: splitX, H: splitY}
		if cell%2 == 1 {
			rect.X, rect.W = splitX+1, p.W-splitX-1
		}
		if cell >= 2 {
			rect.Y, rect.H = splitY+1, p.H-splitY-1
		}
		p.Place(v.Panes[index], rect)
	}
}

// RequestRender starts rendering the panes whose content has changed, and reading the probe.
func (v *Viewport) RequestRender() {
	if v.Renderer == nil {
		return
	}
	views := v.parts.Views
	// During playback a frame stays on screen until the next one is solved.
	awaitsFrame := v.parts.Sequence.IsPlaying() && v.parts.Solver.State.Pending && !views.Interacting
	if !views.IsCameraPending() && !awaitsFrame {
		var request renderRequest
		for _, index := range views.VisiblePanes() {
			if scene := v.Panes[index].Scene(); scene.Size.X > 0 && scene.Size.Y > 0 {
				// In software, full detail takes ten times as long, so a new snapshot is drawn coarsely first.
				isNew := scene.Snapshot() != v.Panes[index].Rendered.Scene.Snapshot()
				scene.Coarse = scene.Coarse || v.Renderer.Info().Software && scene.main.view.Mesh && (isNew || v.parts.Solver.State.Pending)
				request.scenes[index], request.markers[index] = scene, v.markersFor(scene)
			}
		}
		v.submitRender(request)
	}
	if views.ShowsFusion() {
		v.FusionPane.requestRender()
	}
	v.requestReading()
}

// IsRendering reports whether a requested image has not been presented yet.
func (v *Viewport) IsRendering() bool { return v.queue.outstanding > 0 }

// CanDrawSnapshot reports whether there is a renderer and the panes show a snapshot.
func (v *Viewport) CanDrawSnapshot() bool {
	return v.Renderer != nil && v.parts.Solver.HasSnapshot() && !v.parts.Views.ShowsFusion()
}

// ActiveLegend returns the legend of the active pane's last image.
func (v *Viewport) ActiveLegend() chart.Legend {
	if index := v.parts.Views.ActiveIndex(); v.parts.Views.Layout != model.WipePanes || index == model.MainPane {
		return v.Panes[index].Rendered.Legends[0]
	}
	return v.Panes[model.MainPane].Rendered.Legends[1]
}

// HasColourRange reports whether the active pane maps a range of values to colours.
func (v *Viewport) HasColourRange() bool {
	return v.parts.Views.ShowsLayout() && !v.parts.Views.ActivePane().View.Untextured && !v.ActiveLegend().Range.IsZero()
}

// pixelSizeOf returns a control's size in screen pixels.
func pixelSizeOf(control *widget.Control) image.Point {
	size, scale := control.Size(), control.Scale()
	return image.Pt(int(size.Width*scale+0.5), int(size.Height*scale+0.5))
}
