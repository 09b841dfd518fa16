package chart

import (
	"math"
	"strconv"
	"strings"
)

// Range is an interval of values.
type Range struct {
	Min float64 `json:"min"`
	Max float64 `json:"max"`
}

// IsZero reports whether the range is empty or not finite, which stands for "automatic".
func (r Range) IsZero() bool { return !(r.Max > r.Min) || math.IsInf(r.Max-r.Min, 0) }

// Scale maps a range to positions on an axis.
type Scale struct {
	Range
	Log bool
}

// NewScale returns a scale that holds the values of all series, never an empty one.
// A logarithmic scale leaves out values that are not positive.
func NewScale(log bool, series ...[]float64) Scale {
	s := Scale{Range{math.Inf(1), math.Inf(-1)}, log}
	for _, values := range series {
		for _, v := range values {
			if s.IsPlottable(v) {
				s.Min, s.Max = min(s.Min, v), max(s.Max, v)
			}
		}
	}
	switch {
	case s.Min < s.Max:
	case s.Min > s.Max && log:
		s.Range = Range{1, 10}
	case s.Min > s.Max || s.Min == 0:
		s.Range = Range{0, 1}
	default:
		s.Range = Range{s.Min - math.Abs(s.Min)/2, s.Max + math.Abs(s.Max)/2}
	}
	return s
}

// IsPlottable reports whether v has a position on the axis.
func (s Scale) IsPlottable(v float64) bool { return v-v == 0 && (v > 0 || !s.Log) }

// Position returns the position of v: 0 at Min and 1 at Max.
func (s Scale) Position(v float64) float64 {
	if s.Log {
		return math.Log(v/s.Min) / math.Log(s.Max/s.Min)
	}
	return (v - s.Min) / (s.Max - s.Min)
}

// Value is the inverse of [Scale.Position].
func (s Scale) Value(position float64) float64 {
	if s.Log {
		return s.Min * math.Pow(s.Max/s.Min, position)
	}
	return s.Min + position*(s.Max-s.Min)
}

// Tick is a labelled mark on an axis.
type Tick struct {
	Value, Position float64
	Label           string
}

// Ticks returns marks at round values within the range, at most n of them if n is 3 or more.
func (s Scale) Ticks(n int) []Tick {
	if s.IsZero() {
		return nil
	}
	n = max(n, 3)
	var ticks []Tick
	mark := func(v float64) {
		// Twelve digits drop the rounding error of the product that gave v.
		v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 12, 64), 64)
		if v >= s.Min && v <= s.Max {
			ticks = append(ticks, Tick{v, s.Position(v), formatTick(v)})
		}
	}
	if s.Log && s.Max > 10*s.Min {
		first, last := math.Floor(math.Log10(s.Min)), math.Floor(math.Log10(s.Max))
		decades := math.Log10(s.Max / s.Min)
		stride := max(1, math.Ceil(decades/float64(n-1)))
		for e := math.Ceil(first/stride) * stride; e <= last; e += stride {
			mark(math.Pow(10, e))
			if 2*decades+1.1 <= float64(n) {
				mark(3 * math.Pow(10, e))
			}
		}
		return ticks
	}
	step := roundStep((s.Max - s.Min) / (float64(n) - 0.01))
	first := math.Ceil(s.Min/step - 1e-9)
	for i := range n + 1 {
		mark((first + float64(i)) * step)
	}
	return ticks
}

// roundStep returns the smallest of 1, 2 or 5 times a power of ten that is at least x.
func roundStep(x float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(x)))
	for _, m := range []float64{1, 2, 5} {
		if m*unit >= x {
			return m * unit
		}
	}
	return 10 * unit
}

var shortExponent = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-")

func formatTick(v float64) string {
	if a := math.Abs(v); a == 0 {
		return "0"
	} else if a >= 1e-3 && a < 1e5 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return shortExponent.Replace(strconv.FormatFloat(v, 'e', -1, 64))
}
