package viewport

import (
	"image"
	"image/color"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Pane displays one rendered image, and turns mouse gestures into changes of the model.
type Pane struct {
	widget.HoverControl
	// Rendered is the image on screen.
	Rendered Rendered

	viewport   *Viewport
	views      *model.Views
	solver     *model.Solver
	index      int
	menuButton *widget.Button
	gesture    gesture
}

const overlayMargin = 10

func newPane(viewport *Viewport, index int) *Pane {
	p := &Pane{viewport: viewport, views: viewport.parts.Views, solver: viewport.parts.Solver, index: index}
	p.menuButton = widget.NewMenu("Choose what this pane shows.", func() string { return p.views.Title(p.resolve()) }, p.menuItems).WithVariant(widget.Chip)
	p.menuButton.Selected = func() bool { return len(p.views.VisiblePanes()) > 1 && p.views.ActiveIndex() == index }
	p.Init(p)
	return p
}

// resolve returns the settings that the pane shows now.
func (p *Pane) resolve() model.PaneSettings {
	shown, _ := p.views.Resolve(p.index)
	return shown
}

// PixelSize returns the pane's size in screen pixels.
func (p *Pane) PixelSize() image.Point { return pixelSizeOf(&p.Control) }

// Measure is part of [widget.Drawable].
func (p *Pane) Measure() fyne.Size { return fyne.NewSize(100, 100) }

// Resize is part of [fyne.CanvasObject].
func (p *Pane) Resize(size fyne.Size) {
	if size != p.Size() {
		p.HoverControl.Resize(size)
		p.viewport.RequestRender()
	}
}

// Draw is part of [widget.Drawable].
func (p *Pane) Draw(painter *widget.Painter) {
	if p.Rendered.Image == nil {
		painter.Fill(painter.Rect, widget.ViewportBackground, 0)
		painter.Text(painter.Inset(overlayMargin, 0), p.placeholderText(), widget.Style{Colour: widget.Muted, Align: fyne.TextAlignCenter})
	} else {
		painter.Image(painter.Rect, p.Rendered.Image)
	}
	if !p.solver.HasSnapshot() {
		return
	}
	if !p.views.Tool().EditsMask() {
		placeMenuButton(painter, p.menuButton, p.views.IsWiping())
	}
	if p.views.IsWiping() {
		placeMenuButton(painter, p.viewport.Panes[model.BeforePane].menuButton, false)
		p.drawWipeHandle(painter)
	}
	if !p.views.Panes[p.index].Follows { // a follower shares the main pane's colour bar
		p.drawColourBars(painter)
	}
	p.drawMarkers(painter)
}

func placeMenuButton(painter *widget.Painter, button *widget.Button, alignRight bool) {
	rect := widget.Rect{X: overlayMargin, Y: overlayMargin, W: min(button.Measure().Width, painter.W-2*overlayMargin), H: widget.RowHeight}
	if alignRight {
		rect.X = painter.W - overlayMargin - rect.W
	}
	painter.Place(button, rect)
}

func (p *Pane) drawWipeHandle(painter *widget.Painter) {
	if p.Rendered.Image == nil {
		return
	}
	const diameter = 24
	x, y := float32(p.Rendered.Scene.wipe)*painter.W, painter.H-2*overlayMargin-2
	painter.Fill(widget.SquareAround(x, y, diameter), widget.MenuBackground, diameter/2)
	painter.Outline(widget.SquareAround(x, y, diameter), widget.Track, diameter/2)
	painter.Icon(widget.GripIcon, x, y, widget.Foreground)
}

func (p *Pane) drawColourBars(painter *widget.Painter) {
	for i, bar := range p.Rendered.ColourBars {
		if bar == nil {
			continue
		}
		rect := widget.Rect{X: overlayMargin, W: float32(bar.Rect.Dx()) / painter.Scale, H: float32(bar.Rect.Dy()) / painter.Scale}
		if rect.Y = float32(int(painter.H - overlayMargin - rect.H)); i == 0 {
			rect.X = float32(int(painter.W - overlayMargin - rect.W))
		}
		if rect.W+2*overlayMargin < painter.W {
			painter.Fill(rect.Inset(-2, -2), widget.ViewportBackground, widget.Radius)
			painter.Image(rect, bar)
		}
	}
}

// placeholderText explains why the pane has no image.
func (p *Pane) placeholderText() string {
	shown, parts := p.resolve(), p.viewport.parts
	layer, snapshot := shown.Layer(), p.views.PaneSnapshot(shown)
	switch {
	case !parts.Editor.IsOpen() && !parts.Tasks.IsAnyRunning():
		return "Drop a folder here, or a depth map with its image."
	case !p.solver.HasSnapshot() || snapshot != nil && snapshot.Has(layer):
		return ""
	case snapshot == nil:
		return "This result is not computed yet."
	}
	if stage, isPending := snapshot.PendingStage(layer); isPending {
		return layer.Label + " comes with the stage “" + stage.String() + "”."
	}
	return layer.Label + " is not part of this result."
}

var markerColour, markerShadow = color.NRGBA{0xff, 0xb4, 0x47, 0xff}, color.NRGBA{A: 0xa0}

func (p *Pane) drawMarkers(painter *widget.Painter) {
	drawRing := func(centre fyne.Position, diameter float32) {
		if painter.Contains(centre) {
			painter.Shape(widget.SquareAround(centre.X, centre.Y, diameter+2), color.Transparent, markerShadow, 3.5, diameter)
			painter.Shape(widget.SquareAround(centre.X, centre.Y, diameter), color.Transparent, markerColour, 1.5, diameter)
		}
	}
	if p.views.Tool() == model.BrushTool && (p.Hovered || p.gesture.kind == brushGesture) {
		drawRing(p.Pointer, 2*float32(p.viewport.parts.Mask.BrushRadius))
	}
	positions := p.Rendered.MarkerPositions
	if len(positions) == 0 {
		return
	}
	if !p.Hovered {
		drawRing(positions[HoverMarker], 9)
	}
	drawRing(positions[PinnedMarker], 15)
	line := positions[LineMarkers:]
	drawPolyline := func(colour color.Color, width float32) {
		for i := 1; i < len(line); i++ {
			if painter.Contains(line[i-1]) && painter.Contains(line[i]) {
				painter.Line(line[i-1], line[i], colour, width)
			}
		}
	}
	drawPolyline(markerShadow, 3.5)
	drawPolyline(markerColour, 1.5)
	if len(line) > 0 {
		drawRing(line[0], 6)
	}
}
