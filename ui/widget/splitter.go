package widget

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

// Splitter is a horizontal divider that can be dragged vertically.
type Splitter struct {
	HoverControl
	onDrag func(deltaY float32)
}

// NewSplitter returns a splitter that reports each move to onDrag.
func NewSplitter(onDrag func(deltaY float32)) *Splitter {
	g := &Splitter{onDrag: onDrag}
	g.Init(g)
	return g
}

// Measure is part of [Drawable].
func (g *Splitter) Measure() fyne.Size { return fyne.NewSize(1, 5) }

// Draw is part of [Drawable].
func (g *Splitter) Draw(p *Painter) {
	if p.Fill(Rect{W: p.W, H: 1}, Separator, 0); g.Hovered {
		p.Fill(Rect{W: p.W, H: 2}, Accent, 0)
	}
}

// Cursor is part of [desktop.Cursorable].
func (g *Splitter) Cursor() desktop.Cursor { return desktop.VResizeCursor }

// Dragged is part of [fyne.Draggable].
func (g *Splitter) Dragged(e *fyne.DragEvent) { g.onDrag(e.Dragged.DY) }

// DragEnd is part of [fyne.Draggable].
func (g *Splitter) DragEnd() {}
