package chart

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"
)

// Grid lays out equal panels, with a label above each column and left of each row, and a colour bar
// right of each row.
type Grid struct {
	// ColumnLabels has an entry for each column, and Rows a legend for each row. A row's label is its
	// caption. Empty labels take no space.
	ColumnLabels []string
	Rows         []Legend
	PanelSize    image.Point
	// ColourBars shows the bars of the rows that have colours.
	ColourBars bool
	Dark       bool
}

// The layout in units of [Grid.Scale].
const gridGap, gridLabelHeight, gridBarWidth, gridBarMargin = 4, 20, 10, 66

// Scale returns the pixels in a unit of layout, so that text grows with the panels.
func (g Grid) Scale() float64 { return max(1, float64(min(g.PanelSize.X, 4*g.PanelSize.Y/3))/260) }

func (g Grid) toPixels(units float64) int { return int(math.Round(units * g.Scale())) }

// computeMargins returns the pixels left of, above and right of the panels.
func (g Grid) computeMargins() (left, top, right int) {
	if slices.ContainsFunc(g.Rows, func(l Legend) bool { return l.Title != "" }) {
		left = g.toPixels(gridLabelHeight)
	}
	if slices.ContainsFunc(g.ColumnLabels, func(label string) bool { return label != "" }) {
		top = g.toPixels(gridLabelHeight)
	}
	if g.ColourBars && slices.ContainsFunc(g.Rows, func(l Legend) bool { return l.Colours != nil }) {
		right = g.toPixels(gridBarMargin)
	}
	return left, top, right
}

// Panel returns the rectangle of a panel.
func (g Grid) Panel(row, column int) image.Rectangle {
	left, top, _ := g.computeMargins()
	gap := g.toPixels(gridGap)
	return image.Rectangle{Max: g.PanelSize}.Add(image.Pt(left+column*(g.PanelSize.X+gap), top+row*(g.PanelSize.Y+gap)))
}

// Size returns the size of the whole grid.
func (g Grid) Size() image.Point {
	_, _, right := g.computeMargins()
	return g.Panel(len(g.Rows)-1, len(g.ColumnLabels)-1).Max.Add(image.Pt(right, 0))
}

// DrawLabels draws the labels and the colour bars over dst, which has the grid's size.
func (g Grid) DrawLabels(dst *image.RGBA) {
	left, top, right := g.computeMargins()
	for column, label := range g.ColumnLabels {
		draw.Draw(dst, g.Panel(0, column).Sub(image.Pt(0, top)), g.drawLabel(label, image.Pt(g.PanelSize.X, top)), image.Point{}, draw.Over)
	}
	for row, legend := range g.Rows {
		label := rotateLeft(g.drawLabel(legend.Caption(), image.Pt(g.PanelSize.Y, left)))
		draw.Draw(dst, g.Panel(row, 0).Sub(image.Pt(left, 0)), label, image.Point{}, draw.Over)
		if last := g.Panel(row, len(g.ColumnLabels)-1); right > 0 && legend.Colours != nil {
			g.drawColourBar(dst.SubImage(image.Rect(last.Max.X, last.Min.Y, last.Max.X+right, last.Max.Y)).(*image.RGBA), legend)
		}
	}
}

// drawLabel returns centred text on a transparent ground, reduced if it would not fit.
func (g Grid) drawLabel(text string, size image.Point) *image.RGBA {
	label := image.NewRGBA(image.Rectangle{Max: size})
	c := newCanvas(label, g.Scale())
	if width, _ := c.size(); c.textWidth(text) > width {
		c = newCanvas(label, 0.95*g.Scale()*width/c.textWidth(text))
	}
	width, height := c.size()
	c.text((width-c.textWidth(text))/2, (height+textSize)/2-2, text, themeOf(g.Dark).foreground)
	return label
}

func rotateLeft(source *image.RGBA) *image.RGBA {
	size := source.Rect.Size()
	rotated := image.NewRGBA(image.Rect(0, 0, size.Y, size.X))
	for y := range size.Y {
		for x := range size.X {
			rotated.SetRGBA(y, size.X-1-x, source.RGBAAt(x, y))
		}
	}
	return rotated
}

func (g Grid) drawColourBar(dst *image.RGBA, legend Legend) {
	c, foreground := newCanvas(dst, g.Scale()), themeOf(g.Dark).foreground
	_, height := c.size()
	const left, right, inset = 2 * gridGap, 2*gridGap + gridBarWidth, 8
	bottom, length := height-inset, height-2*inset
	step := length / float64(len(legend.Colours))
	for i, colour := range legend.Colours {
		c.fill(left, bottom-float64(i+1)*step, right, bottom-float64(i)*step, colour)
	}
	for _, tick := range (Scale{Range: legend.Range}).Ticks(int(length / 32)) {
		y := bottom - tick.Position*length
		c.fill(right, y-0.5, right+3, y+0.5, foreground)
		c.text(right+6, y+textSize/2-2, tick.Label, foreground)
	}
}

// DrawOutline draws a border of the given width inside r.
func DrawOutline(dst *image.RGBA, r image.Rectangle, width int, colour color.RGBA) {
	inner := r.Inset(width)
	for _, side := range []image.Rectangle{
		{r.Min, image.Pt(r.Max.X, inner.Min.Y)}, {image.Pt(r.Min.X, inner.Max.Y), r.Max},
		{r.Min, image.Pt(inner.Min.X, r.Max.Y)}, {image.Pt(inner.Max.X, r.Min.Y), r.Max},
	} {
		draw.Draw(dst, side, image.NewUniform(colour), image.Point{}, draw.Src)
	}
}
