package layout

import (
	"cmp"
	"math"
	"slices"
)

// timeTolerance is the largest difference in seconds between the depth, image and pose of one frame.
const timeTolerance = 0.02

type timestamped[T any] struct {
	seconds float64
	value   T
}

// timeline is sorted by time.
type timeline[T any] []timestamped[T]

func newTimeline[T any](stamps []timestamped[T]) timeline[T] {
	slices.SortStableFunc(stamps, func(a, b timestamped[T]) int { return cmp.Compare(a.seconds, b.seconds) })
	return stamps
}

// nearest returns the value that is nearest in time, if it is within tolerance seconds.
func (t timeline[T]) nearest(seconds, tolerance float64) (value T, ok bool) {
	next, _ := slices.BinarySearchFunc(t, seconds, func(s timestamped[T], seconds float64) int { return cmp.Compare(s.seconds, seconds) })
	for _, s := range t[max(next-1, 0):min(next+1, len(t))] {
		if difference := math.Abs(s.seconds - seconds); difference <= tolerance {
			value, ok, tolerance = s.value, true, difference
		}
	}
	return value, ok
}
