package viewport

import (
	"image"
	"math"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/ui/model"
)

// wipeGrabDistance is how near the wipe's divider a drag moves it, in Fyne's units.
const wipeGrabDistance = 7

// toPixels converts a position in Fyne's units to the centre of the image pixel under it.
func (p *Pane) toPixels(position fyne.Position) (x, y float64) {
	scale := float64(p.Scale())
	return float64(position.X)*scale + 0.5, float64(position.Y)*scale + 0.5
}

func (p *Pane) wipeX() float32 { return float32(p.views.Wipe) * p.Size().Width }

func (p *Pane) isOnWipeDivider(position fyne.Position) bool {
	const handleHeight = 36
	distance := math.Abs(float64(position.X - p.wipeX()))
	isOnHandle := distance < 2*wipeGrabDistance && position.Y > p.Size().Height-handleHeight
	return p.views.IsWiping() && (isOnHandle || distance < wipeGrabDistance && p.views.Tool() == model.OrbitTool)
}

// paneIndexAt returns the index of the pane whose settings are shown at a position.
func (p *Pane) paneIndexAt(position fyne.Position) int {
	if p.views.IsWiping() && position.X < p.wipeX() {
		return model.BeforePane
	}
	return p.index
}

// gestureKindAt returns what a press does. The wipe and the tools take precedence over the camera.
func (p *Pane) gestureKindAt(position fyne.Position) gestureKind {
	switch kind, tool := p.gesture.kind, p.views.Tool(); {
	case kind != panGesture && p.isOnWipeDivider(position):
		return wipeGesture
	case kind == panGesture || kind == lampGesture:
	case tool == model.BrushTool:
		return brushGesture
	case tool == model.ProbeTool:
		return lineGesture
	}
	return p.gesture.kind
}

// MouseDown is part of [desktop.Mouseable].
func (p *Pane) MouseDown(e *desktop.MouseEvent) {
	p.endGesture()
	if !p.solver.HasSnapshot() {
		return
	}
	isDoubleClick := p.gesture.begin(e, p.views.Tool())
	p.gesture.kind, p.views.Active = p.gestureKindAt(e.Position), p.paneIndexAt(e.Position)
	switch kind := p.gesture.kind; {
	case kind == brushGesture || kind == lampGesture:
		p.dragTo(e.Position)
	case kind == orbitGesture && isDoubleClick && p.views.Tool() == model.OrbitTool:
		p.gesture.moved = true
		p.pick(e.Position, func(hit render.Hit) { p.views.CentreOn(hit.Snapshot, image.Pt(hit.X, hit.Y), hit.Point) })
	}
	p.viewport.parts.Loop.Notify()
}

// MouseUp is part of [desktop.Mouseable].
func (p *Pane) MouseUp(e *desktop.MouseEvent) {
	if g, parts := p.gesture, p.viewport.parts; g.isActive() && !g.moved && g.button == desktop.MouseButtonPrimary {
		switch p.views.Tool() {
		case model.ProbeTool:
			p.pick(e.Position, func(hit render.Hit) { parts.Probe.Pin(p.toResultPixel(hit)) })
		case model.SegmentTool:
			p.pick(e.Position, func(hit render.Hit) {
				parts.Mask.SelectObject(image.Pt(hit.X, hit.Y), model.SizeOf(hit.Snapshot), g.shift)
			})
		}
	}
	p.endGesture()
}

func (p *Pane) endGesture() {
	kind := p.gesture.kind
	if kind == noGesture {
		return
	}
	p.gesture.kind, p.views.Interacting = noGesture, false
	if kind == brushGesture {
		p.viewport.parts.Mask.EndStroke()
	}
	p.viewport.parts.Loop.Notify()
}

// Dragged is part of [fyne.Draggable].
func (p *Pane) Dragged(e *fyne.DragEvent) { p.dragTo(e.Position) }

// DragEnd is part of [fyne.Draggable].
func (p *Pane) DragEnd() { p.endGesture() }

// MouseIn is part of [desktop.Hoverable].
func (p *Pane) MouseIn(e *desktop.MouseEvent) {
	p.Hovered = true
	p.MouseMoved(e)
}

