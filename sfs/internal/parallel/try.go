package parallel

import (
	"cmp"
	"sync/atomic"
)

// Try is [For] with a body that can fail. After a failure it starts no further call, and it returns
// the error of the lowest index.
func Try(n int, body func(i int) error) error {
	errs := make([]error, n)
	var failed atomic.Bool
	For(n, func(i int) {
		if failed.Load() {
			return
		}
		if errs[i] = body(i); errs[i] != nil {
			failed.Store(true)
		}
	})
	return cmp.Or(errs...)
}
