package parallel

import (
	"context"
	"sync/atomic"
	"testing"
)

func TestOrderedKeepsOrderAndStopsEarly(t *testing.T) {
	var started, ended atomic.Int64
	i := 0
	for square := range Ordered(t.Context(), 100, 3, func(ctx context.Context, i int) int {
		started.Add(1)
		defer ended.Add(1)
		if i > 10 {
			<-ctx.Done()
		}
		return i * i
	}) {
		if square != i*i {
			t.Fatalf("result %d is %d", i, square)
		}
		if i++; i > 10 {
			break
		}
	}
	if started.Load() != 14 || ended.Load() != 14 {
		t.Errorf("%d calls started and %d ended, expected 14", started.Load(), ended.Load())
	}
}
