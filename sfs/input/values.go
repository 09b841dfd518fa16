package input

import (
	"math"

	"github.com/chiaro/chiaro/sfs/internal/rank"
)

// valueSpan is the number of values in one task of a parallel loop.
const valueSpan = 1 << 15

// skipPositiveBelow returns the first index from start on whose value is not in (0, limit), or the length.
// Positive floats are ordered like their bits, so that takes one comparison for each.
func skipPositiveBelow(values []float32, start int, limit float32) int {
	end := math.Float32bits(limit) - 1
	for i, v := range values[start:] {
		if math.Float32bits(v)-1 >= end {
			return start + i
		}
	}
	return len(values)
}

// quantile returns the value below which the given fraction of the positive, finite values lie, and
// their count.
func quantile(values []float32, fraction float64) (float64, int) {
	value, count := rank.SelectPositive(values, func(count int) int { return int(fraction * float64(count-1)) })
	return float64(value), count
}
