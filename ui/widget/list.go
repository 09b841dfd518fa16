package widget

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

// ListItem is one row of a [List].
type ListItem struct {
	Label, Value, Tooltip string
	// Note follows Value in the accent colour.
	Note               string
	Selected, Disabled bool
	OnTap              func()
}

// List shows rows that each have a label at the left and a value at the right.
type List struct {
	HoverControl
	// MutedLabels emphasises the values instead of the labels.
	MutedLabels bool

	getItems     func() []ListItem
	items        []ListItem
	hoveredIndex int
}

const itemHeight = 20

// NewList returns a list that calls getItems at each update.
func NewList(getItems func() []ListItem) *List {
	l := &List{getItems: getItems, hoveredIndex: -1}
	l.Init(l)
	return l
}

// Items returns the displayed items.
func (l *List) Items() []ListItem { return l.items }

// PositionOf returns the centre of the item with index i.
func (l *List) PositionOf(i int) fyne.Position {
	return fyne.NewPos(l.Size().Width/2, (float32(i)+0.5)*itemHeight)
}

// Measure is part of [Drawable].
func (l *List) Measure() fyne.Size {
	l.items = l.getItems()
	return fyne.NewSize(60, float32(len(l.items))*itemHeight)
}

// Draw is part of [Drawable].
func (l *List) Draw(p *Painter) {
	for i, e := range l.items {
		row := Rect{0, float32(i) * itemHeight, p.W, itemHeight}
		label, value := Style{}, Style{Colour: Muted, Small: true, Align: fyne.TextAlignTrailing}
		if l.MutedLabels {
			label.Colour, value.Colour = Muted, Foreground
		}
		switch {
		case e.Selected:
			label.Colour, value.Colour = Accent, Accent
			p.Fill(row.Inset(-6, 0), Selection, Radius)
		case e.Disabled:
			label.Colour = Disabled
		}
		taken := p.Text(row, e.Label, label) + 8
		row.X, row.W = taken, row.W-taken
		if e.Note != "" {
			row.W -= p.Text(row, e.Note, Style{Colour: Accent, Small: true, Align: fyne.TextAlignTrailing}) + 5
		}
		p.Text(row, e.Value, value)
	}
	if l.hoveredIndex >= 0 && l.hoveredIndex < len(l.items) && l.items[l.hoveredIndex].OnTap != nil {
		p.Fill(Rect{-6, float32(l.hoveredIndex) * itemHeight, p.W + 12, itemHeight}, Hover, Radius)
	}
}

func (l *List) indexAt(p fyne.Position) int {
	if i := int(p.Y / itemHeight); p.Y >= 0 && i < len(l.items) {
		return i
	}
	return -1
}

// MouseIn is part of [desktop.Hoverable].
func (l *List) MouseIn(e *desktop.MouseEvent) { l.MouseMoved(e) }

// MouseMoved is part of [desktop.Hoverable].
func (l *List) MouseMoved(e *desktop.MouseEvent) {
	if i := l.indexAt(e.Position); i != l.hoveredIndex && i >= 0 {
		l.hoveredIndex = i
		l.ShowTooltip(l.items[i].Tooltip, Rect{0, float32(i) * itemHeight, l.Size().Width, itemHeight})
		l.Refresh()
	}
}

// MouseOut is part of [desktop.Hoverable].
func (l *List) MouseOut() {
	l.hoveredIndex = -1
	l.HoverControl.MouseOut()
}

// Tapped is part of [fyne.Tappable].
func (l *List) Tapped(e *fyne.PointEvent) {
	l.HideTooltip()
	if i := l.indexAt(e.Position); i >= 0 && l.items[i].OnTap != nil {
		l.items[i].OnTap()
	}
}
