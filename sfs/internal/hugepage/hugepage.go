// Package hugepage allocates large arrays on huge pages where the operating system offers them. A first
// write to small pages costs more than most passes over them, and they overflow the TLB.
package hugepage

// Bytes is the size of a huge page.
const Bytes = 2 << 20

// minLength is the least number of floats for which huge pages are worth their granularity.
const minLength = 1 << 17

// MakeFloats returns length zeros in the garbage-collected heap.
func MakeFloats(length int) []float32 {
	values := make([]float32, length)
	if length >= minLength {
		adviseHugePages(values)
	}
	return values
}
