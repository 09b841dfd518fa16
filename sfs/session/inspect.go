package session

import (
	"image"
	"math"

	"github.com/chiaro/chiaro/sfs"
)

// SampleProfile returns a depth map's values at every pixel of a line, and each one's distance from the
// first in pixels. A hole is NaN.
func SampleProfile(depth *sfs.Map, from, to image.Point) (distances, values []float64) {
	d := to.Sub(from)
	steps := max(d.X, -d.X, d.Y, -d.Y, 1)
	for i := range steps + 1 {
		t := float64(i) / float64(steps)
		at := from.Add(image.Pt(int(math.Round(t*float64(d.X))), int(math.Round(t*float64(d.Y)))))
		value := math.NaN()
		if at.In(image.Rect(0, 0, depth.Width, depth.Height)) && depth.At(at.X, at.Y, 0) > 0 {
			value = float64(depth.At(at.X, at.Y, 0))
		}
		distances, values = append(distances, t*math.Hypot(float64(d.X), float64(d.Y))), append(values, value)
	}
	return distances, values
}

// FindWorstRegion finds the region where a map's first channel has the largest sum of squares, and returns
// its largest pixel. A region is a square of a twentieth of the map's longer side, so one stray
// pixel does not decide. The result is false where all values are zero or NaN.
func FindWorstRegion(m *sfs.Map) (image.Point, bool) {
	cell := max(1, max(m.Width, m.Height)/40)
	across, down := m.Width/cell+2, m.Height/cell+2
	type summary struct {
		sum, peak float64
		at        image.Point
	}
	cells := make([]summary, across*down)
	for i, v := range m.Plane(0) {
		x, y, square := i%m.Width, i/m.Width, float64(v)*float64(v)
		if c := &cells[y/cell*across+x/cell]; square > 0 {
			if c.sum += square; square > c.peak {
				c.peak, c.at = square, image.Pt(x, y)
			}
		}
	}
	var best summary
	for i := range len(cells) - across - 1 {
		var region summary
		for _, c := range []summary{cells[i], cells[i+1], cells[i+across], cells[i+across+1]} {
			if region.sum += c.sum; c.peak > region.peak {
				region.peak, region.at = c.peak, c.at
			}
		}
		if region.sum > best.sum {
			best = region
		}
	}
	return best.at, best.sum > 0
}
