package chart

import (
	"image"
	"math"
	"slices"
)

// LegendHeight is the height, at scale 1, that [Legend.Draw] needs.
const LegendHeight = 64

// Caption returns the title with its unit and note.
func (l Legend) Caption() string {
	caption := l.Title
	if l.Unit != "" {
		caption += " (" + l.Unit + ")"
	}
	if l.Note != "" {
		caption += ", " + l.Note
	}
	return caption
}

// Draw fills dst with the caption and, if there are colours, a horizontal bar with the histogram above
// it and ticks below. scale is the number of pixels per layout unit: 2 on a HiDPI screen.
func (l Legend) Draw(dst *image.RGBA, scale float64, dark bool) {
	c, t := newCanvas(dst, scale), themeOf(dark)
	width, height := c.size()
	c.fill(0, 0, width, height, t.background)
	if l.Colours == nil {
		c.text(max(0, width-c.textWidth(l.Caption()))/2, (height+textSize)/2-2, l.Caption(), t.foreground)
		return
	}
	length := min(width-24, 560)
	left, top, bottom := (width-length)/2, height-30, height-21
	c.text(left, 14, l.Caption(), t.foreground)

	if len(l.Histogram) > 0 {
		// The square root keeps the tails visible beside a tall peak.
		peak, step := float64(max(1, slices.Max(l.Histogram))), length/float64(len(l.Histogram))
		for i, count := range l.Histogram {
			barHeight := max(0, top-19) * math.Sqrt(float64(count)/peak)
			c.fill(left+float64(i)*step, top-1-barHeight, left+float64(i+1)*step, top-1, t.muted)
		}
	}
	step := length / float64(len(l.Colours))
	for i, colour := range l.Colours {
		c.fill(left+float64(i)*step, top, left+float64(i+1)*step, bottom, colour)
	}
	for _, tick := range (Scale{Range: l.Range}).Ticks(int(length / 56)) {
		x, w := left+tick.Position*length, c.textWidth(tick.Label)
		c.fill(x-0.5, bottom, x+0.5, bottom+3, t.foreground)
		c.text(min(max(x-w/2, 1), width-w-1), height-6, tick.Label, t.foreground)
	}
}
