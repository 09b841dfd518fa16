// Package scratch reuses the memory of temporary slices.
package scratch

import "slices"

// Reset returns length zero values, in the memory of values if its capacity suffices.
func Reset[T any](values []T, length int) []T {
	values = slices.Grow(values[:0], length)[:length]
	clear(values)
	return values
}
