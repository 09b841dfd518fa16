package raster

import (
	"math"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// Nearest returns the map at another size, each pixel taking the value under its centre, so that it
// invents no depth between two surfaces. At the same size it returns the map itself.
func (m *Map) Nearest(width, height int) *Map {
	if m.Width == width && m.Height == height {
		return m
	}
	out := New(width, height, m.Channels)
	columns := make([]int, width)
	for x := range columns {
		columns[x] = (2*x + 1) * m.Width / (2 * width)
	}
	parallel.For(m.Channels*height, func(i int) {
		from := m.Plane(i / height)[(2*(i%height)+1)*m.Height/(2*height)*m.Width:]
		for x, column := range columns {
			out.Values[i*width+x] = from[column]
		}
	})
	return out
}

// Resize returns the map at another size through a tent filter, which widens as the map shrinks.
// NaN spreads to every pixel that it touches.
func (m *Map) Resize(width, height int) *Map {
	if m.Width == width && m.Height == height {
		return m
	}
	out := New(width, height, m.Channels)
	columns, rows := computeTentFilters(m.Width, width), computeTentFilters(m.Height, height)
	const band = 16 // rows per task
	parallel.For((m.Channels*height+band-1)/band, func(b int) {
		blend := make([]float32, m.Width)
		for i := b * band; i < min((b+1)*band, m.Channels*height); i++ {
			clear(blend)
			t := rows[i%height]
			for k, weight := range t.weights {
				for x, v := range m.Plane(i / height)[(t.first+k)*m.Width:][:m.Width] {
					blend[x] += weight * v
				}
			}
			for x, t := range columns {
				var sum float32
				for k, weight := range t.weights {
					sum += weight * blend[t.first+k]
				}
				out.Values[i*width+x] = sum
			}
		}
	})
	return out
}

// tentFilter holds the weights of the source pixels, from first on, in one pixel of the result.
type tentFilter struct {
	first   int
	weights []float32
}

func computeTentFilters(from, to int) []tentFilter {
	ratio := float64(from) / float64(to)
	radius := max(ratio, 1)
	list := make([]tentFilter, to)
	for i := range list {
		centre := (float64(i)+0.5)*ratio - 0.5
		t := tentFilter{first: max(0, int(math.Floor(centre-radius))+1)}
		var total float32
		for k := t.first; k < from && float64(k) < centre+radius; k++ {
			weight := float32(radius - math.Abs(float64(k)-centre))
			t.weights, total = append(t.weights, weight), total+weight
		}
		for k := range t.weights {
			t.weights[k] /= total
		}
		list[i] = t
	}
	return list
}

// Masked returns the map's first channel with 0 wherever the mask, of any size, is not positive.
// Without a mask it returns the map itself.
func (m *Map) Masked(mask *Map) *Map {
	if mask == nil {
		return m
	}
	kept, mask := New(m.Width, m.Height, 1), mask.Nearest(m.Width, m.Height)
	parallel.For(m.Height, func(y int) {
		for i := y * m.Width; i < (y+1)*m.Width; i++ {
			if mask.Values[i] > 0 {
				kept.Values[i] = m.Values[i]
			}
		}
	})
	return kept
}

// LineFilter evaluates pixel i of n, along a line of count samples that are stride apart.
type LineFilter func(line []float32, stride, count, i, n int) float32

// ResampleAxes resizes a map of one channel by applying a filter to its rows and then to its columns.
func (m *Map) ResampleAxes(width, height int, filter LineFilter) *Map {
	rows, result := New(width, m.Height, 1), New(width, height, 1)
	parallel.For(m.Height, func(y int) {
		for x := range width {
			rows.Values[y*width+x] = filter(m.Values[y*m.Width:], 1, m.Width, x, width)
		}
	})
	parallel.For(height, func(y int) {
		for x := range width {
			result.Values[y*width+x] = filter(rows.Values[x:], width, m.Height, y, height)
		}
	})
	return result
}
