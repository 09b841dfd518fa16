// Package rank finds order statistics in linear time.
package rank

import (
	"math"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// SelectPositive returns one of the positive, finite values, and their count. getRank receives that count,
// unless it is 0, and returns the value's index in ascending order. values is not modified.
//
// Such floats are ordered like their bit patterns, so a radix selection is exact.
func SelectPositive(values []float32, getRank func(count int) int) (value float32, count int) {
	var prefix uint32
	var rank int
	for shift := 2 * digitBits; shift >= 0; shift -= digitBits {
		counts := countDigits(values, prefix, uint(shift))
		if shift == 2*digitBits {
			for _, n := range counts {
				count += int(n)
			}
			if count == 0 {
				return 0, 0
			}
			rank = getRank(count)
		}
		var digit uint32
		for ; rank >= int(counts[digit]); digit++ {
			rank -= int(counts[digit])
		}
		prefix += digit << shift
	}
	return math.Float32frombits(prefix + 1), count
}

const digitBits = 11

type histogram [1 << digitBits]int32

// countDigits returns the histogram of the digit at shift, over the positive, finite values whose higher
// digits are those of prefix. A value's key is its bit pattern minus 1, which wraps around for 0.
func countDigits(values []float32, prefix uint32, shift uint) *histogram {
	spanSize := max(1<<15, len(values)/64)
	limit := uint32(min(uint64(math.Float32bits(math.MaxFloat32)-prefix), 1<<(shift+digitBits)))
	histograms := make([]histogram, max(1, parallel.Count(len(values), spanSize)))
	parallel.Spans(len(values), spanSize, func(begin, end int) {
		counts := &histograms[begin/spanSize]
		for _, v := range values[begin:end] {
			if offset := math.Float32bits(v) - 1 - prefix; offset < limit {
				counts[offset>>(shift&31)%(1<<digitBits)]++
			}
		}
	})
	for i := 1; i < len(histograms); i++ {
		for digit, n := range &histograms[i] {
			histograms[0][digit] += n
		}
	}
	return &histograms[0]
}
