package parallel

import (
	"context"
	"iter"
	"sync"
)

// Ordered yields body(ctx, i) for each i from 0 to n-1, in that order, while up to ahead further
// calls run. Once ctx is done or the loop is left, it starts no more, cancels those that run and
// waits for them.
func Ordered[T any](ctx context.Context, n, ahead int, body func(context.Context, int) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		var pending []chan T
		for i := 0; i < n && ctx.Err() == nil; i++ {
			for next := i + len(pending); next < min(n, i+ahead+1); next++ {
				result := make(chan T, 1)
				pending = append(pending, result)
				running.Go(func() { result <- body(ctx, next) })
			}
			value := <-pending[0]
			if pending = pending[1:]; ctx.Err() != nil || !yield(value) {
				return
			}
		}
	}
}
