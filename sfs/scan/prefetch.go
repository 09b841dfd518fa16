package scan

import (
	"context"
	"iter"

	"golang.org/x/sync/semaphore"

	"github.com/chiaro/chiaro/sfs/memory"
)

// getPrefetchBytes returns the limit for the views that wait for their poses.
func getPrefetchBytes() int64 { return min(1<<30, memory.Total()/16) }

// startPrefetch starts to iterate over up to frameCount frames in the background, and pauses while
// their buffered views take maxBytes. The returned sequence yields them once. frames must end once ctx
// is done, and wait returns after that.
func startPrefetch(ctx context.Context, frames iter.Seq[preparedFrame], frameCount int, maxBytes int64) (buffered iter.Seq[preparedFrame], wait func()) {
	queue, budget := make(chan *preparedFrame, frameCount), semaphore.NewWeighted(maxBytes)
	getBytes := func(f *preparedFrame) int64 {
		if f.view == nil {
			return 0
		}
		return min(f.view.Bytes(), maxBytes)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer close(queue)
		for f := range frames {
			if budget.Acquire(ctx, getBytes(&f)) != nil {
				return
			}
			queue <- &f
		}
	}()
	return func(yield func(preparedFrame) bool) {
		for f := range queue {
			if budget.Release(getBytes(f)); ctx.Err() != nil || !yield(*f) {
				return
			}
		}
	}, func() { <-done }
}
