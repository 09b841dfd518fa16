package parallel

import "testing"

func TestSpansCoverEachIndexOnce(t *testing.T) {
	for _, n := range []int{0, 1, 7, 8, 1001} {
		visits := make([]int, n)
		Spans(n, 8, func(from, to int) {
			for i := from; i < to; i++ {
				visits[i]++
			}
		})
		for i, v := range visits {
			if v != 1 {
				t.Fatalf("index %d of %d was visited %d times", i, n, v)
			}
		}
	}
}
