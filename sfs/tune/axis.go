// Package tune sweeps one or two numeric settings over a frame or a data set, and searches for the
// values with the lowest error against the true depth.
package tune

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/chiaro/chiaro/sfs"
)

// Axis is a numeric setting or parameter with the values to try, in increasing order.
type Axis struct {
	Setting sfs.Setting
	Values  []float64
}

// Bounds on the values of an axis.
const (
	DefaultValueCount = 5
	MaxValueCount     = 64
)

// NewAxis returns count values from first to last, in equal ratios where [Axis.IsLogarithmic] and
// otherwise in equal steps. The inner ones are rounded for display, which can merge some.
func NewAxis(setting sfs.Setting, first, last float64, count int) (Axis, error) {
	switch {
	case count < 2 || count > MaxValueCount:
		return Axis{}, fmt.Errorf("a sweep of %s has 2 to %d values, not %d", setting.Name, MaxValueCount, count)
	case !(first < last):
		return Axis{}, fmt.Errorf("a sweep of %s must increase, but goes from %g to %g", setting.Name, first, last)
	}
	ends, err := NewListAxis(setting, []float64{first, last})
	if err != nil {
		return Axis{}, err
	}
	values := []float64{first, last}
	for i := 1; i < count-1; i++ {
		values = append(values, ends.interpolate(first, last, float64(i)/float64(count-1)))
	}
	return NewListAxis(setting, values)
}

// NewListAxis returns an axis of the given values, sorted and without duplicates.
func NewListAxis(setting sfs.Setting, values []float64) (Axis, error) {
	switch {
	case setting.Choices != nil:
		return Axis{}, fmt.Errorf("%s is not a number, so it cannot be swept", setting.Name)
	case len(values) < 1 || len(values) > MaxValueCount:
		return Axis{}, fmt.Errorf("a sweep of %s has 1 to %d values, not %d", setting.Name, MaxValueCount, len(values))
	}
	for _, v := range values {
		if err := setting.Parse(new(sfs.Options), strconv.FormatFloat(v, 'g', -1, 64)); err != nil {
			return Axis{}, err
		}
	}
	return Axis{setting, slices.Compact(slices.Sorted(slices.Values(values)))}, nil
}

// NewDefaultAxis returns a range around the setting's value in the options: from a quarter to four
// times that where the setting is logarithmic, and otherwise its whole range.
func NewDefaultAxis(setting sfs.Setting, o sfs.Options) (Axis, error) {
	first, last := setting.Min, setting.Max
	if setting.Choices == nil && setting.LogFrom > 0 && setting.Number(&o) > 0 {
		first, last = max(first, setting.Number(&o)/4), min(last, 4*setting.Number(&o))
	}
	if setting.Integer {
		first = math.Ceil(first)
	}
	if setting.Choices != nil {
		return NewListAxis(setting, nil)
	}
	return NewAxis(setting, first, last, DefaultValueCount)
}

// ParseAxis reads the values of a setting as FIRST:LAST, FIRST:LAST:COUNT, or a list with commas.
func ParseAxis(setting sfs.Setting, text string) (Axis, error) {
	separator := ","
	if strings.Contains(text, ":") {
		separator = ":"
	}
	var numbers []float64
	for field := range strings.SplitSeq(text, separator) {
		v, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil {
			return Axis{}, fmt.Errorf("%q is not a number", field)
		}
		numbers = append(numbers, v)
	}
	switch {
	case separator == ",":
		return NewListAxis(setting, numbers)
	case len(numbers) == 2:
		return NewAxis(setting, numbers[0], numbers[1], DefaultValueCount)
	case len(numbers) == 3 && numbers[2] == float64(int32(numbers[2])):
		return NewAxis(setting, numbers[0], numbers[1], int(numbers[2]))
	}
	return Axis{}, fmt.Errorf("%q is not FIRST:LAST or FIRST:LAST:COUNT with an integer COUNT", text)
}

// IsLogarithmic reports whether the setting's slider is logarithmic and all values are positive.
func (a Axis) IsLogarithmic() bool { return a.Setting.LogFrom > 0 && a.Values[0] > 0 }

// interpolate returns the value at a fraction of the way from low to high, rounded to an integer for
// an integer setting and otherwise to about a hundredth of the interval or of the value.
func (a Axis) interpolate(low, high, fraction float64) float64 {
	v := low + fraction*(high-low)
	if a.Setting.LogFrom > 0 && low > 0 {
		v = low * math.Pow(high/low, fraction)
	}
	if a.Setting.Integer || v == 0 {
		return math.Round(v)
	}
	magnitude := math.Floor(math.Log10(math.Abs(v)))
	digitCount := 3 + max(0, magnitude-math.Floor(math.Log10(high-low))-1)
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', int(digitCount), 64), 64) // it has just been formatted
	return min(max(v, low), high)
}
