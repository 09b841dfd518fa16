package widget

import (
	"strings"

	"fyne.io/fyne/v2"
)

// Header is the title of a section. A click collapses or expands the section.
type Header struct {
	HoverControl
	Title string
	Open  bool
	// Summary, if not nil, supplies the text to the right of the title.
	Summary func() string

	compact  bool
	onToggle func()
}

func newHeader(title string, compact bool, onToggle func()) *Header {
	h := &Header{Title: title, Open: !compact, compact: compact, onToggle: onToggle}
	h.Init(h)
	return h
}

// Section returns an expanded section of a panel. onToggle is called when it collapses or expands.
func Section(title string, summary func() string, onToggle func(), rows ...fyne.CanvasObject) *fyne.Container {
	h := newHeader(title, false, onToggle)
	h.Summary = summary
	return Column(0, Pad(12, 6, Column(2, h, VisibleWhen(h.isOpen, Column(3, rows...)))), Divider())
}

// Collapsible returns a collapsed subsection.
func Collapsible(title string, onToggle func(), rows ...fyne.CanvasObject) *fyne.Container {
	h := newHeader(title, true, onToggle)
	return Column(2, h, VisibleWhen(h.isOpen, Column(3, rows...)))
}

func (h *Header) isOpen() bool { return h.Open }

// Measure is part of [Drawable].
func (h *Header) Measure() fyne.Size {
	if h.compact {
		return fyne.NewSize(100, 18)
	}
	return fyne.NewSize(100, 22)
}

// Draw is part of [Drawable].
func (h *Header) Draw(p *Painter) {
	icon, foreground := RightIcon, Muted
	if h.Open {
		icon = DownIcon
	}
	if h.Hovered {
		foreground = Foreground
	}
	if h.compact {
		p.Icon(icon, 4, p.H/2, foreground)
		p.Text(Rect{14, 0, p.W, p.H}, h.Title, Style{Colour: foreground, Small: true})
		return
	}
	width := p.Text(p.Rect, strings.ToUpper(h.Title), Style{Small: true, Bold: true})
	p.Icon(icon, p.W-5, p.H/2, foreground)
	if h.Summary != nil {
		p.Text(Rect{width + 10, 0, p.W - width - 28, p.H}, h.Summary(), Style{Colour: Muted, Small: true, Align: fyne.TextAlignTrailing})
	}
}

// Tapped is part of [fyne.Tappable].
func (h *Header) Tapped(*fyne.PointEvent) {
	h.Open = !h.Open
	h.onToggle()
}
