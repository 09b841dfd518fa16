package widget

import (
	"image"
	"math"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"github.com/srwiley/rasterx"
	"golang.org/x/image/math/fixed"

	"github.com/chiaro/chiaro/render/chart"
)

// Plot shows curves, with their values at the pointer or at a cursor.
type Plot struct {
	HoverControl
	// CursorX, if not nil, gives the x of the cursor.
	CursorX func() float64
	// OnPick, if not nil, is called with the x that is clicked or dragged over.
	OnPick func(x float64)
	// Dividers are the values of x at which a vertical line is drawn.
	Dividers []float64
	// LogX makes the x axis logarithmic.
	LogX bool
	// ShowsPoints marks each sample, and ShowsXLabel writes the x axis's label below it.
	ShowsPoints, ShowsXLabel bool

	plot       chart.Plot
	x, y       chart.Scale
	area       Rect
	rasterised *image.RGBA
}

// NewPlot returns an empty plot.
func NewPlot() *Plot {
	p := &Plot{}
	p.Init(p)
	return p
}

// Set replaces the series. The x axis extends at least to span.
func (v *Plot) Set(plot chart.Plot, span float64) {
	v.plot, v.rasterised = plot, nil
	v.x, v.y = plot.Scales()
	v.x.Max, v.x.Log = max(v.x.Max, span), v.LogX
}

// Data returns what the plot shows.
func (v *Plot) Data() chart.Plot { return v.plot }

// IsEmpty reports whether the plot has no series.
func (v *Plot) IsEmpty() bool { return len(v.plot.Series) == 0 }

// PositionOf returns the point of the x axis that has the value x.
func (v *Plot) PositionOf(x float64) fyne.Position {
	return fyne.NewPos(v.area.X+float32(v.x.Position(x))*v.area.W, v.area.Y+v.area.H/2)
}

func (v *Plot) valueAt(p fyne.Position) float64 {
	return v.x.Value(min(max(float64((p.X-v.area.X)/v.area.W), 0), 1))
}

// Measure is part of [Drawable].
func (v *Plot) Measure() fyne.Size {
	return fyne.NewSize(100, 90)
}

const legendGap, legendDot = 8, 10

var legendStyle = Style{Colour: Muted, Small: true}

// LegendWidth returns the width that the whole legend needs.
func (v *Plot) LegendWidth() float32 {
	width := Style{Small: true, Bold: true}.Width(v.plot.Title) + legendGap
	if len(v.legendSeries()) == 1 {
		return width + legendStyle.Width("0.0000")
	}
	for _, s := range v.legendSeries() {
		width += legendDot + legendStyle.Width(s.Name) + legendGap
	}
	return width
}

// legendSeries returns the series that the legend lists: all but those that repeat another's colour.
func (v *Plot) legendSeries() []chart.Series {
	var list []chart.Series
	for _, s := range v.plot.Series {
		if !slices.ContainsFunc(list, func(other chart.Series) bool { return other.Colour == s.Colour }) {
			list = append(list, s)
		}
	}
	return list
}

// Draw is part of [Drawable].
func (v *Plot) Draw(p *Painter) {
	if v.IsEmpty() {
		return
	}
	small := Style{Colour: Muted, Small: true, Align: fyne.TextAlignTrailing}
	ticks := chooseTicks(v.y, max(4, int(p.H/36)))
	var margin float32
	for _, t := range ticks {
		margin = max(margin, float32(int(small.Width(t.Label)))+6)
	}
	v.area = Rect{margin, 24, p.W - margin - 8, p.H - 24 - lineHeight}
	if v.ShowsXLabel {
		v.area.H -= lineHeight
		p.Text(Rect{margin, p.H - lineHeight, v.area.W, lineHeight}, v.plot.XLabel, Style{Colour: Muted, Small: true, Align: fyne.TextAlignCenter})
	}
	a := v.area
	for _, t := range ticks {
		y := float32(int(a.Y + a.H*float32(1-t.Position)))
		p.Fill(Rect{a.X, y, a.W, 1}, Separator, 0)
		p.Text(Rect{0, y - 8, margin - 4, lineHeight}, t.Label, small)
	}
	for _, x := range v.Dividers {
		p.Fill(Rect{float32(int(v.PositionOf(x).X)), a.Y, 1, a.H}, Separator, 0)
	}
	small.Align = fyne.TextAlignCenter
	for _, t := range chooseTicks(v.x, int(a.W/50)) {
		p.Text(Rect{v.PositionOf(t.Value).X - 30, a.Y + a.H + 1, 60, lineHeight}, t.Label, small)
	}
	const padding = 2
	if size := p.PixelSize(a.Inset(-padding, -padding)); v.rasterised == nil || v.rasterised.Rect.Size() != size {
		v.rasterised = v.rasterise(size, float64(p.Scale), padding)
	}
	p.Image(a.Inset(-padding, -padding), v.rasterised)
	if v.ShowsPoints {
		v.drawPoints(p)
	}

	at := math.NaN()
	if v.CursorX != nil {
		if at = v.CursorX(); v.x.IsPlottable(at) && at >= v.x.Min && at <= v.x.Max {
			p.Fill(Rect{float32(int(v.PositionOf(at).X)), a.Y, 1, a.H}, Accent, 0)
		}
	}
	if v.Hovered {
		at = v.valueAt(v.Pointer)
		p.Fill(Rect{float32(int(v.PositionOf(at).X)), a.Y, 1, a.H}, Disabled, 0)
	}
	if v.drawLegend(p, at); v.Hovered && len(v.plot.Series) > 1 {
		v.drawReadout(p, at)
	}
}

