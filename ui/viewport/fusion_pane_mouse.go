package viewport

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/ui/widget"
)

// currentOrbit returns the orbit from which a gesture continues.
func (p *FusionPane) currentOrbit() view.Orbit {
	if orbit := p.fusion.View.Orbit; !orbit.IsZero() {
		return orbit
	}
	return p.orbit
}

func (p *FusionPane) setOrbit(orbit view.Orbit) {
	p.fusion.View.Orbit = orbit
	p.renderInteractively()
}

func (p *FusionPane) renderInteractively() {
	p.views.InteractBriefly(p.gesture.isActive)
	p.requestRender()
}

// MouseDown is part of [desktop.Mouseable].
func (p *FusionPane) MouseDown(e *desktop.MouseEvent) {
	if p.gesture.begin(e, p.views.Tool()) && p.gesture.kind == orbitGesture {
		p.setPivotAt(e.Position)
	}
}

// setPivotAt makes the model's point under a position the pivot.
func (p *FusionPane) setPivotAt(position fyne.Position) {
	size := p.Size()
	if p.depth == nil || !(widget.Rect{W: size.Width - 1, H: size.Height - 1}).Contains(position) {
		return
	}
	u, v := float64(position.X/size.Width), float64(position.Y/size.Height)
	if z := p.depth.At(int(u*float64(p.depth.Width)), int(v*float64(p.depth.Height)), 0); z > 0 {
		pixels := p.scene.size
		point := p.orbit.Pose().Apply(p.orbit.Camera(pixels).Point(u*float64(pixels.X), v*float64(pixels.Y), float64(z)))
		p.setOrbit(p.currentOrbit().Centre(point))
	}
}

// MouseUp is part of [desktop.Mouseable].
func (p *FusionPane) MouseUp(*desktop.MouseEvent) { p.DragEnd() }

// Dragged is part of [fyne.Draggable].
func (p *FusionPane) Dragged(e *fyne.DragEvent) { p.dragTo(e.Position) }

// DragEnd is part of [fyne.Draggable].
func (p *FusionPane) DragEnd() {
	p.gesture.kind, p.views.Interacting = noGesture, false
	p.viewport.parts.Loop.Notify()
}

// MouseOut is part of [desktop.Hoverable].
func (p *FusionPane) MouseOut() {
	if p.gesture.button == desktop.MouseButtonSecondary {
		p.DragEnd()
	}
}

// MouseMoved is part of [desktop.Hoverable].
func (p *FusionPane) MouseMoved(e *desktop.MouseEvent) {
	if p.gesture.button&e.Button == desktop.MouseButtonSecondary {
		p.dragTo(e.Position) // Fyne sends no drag events for the secondary button
	}
}

// Scrolled is part of [fyne.Scrollable].
func (p *FusionPane) Scrolled(e *fyne.ScrollEvent) {
	p.setOrbit(p.currentOrbit().Magnify(scrollZoomFactor(e)))
}

func (p *FusionPane) dragTo(to fyne.Position) {
	from, size, scale := p.gesture.last, pixelSizeOf(&p.Control), float64(p.Scale())
	x0, y0, x, y := float64(from.X)*scale, float64(from.Y)*scale, float64(to.X)*scale, float64(to.Y)*scale
	switch p.gesture.last = to; p.gesture.kind {
	case orbitGesture:
		p.setOrbit(p.currentOrbit().Drag(x0, y0, x, y, size))
	case panGesture:
		p.setOrbit(p.currentOrbit().Pan(x-x0, y-y0, size))
	case zoomGesture:
		p.setOrbit(p.currentOrbit().Magnify(dragZoomFactor(from, to)))
	case lampGesture:
		p.fusion.View.Lamp = view.LampAt(x, y, size)
		p.renderInteractively()
	}
}
