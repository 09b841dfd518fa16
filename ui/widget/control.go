package widget

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	fynewidget "fyne.io/fyne/v2/widget"
)

// Drawable is a control that draws itself with a [Painter].
type Drawable interface {
	fyne.Widget
	Draw(*Painter)
	// Measure returns the control's minimum size.
	Measure() fyne.Size
}

// Control is embedded by every [Drawable], whose constructor calls Init.
type Control struct {
	fynewidget.BaseWidget
	self    Drawable
	painter Painter
	minSize fyne.Size
	// repaintTrigger is refreshed to request a repaint. Refreshing the control itself would make Fyne
	// upload all its images again.
	repaintTrigger canvas.Rectangle
}

// Init registers the value that embeds the control.
func (c *Control) Init(self Drawable) {
	c.self = self
	c.ExtendBaseWidget(self)
}

// CreateRenderer is part of [fyne.Widget].
func (c *Control) CreateRenderer() fyne.WidgetRenderer { return controlRenderer{c} }

// MinSize returns the size measured at the last update.
func (c *Control) MinSize() fyne.Size {
	if c.minSize.IsZero() {
		c.minSize = c.self.Measure()
	}
	return c.minSize
}

// Refresh measures and draws the control again.
func (c *Control) Refresh() {
	c.minSize = c.self.Measure()
	c.draw()
}

// Canvas returns the canvas that shows the control, or nil.
func (c *Control) Canvas() fyne.Canvas { return fyne.CurrentApp().Driver().CanvasForObject(c.self) }

// Scale returns the number of pixels in one of Fyne's units.
func (c *Control) Scale() float32 {
	on := c.Canvas()
	if on == nil {
		return 1
	}
	// Unlike Canvas.Scale, this includes the framebuffer's scale, as on a Retina display.
	const far = 1000
	x, _ := on.PixelCoordinateForPosition(fyne.NewPos(far, 0))
	return float32(x) / far
}

func (c *Control) draw() {
	size, p := c.Size(), &c.painter
	p.Rect, p.Scale, p.used = Rect{W: size.Width, H: size.Height}, c.Scale(), 0
	p.put(&c.repaintTrigger, false)
	if size.Width > 0 && size.Height > 0 {
		c.self.Draw(p)
	}
	clear(p.objects[p.used:])
	p.objects, p.owned = p.objects[:p.used], p.owned[:p.used]
	if on := c.Canvas(); on != nil {
		on.Refresh(&c.repaintTrigger)
	}
}

// showMenu opens a pop-up menu at a position within the control.
func (c *Control) showMenu(items []*fyne.MenuItem, position fyne.Position) {
	fynewidget.ShowPopUpMenuAtRelativePosition(fyne.NewMenu("", items...), c.Canvas(), position, c.self)
}

type controlRenderer struct{ *Control }

func (r controlRenderer) Layout(fyne.Size)             { r.draw() }
func (r controlRenderer) Objects() []fyne.CanvasObject { return r.painter.objects }
func (r controlRenderer) Destroy()                     {}

// Update redraws the visible controls in a tree, and lays it out again.
func Update(o fyne.CanvasObject) {
	switch o := o.(type) {
	case *fyne.Container:
		if when, ok := o.Layout.(conditionalLayout); ok {
			o.Hidden = !when.isVisible()
		}
		if o.Hidden {
			return
		}
		if dynamic, ok := o.Layout.(*dynamicLayout); ok {
			dynamic.rebuildIfChanged(o)
		}
		for _, child := range o.Objects {
			Update(child)
		}
		o.Layout.Layout(o.Objects, o.Size())
	case *container.Scroll:
		before := o.Content.MinSize()
		if Update(o.Content); o.Content.MinSize() != before {
			o.Refresh()
		}
	case Drawable:
		o.Refresh()
	}
}

// Drawing is a control that takes no input.
type Drawing struct {
	Control
	measure func() fyne.Size
	draw    func(*Painter)
}

// NewDrawing returns a drawing with a fixed minimum size.
func NewDrawing(width, height float32, draw func(*Painter)) *Drawing {
	return NewSizedDrawing(func() fyne.Size { return fyne.NewSize(width, height) }, draw)
}

// NewSizedDrawing returns a drawing whose minimum size is measured at each update.
func NewSizedDrawing(measure func() fyne.Size, draw func(*Painter)) *Drawing {
	d := &Drawing{measure: measure, draw: draw}
	d.Init(d)
	return d
}

// Draw is part of [Drawable].
func (d *Drawing) Draw(p *Painter) { d.draw(p) }

// Measure is part of [Drawable].
func (d *Drawing) Measure() fyne.Size { return d.measure() }

// HoverControl is a [Control] that tracks the pointer and shows a tooltip.
type HoverControl struct {
	Control
	Tooltip string
	Hovered bool
	// Pointer is the pointer's last position within the control.
	Pointer fyne.Position
}

// MouseIn is part of [desktop.Hoverable].
func (h *HoverControl) MouseIn(e *desktop.MouseEvent) {
	h.Hovered, h.Pointer = true, e.Position
	h.ShowTooltip(h.Tooltip, Rect{W: h.Size().Width, H: h.Size().Height})
	h.Refresh()
}

// MouseMoved is part of [desktop.Hoverable].
func (h *HoverControl) MouseMoved(e *desktop.MouseEvent) { h.Pointer = e.Position }

// MouseOut is part of [desktop.Hoverable].
func (h *HoverControl) MouseOut() {
	h.Hovered = false
	h.HideTooltip()
	h.Refresh()
}
