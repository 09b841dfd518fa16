package chart

import (
	"math"
	"slices"

	"github.com/chiaro/chiaro/assets"
	"github.com/chiaro/chiaro/sfs"
)

// Bins is the number of bars in a histogram.
const Bins = 96

// Legend describes the mapping from a layer's values to colours.
type Legend struct {
	Title, Unit string
	// Note follows them in the caption.
	Note string
	// Range is spanned by Colours. For a colour layer it runs from black to white.
	Range Range
	// Colours is nil where values are shown as they are, and no bar is needed.
	Colours *assets.Colours
	// Histogram counts the values in equal parts of Range. Those outside it are left out.
	Histogram []int
}

// Values is a sorted sample of a layer's valid values.
type Values []float32

// SampleStep returns the step between pixels that gives enough values for a [Legend].
func SampleStep(width, height int) int {
	return max(1, int(math.Sqrt(float64(width*height)/12000)))
}

// NewValues collects the values in a map of the layer. A depth's holes are left out, and so is a
// renderer's background, which lies over ten thousand times farther away than anything else.
func NewValues(layer *sfs.Layer, sample *sfs.Map) Values {
	values := make(Values, 0, len(sample.Values))
	for _, v := range sample.Values {
		if v-v == 0 && (v > 0 || layer.Kind != sfs.DepthKind) {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	if layer.Kind == sfs.DepthKind {
		for i := len(values) - 1; i > 0; i-- {
			if values[i] > 1e4*values[i-1] && values[i] > 1e3 {
				values = values[:i]
			}
		}
	}
	return values
}

// Quantile returns the value below which the given fraction lies, or 0 if there are none.
func (v Values) Quantile(fraction float64) float64 {
	if len(v) == 0 {
		return 0
	}
	return float64(v[int(fraction*float64(len(v)-1)+0.5)])
}

// NewLegend returns the legend of a layer. Unless a range is fixed, it spans the 1st to the 99th
// percentile, and is symmetric about zero for a signed layer.
func NewLegend(layer *sfs.Layer, values Values, fixed Range) Legend {
	l := Legend{Title: layer.Label, Unit: layer.Unit, Range: Range{0, 1}}
	low, high := values.Quantile(0.01), values.Quantile(0.99)
	if low == high {
		low, high = values.Quantile(0), values.Quantile(1)
	}
	switch layer.Kind {
	case sfs.DepthKind:
		// A fronto-parallel plane gets a range of a thousandth of its distance, not one of rounding errors.
		margin := max(0, 1e-3*high-(high-low)) / 2
		l.Range, l.Colours = Range{low - margin, high + margin}, assets.Sequential()
	case sfs.SignedKind:
		l.Range, l.Colours = Range{min(low, -high), max(-low, high)}, assets.Diverging()
		if l.Range.IsZero() {
			l.Range = Range{-1, 1}
		}
	case sfs.MagnitudeKind:
		l.Range, l.Colours = Range{0, high}, assets.Heat()
	case sfs.FractionKind:
		l.Colours = assets.Sequential()
	case sfs.GreyKind:
		l.Range, l.Colours = Range{0, 1.1 * high}, assets.Grey()
	case sfs.ColourKind:
		// An ordinary image keeps its exposure; a very dark or bright one is normalised.
		if high < 0.1 || high > 1 {
			l.Range.Max = 1.1 * high
		}
	case sfs.NormalKind:
		return l
	}
	if !fixed.IsZero() {
		l.Range = fixed
	} else if l.Range.IsZero() {
		l.Range = Range{0, 1}
	}
	l.Histogram = make([]int, Bins)
	for _, v := range values {
		if t := (Scale{Range: l.Range}).Position(float64(v)); t >= 0 && t <= 1 {
			l.Histogram[min(int(t*Bins), Bins-1)]++
		}
	}
	return l
}
