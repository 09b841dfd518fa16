package bundle

import (
	"runtime"
	"sync/atomic"

	"github.com/chiaro/chiaro/sfs/bundle/kernel"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// spanSize is the number of landmarks or observations in one task of a parallel loop.
const spanSize = 512

func getList(lists *kernel.Lists, i int32) []int32 {
	return lists.Items[lists.Starts[i]:lists.Starts[i+1]]
}

// groupByKey returns, for each key in [0, keyCount), the indices at which keys holds it, in ascending
// order. Negative keys are left out.
func groupByKey(keys []int32, keyCount int) kernel.Lists {
	// Each part of keys gets its own histogram. Together they are no larger than keys.
	partCount := max(1, min(runtime.GOMAXPROCS(0), len(keys)/max(keyCount, 1<<14)))
	getPart := func(part int) (begin, end int) {
		return part * len(keys) / partCount, (part + 1) * len(keys) / partCount
	}
	cursors := make([][]int32, partCount)
	parallel.For(partCount, func(part int) {
		counts := make([]int32, keyCount)
		begin, end := getPart(part)
		for _, key := range keys[begin:end] {
			if key >= 0 {
				counts[key]++
			}
		}
		cursors[part] = counts
	})
	starts, total := make([]int32, keyCount+1), int32(0)
	for key := range keyCount {
		for _, counts := range cursors {
			counts[key], total = total, total+counts[key]
		}
		starts[key+1] = total
	}
	items := make([]int32, total)
	parallel.For(partCount, func(part int) {
		cursor := cursors[part]
		begin, end := getPart(part)
		for i, key := range keys[begin:end] {
			if key >= 0 {
				items[cursor[key]] = int32(begin + i)
				cursor[key]++
			}
		}
	})
	return kernel.Lists{Starts: starts, Items: items}
}

// forEachWithScratch calls body for each index in [0, count), starting the calls in ascending order, on up
// to workerCount goroutines. Each goroutine has its own zeroed scratch slice of scratchSize elements.
func forEachWithScratch(count, workerCount, scratchSize int, body func(index int32, scratch []int32)) {
	var next atomic.Int64
	parallel.For(min(count, workerCount), func(int) {
		scratch := make([]int32, scratchSize)
		for index := next.Add(1) - 1; index < int64(count); index = next.Add(1) - 1 {
			body(int32(index), scratch)
		}
	})
}
