package chart

import (
	"fmt"
	"html"
	"io"
	"math"
	"strings"
)

// The layout of one plot in an SVG: its whole size, and the box of its axes.
const (
	svgWidth, svgHeight = 760, 280
	svgLeft, svgRight   = 70.0, 590.0
	svgTop, svgBottom   = 36.0, 232.0
)

// WriteSVG writes the plots one below the other, dark on white.
func WriteSVG(w io.Writer, plots []Plot) error {
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12">
<rect width="%[1]d" height="%[2]d" fill="#fff"/>
`, svgWidth, svgHeight*len(plots))
	for i, p := range plots {
		fmt.Fprintf(&b, "<g transform=\"translate(0 %d)\">\n", i*svgHeight)
		p.svg(&b)
		b.WriteString("</g>\n")
	}
	b.WriteString("</svg>\n")
	_, err := io.WriteString(w, b.String())
	return err
}

func (p Plot) svg(b *strings.Builder) {
	text := func(x, y float64, anchor, s string) {
		fmt.Fprintf(b, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, html.EscapeString(s))
	}
	path := func(style, format string, coordinates ...any) {
		fmt.Fprintf(b, "<path fill=\"none\" %s d=\"%s\"/>\n", style, fmt.Sprintf(format, coordinates...))
	}
	toX := func(position float64) float64 { return svgLeft + position*(svgRight-svgLeft) }
	toY := func(position float64) float64 { return svgBottom - position*(svgBottom-svgTop) }
	const grid = `stroke="#e3e5e8"`

	xs, ys := p.Scales()
	text(svgLeft, svgTop-12, "start", p.Title)
	text(toX(0.5), svgBottom+36, "middle", p.XLabel)
	for _, t := range xs.Ticks(int(min(8, math.Max(xs.Max-xs.Min+1, 3)))) {
		path(grid, "M%.1f %v V%v", toX(t.Position), svgTop, svgBottom)
		text(toX(t.Position), svgBottom+17, "middle", t.Label)
	}
	for _, t := range ys.Ticks(7) {
		path(grid, "M%v %.1f H%v", svgLeft, toY(t.Position), svgRight)
		text(svgLeft-7, toY(t.Position)+4, "end", t.Label)
	}
	path(`stroke="#555"`, "M%v %v V%v H%v", svgLeft, svgTop, svgBottom, svgRight)

	for i, s := range p.Series {
		style := fmt.Sprintf(`stroke="#%02x%02x%02x" stroke-width="1.6" stroke-linejoin="round"`, s.Colour.R, s.Colour.G, s.Colour.B)
		if s.Dashed {
			style += ` stroke-dasharray="5 3"`
		}
		var points strings.Builder
		command := "M"
		for k, y := range s.Y {
			if !ys.IsPlottable(y) {
				command = "M"
				continue
			}
			fmt.Fprintf(&points, "%s%.2f %.2f", command, toX(xs.Position(s.X[k])), toY(ys.Position(y)))
			command = "L"
		}
		path(style, "%s", points.String())
		y := svgTop + 8 + 18*float64(i)
		path(style, "M%v %v h20", svgRight+14, y)
		text(svgRight+40, y+4, "start", s.Name)
	}
}
