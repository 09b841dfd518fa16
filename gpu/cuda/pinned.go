//go:build cuda

package cuda

import "unsafe"

// Pinned is host memory that kernels can address. It is slow to allocate and to free.
type Pinned[T comparable] struct {
	Values  []T
	Address Pointer // of Values, for kernels

	context *Context
}

// Allocate fills the zero Pinned with n values.
func (p *Pinned[T]) Allocate(c *Context, n int) error {
	return c.withContext("pinning memory", func() error {
		host, address, err := allocPinned(n * int(unsafe.Sizeof(p.Values[0])))
		if host != nil {
			*p = Pinned[T]{unsafe.Slice((*T)(host), n), address, c}
		}
		return err
	})
}

// Free releases the memory, if any. No queued work may use it. It can only fail after the
// GPU has, which every other call reports.
func (p *Pinned[T]) Free() {
	if p.Values != nil {
		_ = p.context.withContext("freeing memory", func() error { return freePinned(unsafe.Pointer(&p.Values[0])) })
		*p = Pinned[T]{}
	}
}