// chooseTicks returns about count ticks, but at least two where the scale has them, since one gives no scale.
func chooseTicks(scale chart.Scale, count int) []chart.Tick {
	const maxCount = 12
	ticks := scale.Ticks(count)
	for count++; len(ticks) < 2 && count <= maxCount; count++ {
		ticks = scale.Ticks(count)
	}
	return ticks
}

func (v *Plot) drawPoints(p *Painter) {
	for _, s := range v.plot.Series {
		for i, x := range s.X {
			if v.x.IsPlottable(x) && v.y.IsPlottable(s.Y[i]) {
				p.Shape(SquareAround(v.PositionOf(x).X, v.area.Y+v.area.H*float32(1-v.y.Position(s.Y[i])), 5), s.Colour, nil, 0, 2.5)
			}
		}
	}
}

func formatValueAt(s chart.Series, x float64) string {
	if k := nearestIndex(s.X, x); k >= 0 && !math.IsNaN(s.Y[k]) {
		return FormatNumber(s.Y[k], 4)
	}
	return ""
}

// drawLegend writes the title, and the series' names or the only one's value at x.
func (v *Plot) drawLegend(p *Painter, x float64) {
	legendSeries := v.legendSeries()
	row := Rect{0, 0, p.W, lineHeight + 2}
	advance := func(by float32) { row.X, row.W = row.X+by, row.W-by }
	advance(p.Text(row, v.plot.Title, Style{Small: true, Bold: true}) + legendGap)
	if len(legendSeries) == 1 {
		p.Text(row, formatValueAt(legendSeries[0], x), legendStyle)
		return
	}
	for _, s := range legendSeries {
		if row.W < 30 {
			return
		}
		p.Shape(SquareAround(row.X+3, row.H/2, 6), s.Colour, nil, 0, 3)
		advance(legendDot)
		advance(p.Text(row, s.Name, legendStyle) + legendGap)
	}
}

// drawReadout lists every series' value at x, on the side away from the pointer.
func (v *Plot) drawReadout(p *Painter, x float64) {
	const pitch = 14
	var lines []string
	rect := Rect{Y: v.area.Y - 2}
	for _, s := range v.legendSeries() {
		line := formatValueAt(s, x)
		for _, other := range v.plot.Series {
			if other.Colour == s.Colour && other.Dashed && !s.Dashed {
				line += "  (pinned " + formatValueAt(other, x) + ")"
			}
		}
		lines = append(lines, line)
		rect.W, rect.H = max(rect.W, legendStyle.Width(line)+legendDot+14), float32(len(lines))*pitch+6
	}
	if rect.X = v.PositionOf(x).X + 8; rect.X+rect.W > p.W {
		rect.X = max(0, rect.X-16-rect.W)
	}
	p.Fill(rect, Overlay, Radius)
	for i, s := range v.legendSeries() {
		row := Rect{rect.X + 6 + legendDot, rect.Y + 3 + float32(i)*pitch, rect.W, pitch}
		p.Shape(SquareAround(rect.X+9, row.Y+pitch/2, 6), s.Colour, nil, 0, 3)
		p.Text(row, lines[i], Style{Small: true})
	}
}

// nearestIndex returns the index of the value nearest to x, or -1.
func nearestIndex(values []float64, x float64) int {
	best := -1
	for i, v := range values {
		if !math.IsNaN(x) && (best < 0 || math.Abs(v-x) < math.Abs(values[best]-x)) {
			best = i
		}
	}
	return best
}

func (v *Plot) rasterise(size image.Point, scale, padding float64) *image.RGBA {
	img := image.NewRGBA(image.Rectangle{Max: size})
	painter := rasterx.NewDasher(size.X, size.Y, rasterx.NewScannerGV(size.X, size.Y, img, img.Rect))
	margin := padding * scale
	for _, s := range slices.Backward(v.plot.Series) {
		var dashes []float64
		if s.Dashed {
			dashes = []float64{4 * scale, 3 * scale}
		}
		painter.Clear()
		painter.SetStroke(fixed.Int26_6(1.5*scale*64), 4*64, rasterx.ButtCap, nil, rasterx.FlatGap, rasterx.Bevel, dashes, 0)
		painter.SetColor(s.Colour)
		isPenDown := false
		for i, x := range s.X {
			if !v.x.IsPlottable(x) || !v.y.IsPlottable(s.Y[i]) {
				if isPenDown {
					painter.Stop(false)
				}
				isPenDown = false
				continue
			}
			at := rasterx.ToFixedP(margin+v.x.Position(x)*(float64(size.X)-2*margin), margin+(1-v.y.Position(s.Y[i]))*(float64(size.Y)-2*margin))
			if isPenDown {
				painter.Line(at)
			} else {
				painter.Start(at)
			}
			isPenDown = true
		}
		if isPenDown {
			painter.Stop(false)
		}
		painter.Draw()
	}
	return img
}

// MouseMoved is part of [desktop.Hoverable].
func (v *Plot) MouseMoved(e *desktop.MouseEvent) {
	v.Pointer = e.Position
	v.Refresh()
}

// Tapped is part of [fyne.Tappable].
func (v *Plot) Tapped(e *fyne.PointEvent) {
	if v.Pointer = e.Position; v.OnPick != nil && len(v.plot.Series) > 0 {
		v.OnPick(v.valueAt(e.Position))
	}
}

// Dragged is part of [fyne.Draggable].
func (v *Plot) Dragged(e *fyne.DragEvent) { v.Tapped(&e.PointEvent) }

// DragEnd is part of [fyne.Draggable].
func (v *Plot) DragEnd() {}
