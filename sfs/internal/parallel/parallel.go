// Package parallel spreads a loop over all cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls body once for each i from 0 to n-1, in no fixed order, and returns when all calls
// have. A call should take a microsecond or more, such as one row of an image.
func For(n int, body func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
			body(int(i))
		}
	}
	var others sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

// Spans cuts [0, n) into spans of the given size and is [For] over them. The spans do not depend on
// the number of cores, so sums kept per span, at the index from/size, repeat exactly.
func Spans(n, size int, body func(from, to int)) {
	For(Count(n, size), func(i int) { body(i*size, min((i+1)*size, n)) })
}

// Count returns the number of calls that [Spans] makes.
func Count(n, size int) int { return (n + size - 1) / size }
