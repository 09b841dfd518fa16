package widget

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

// Slider sets a position from 0 to 1.
type Slider struct {
	HoverControl
	// SnapPosition, if not negative, is a marked position that the thumb snaps to.
	SnapPosition float64
	// BufferedExtent, if not nil, supplies the fraction of the track that is drawn as buffered.
	BufferedExtent func() float64
	// OnRelease is called at the end of a drag.
	OnRelease func()

	get      func() float64
	set      func(float64)
	dragging bool
}

const thumbSize = 12

// NewSlider returns a slider without a snap position.
func NewSlider(tooltip string, get func() float64, set func(float64)) *Slider {
	s := &Slider{SnapPosition: -1, OnRelease: func() {}, get: get, set: set}
	s.Tooltip = tooltip
	s.Init(s)
	return s
}

// Measure is part of [Drawable].
func (s *Slider) Measure() fyne.Size { return fyne.NewSize(60, 18) }

// PositionOf returns the point of the track that has the given position.
func (s *Slider) PositionOf(position float64) fyne.Position {
	return fyne.NewPos(thumbSize/2+float32(min(max(position, 0), 1))*(s.Size().Width-thumbSize), s.Size().Height/2)
}

// Draw is part of [Drawable].
func (s *Slider) Draw(p *Painter) {
	at := s.PositionOf(s.get())
	top := float32(int(at.Y)) - 1
	p.Fill(Rect{0, top, p.W, 3}, Track, 0)
	if s.BufferedExtent != nil {
		p.Fill(Rect{0, top, s.PositionOf(s.BufferedExtent()).X, 3}, Disabled, 0)
	}
	if s.SnapPosition > 0 {
		p.Fill(Rect{float32(int(s.PositionOf(s.SnapPosition).X)), top - 3, 1, 9}, Disabled, 0)
	}
	p.Fill(Rect{0, top, at.X, 3}, Accent, 0)
	if s.Hovered || s.dragging {
		p.Fill(SquareAround(at.X, top+1.5, thumbSize+7), Selection, thumbSize)
	}
	p.Fill(SquareAround(at.X, top+1.5, thumbSize-1), Accent, thumbSize)
}

func (s *Slider) move(to fyne.Position) {
	position := min(max(float64((to.X-thumbSize/2)/(s.Size().Width-thumbSize)), 0), 1)
	if off := to.X - s.PositionOf(s.SnapPosition).X; s.SnapPosition >= 0 && off > -2 && off < 2 {
		position = s.SnapPosition
	}
	s.set(position)
}

// MouseDown is part of [desktop.Mouseable].
func (s *Slider) MouseDown(e *desktop.MouseEvent) {
	if e.Button == desktop.MouseButtonPrimary {
		s.HideTooltip()
		s.dragging = true
		s.move(e.Position)
	}
}

// MouseUp is part of [desktop.Mouseable].
func (s *Slider) MouseUp(*desktop.MouseEvent) { s.DragEnd() }

// Dragged is part of [fyne.Draggable].
func (s *Slider) Dragged(e *fyne.DragEvent) {
	if s.dragging {
		s.move(e.Position)
	}
}

// DragEnd is part of [fyne.Draggable].
func (s *Slider) DragEnd() {
	if s.dragging {
		s.dragging = false
		s.OnRelease()
		s.Refresh()
	}
}
