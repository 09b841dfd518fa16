package scene

import (
	"math"

	"gonum.org/v1/gonum/spatial/r2"
)

// A polyline is one stroke of a letter of height 1, with y down: its points and, third,
// the weight at each, from 0 for a hairline to 1 for a stem.
type polyline [][3]float64

// glyph is a Roman capital.
type glyph struct {
	width   float64
	strokes []polyline
}

func line(x0, y0, x1, y1, weight float64) polyline {
	return polyline{{x0, y0, weight}, {x1, y1, weight}}
}

// serif is a level finishing stroke that tapers to both ends.
func serif(x, y float64) polyline {
	return polyline{{x - 0.15, y, -0.5}, {x, y, 0.1}, {x + 0.15, y, -0.5}}
}

// spur is the upright finishing stroke of an arm or a bow.
func spur(x, y, length float64) polyline { return polyline{{x, y, 0.15}, {x + 0.01, y + length, -0.5}} }

// ellipticalArc is an arc of an ellipse between two angles in degrees, clockwise from the right. It swells
// where it runs upright, as a broad pen's stroke does.
func ellipticalArc(x, y, rx, ry, from, to float64) polyline {
	var c polyline
	steps := math.Ceil(math.Abs(to-from) / 12)
	for i := 0.0; i <= steps; i++ {
		sin, cos := math.Sincos((from + (to-from)*i/steps) * math.Pi / 180)
		c = append(c, [3]float64{x + rx*cos, y + ry*sin, 1.1 * cos * cos})
	}
	return c
}

// stem is an upright with both its serifs, followed by more strokes.
func stem(x float64, more ...polyline) []polyline {
	return append(more, line(x, 0.04, x, 0.96, 1), serif(x, 0), serif(x, 1))
}

var glyphs = map[rune]glyph{
	' ': {width: 0.2},
	'A': {0.8, []polyline{line(0, 1, 0.39, 0, 0), line(0.41, 0.06, 0.79, 0.96, 1), line(0.15, 0.63, 0.65, 0.63, 0), serif(0, 1), serif(0.8, 1)}},
	'C': {0.78, []polyline{ellipticalArc(0.46, 0.5, 0.48, 0.51, 48, 312), spur(0.78, 0.1, 0.16), spur(0.78, 0.9, -0.16)}},
	'D': {0.8, stem(0, line(0, 0, 0.3, 0, 0), line(0, 1, 0.3, 1, 0), ellipticalArc(0.3, 0.5, 0.5, 0.5, -90, 90))},
	'E': {0.5, stem(0, line(0, 0, 0.47, 0, 0), line(0, 0.48, 0.4, 0.48, 0), line(0, 1, 0.52, 1, 0), spur(0.47, 0, 0.17), spur(0.52, 1, -0.18))},
	'F': {0.45, stem(0, line(0, 0, 0.47, 0, 0), line(0, 0.5, 0.4, 0.5, 0), spur(0.47, 0, 0.17))},
	'G': {0.82, []polyline{ellipticalArc(0.46, 0.5, 0.48, 0.51, 48, 312), spur(0.78, 0.1, 0.16), line(0.78, 0.6, 0.78, 0.87, 1), serif(0.76, 0.57)}},
	'H': {0.7, stem(0, stem(0.7, line(0, 0.48, 0.7, 0.48, 0))...)},
	'I': {0, stem(0)},
	'L': {0.46, stem(0, line(0, 1, 0.52, 1, 0), spur(0.52, 1, -0.18))},
	'M': {1, []polyline{line(0, 1, 0.1, 0, 0), line(0.12, 0.05, 0.49, 0.95, 1), line(0.5, 1, 0.88, 0, 0), line(0.89, 0.05, 1, 0.96, 1), serif(0, 1), serif(1, 1)}},
	'N': {0.74, []polyline{line(0, 0, 0, 1, 0), line(0.02, 0.04, 0.72, 0.96, 1), line(0.74, 0, 0.74, 1, 0), serif(0, 1), serif(0.74, 0)}},
	'O': {0.9, []polyline{ellipticalArc(0.45, 0.5, 0.48, 0.51, 0, 360)}},
	'R': {0.64, stem(0, line(0, 0, 0.22, 0, 0), line(0, 0.52, 0.22, 0.52, 0), ellipticalArc(0.22, 0.26, 0.28, 0.26, -90, 90),
		polyline{{0.22, 0.54, 0.6}, {0.5, 0.88, 1}, {0.62, 0.98, 0.4}, {0.76, 1.01, -0.5}})},
	'S': {0.5, []polyline{{{0.46, 0.06, 0.1}, {0.35, 0.01, 0}, {0.22, 0, 0}, {0.1, 0.05, 0.1}, {0.03, 0.16, 0.4}, {0.04, 0.29, 0.8}, {0.14, 0.41, 1},
		{0.36, 0.55, 1}, {0.47, 0.67, 0.9}, {0.49, 0.81, 0.5}, {0.41, 0.94, 0.1}, {0.27, 1, 0}, {0.13, 0.99, 0}, {0.01, 0.93, 0.1}},
		spur(0.46, 0.06, 0.15), spur(0, 0.93, -0.17)}},
	'T': {0.62, []polyline{line(0.31, 0.04, 0.31, 0.96, 1), serif(0.31, 1), line(-0.06, 0, 0.68, 0, 0), spur(-0.06, 0, 0.17), spur(0.68, 0, 0.17)}},
	'V': {0.76, []polyline{line(0.01, 0.04, 0.37, 0.94, 1), line(0.39, 1, 0.76, 0, 0), serif(0, 0), serif(0.76, 0)}},
}

// engraveText cuts a centred line of capitals, whose stems have the given half width.
func (r *relief) engraveText(text string, top, size, gap, stemRadius float64) {
	width := -gap
	for _, letter := range text {
		width += glyphs[letter].width + gap
	}
	left := -width * size / 2
	for _, letter := range text {
		for _, c := range glyphs[letter].strokes {
			controlPoints := make([]controlPoint, len(c))
			for i, p := range c {
				radius := stemRadius * (0.66 + 0.34*p[2])
				controlPoints[i] = controlPoint{r2.Vec{X: left + p[0]*size, Y: top + p[1]*size}, radius, -0.58 * radius}
			}
			r.addStroke(controlPoints, 0, triangularProfile)
		}
		left += (glyphs[letter].width + gap) * size
	}
}
