package widget

import (
	"time"

	"fyne.io/fyne/v2"
)

const (
	tooltipDelay = 450 * time.Millisecond
	tooltipWidth = 300
	lineHeight   = 16
)

// Root is a window's content. It draws the controls' tooltips above that content.
type Root struct {
	Control
	content  fyne.CanvasObject
	schedule func(time.Duration, func())

	tooltip           string
	anchor            Rect
	tooltipGeneration int // incremented by each request, so that a superseded one is ignored
}

// NewRoot wraps content. schedule runs a function on the main goroutine after a delay.
func NewRoot(content fyne.CanvasObject, schedule func(time.Duration, func())) *Root {
	r := &Root{content: content, schedule: schedule}
	r.Init(r)
	return r
}

// Measure is part of [Drawable].
func (r *Root) Measure() fyne.Size { return r.content.MinSize() }

// Draw is part of [Drawable].
func (r *Root) Draw(p *Painter) {
	p.Place(r.content, p.Rect)
	if r.tooltip == "" {
		return
	}
	style := Style{Small: true}
	lines := style.Wrap(r.tooltip, tooltipWidth)
	rect := Rect{Y: r.anchor.Y + r.anchor.H + 4, H: float32(len(lines))*lineHeight + 10}
	for _, line := range lines {
		rect.W = max(rect.W, style.Width(line)+17)
	}
	rect.X = max(4, min(r.anchor.X, p.W-rect.W-4))
	if rect.Y+rect.H > p.H {
		rect.Y = r.anchor.Y - rect.H - 4
	}
	p.Fill(rect, MenuBackground, Radius)
	p.Outline(rect, Track, Radius)
	for i, line := range lines {
		p.Text(Rect{rect.X + 8, rect.Y + 5 + float32(i)*lineHeight, rect.W, lineHeight}, line, style)
	}
}

// ShowTooltip shows text beside a rectangle within the control, after tooltipDelay.
func (c *Control) ShowTooltip(text string, anchor Rect) {
	on := c.Canvas()
	if on == nil {
		return
	}
	r, ok := on.Content().(*Root)
	if !ok {
		return
	}
	r.tooltipGeneration++
	if r.tooltip != "" {
		r.tooltip = ""
		r.Refresh()
	}
	if text == "" {
		return
	}
	generation := r.tooltipGeneration
	r.schedule(tooltipDelay, func() {
		if generation != r.tooltipGeneration || on.Overlays().Top() != nil {
			return
		}
		driver := fyne.CurrentApp().Driver()
		at := driver.AbsolutePositionForObject(c.self).Subtract(driver.AbsolutePositionForObject(r))
		r.tooltip, r.anchor = text, Rect{at.X + anchor.X, at.Y + anchor.Y, anchor.W, anchor.H}
		r.Refresh()
	})
}

// HideTooltip hides the current tooltip and cancels a pending one.
func (c *Control) HideTooltip() { c.ShowTooltip("", Rect{}) }