// MouseMoved is part of [desktop.Hoverable].
func (p *Pane) MouseMoved(e *desktop.MouseEvent) {
	p.Pointer = e.Position
	switch g := p.gesture; {
	case !g.isActive():
		p.viewport.setHoveredPane(p)
	case g.button != desktop.MouseButtonSecondary:
	case e.Button&g.button != 0:
		p.dragTo(e.Position) // Fyne sends no drag events for the secondary button
	default:
		p.endGesture()
	}
	if p.views.Tool() == model.BrushTool {
		p.Refresh()
	}
}

// MouseOut is part of [desktop.Hoverable].
func (p *Pane) MouseOut() {
	p.Hovered = false
	if p.gesture.button == desktop.MouseButtonSecondary {
		p.endGesture()
	}
	p.viewport.setHoveredPane(nil)
	p.Refresh()
}

// Cursor is part of [desktop.Cursorable].
func (p *Pane) Cursor() desktop.Cursor {
	switch tool := p.views.Tool(); {
	case p.isOnWipeDivider(p.Pointer):
		return desktop.HResizeCursor
	case tool == model.ProbeTool || tool.EditsMask():
		return desktop.CrosshairCursor
	}
	return desktop.DefaultCursor
}

// Scrolled is part of [fyne.Scrollable].
func (p *Pane) Scrolled(e *fyne.ScrollEvent) {
	if p.solver.HasSnapshot() {
		p.magnify(scrollZoomFactor(e), e.Position)
		p.views.InteractBriefly(p.gesture.isActive)
		p.viewport.RequestRender()
	}
}

func (p *Pane) surfaceSize() image.Point { return model.SizeOf(p.solver.Snapshot()) }

func (p *Pane) dragTo(to fyne.Position) {
	g := &p.gesture
	isStillClick := !g.moved && isWithinClickTolerance(g.start, to) && g.kind != brushGesture && g.kind != lampGesture
	if !g.isActive() || !p.solver.HasSnapshot() || isStillClick {
		return
	}
	from, size, current := g.last, p.PixelSize(), p.resolve().View
	x0, y0 := p.toPixels(from)
	x, y := p.toPixels(to)
	g.moved, g.last, p.Pointer = true, to, to
	switch {
	case g.kind == brushGesture:
		p.paintStroke(from, to)
	case g.kind == lineGesture:
		p.pickAll([]fyne.Position{g.start, to}, func(hits []render.Hit) {
			p.viewport.parts.Probe.SetLine(p.toResultPixel(hits[0]), p.toResultPixel(hits[1]))
		})
	case g.kind == wipeGesture:
		p.views.Wipe = min(max(float64(to.X/p.Size().Width), 0), 1)
	case g.kind == lampGesture:
		p.views.UpdateAll(func(v *view.View) { v.Lamp = view.LampAt(x, y, size) })
	case g.kind == zoomGesture:
		p.magnify(dragZoomFactor(from, to), g.start)
	case !current.Mesh:
		p.views.SetZoom(current.Zoom.Pan(x-x0, y-y0, p.surfaceSize(), size), size)
	case g.kind == panGesture:
		p.views.SetOrbit(current.Orbit.Pan(x-x0, y-y0, size), size)
	default:
		p.views.UpdateAll(func(v *view.View) { v.Orbit = v.Orbit.Drag(x0, y0, x, y, size) })
	}
	p.views.Interacting = g.kind != lineGesture && g.kind != brushGesture
	p.viewport.RequestRender()
}

func (p *Pane) paintStroke(from, to fyne.Position) {
	mask, zoom := p.viewport.parts.Mask, p.resolve().View.Zoom
	toSurface := func(position fyne.Position) (point [2]float64) {
		x, y := p.toPixels(position)
		point[0], point[1] = zoom.ToSurface(x, y, p.surfaceSize(), p.PixelSize())
		return point
	}
	radius := mask.BrushRadius * float64(p.Scale()) / zoom.Scale(p.surfaceSize(), p.PixelSize())
	mask.Stroke(toSurface(from), toSurface(to), radius, p.gesture.shift)
	p.Refresh()
}

// magnify zooms by a factor: toward the pivot in 3D, and around anchor in 2D.
func (p *Pane) magnify(factor float64, anchor fyne.Position) {
	current, size := p.resolve().View, p.PixelSize()
	if x, y := p.toPixels(anchor); current.Mesh {
		p.views.SetOrbit(current.Orbit.Magnify(factor), size)
	} else {
		p.views.SetZoom(current.Zoom.Magnify(factor, x, y, p.surfaceSize(), size), size)
	}
}
