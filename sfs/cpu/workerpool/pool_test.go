package workerpool

import (
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
)

func TestEachChunkRunsOnce(t *testing.T) {
	var runCounts [100]atomic.Int32
	pool := New(5, func(_, chunk int) {
		if runCounts[chunk].Add(1); chunk%7 == 0 {
			runtime.Gosched()
		}
	})
	defer pool.Close()
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		count, jumpCost := random.IntN(len(runCounts)), random.IntN(6)
		pool.ParallelSweep(count, jumpCost)
		for chunk := range runCounts {
			if actual := runCounts[chunk].Swap(0); (actual == 1) != (chunk < count) || actual > 1 {
				t.Fatalf("chunk %d of %d ran %d times, with jumpCost %d", chunk, count, actual, jumpCost)
			}
		}
	}
}
