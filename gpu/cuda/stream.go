//go:build cuda

package cuda

import (
	"unsafe"

	"gorgonia.org/cu"
)

// Pointer is an address on the device.
type Pointer = cu.DevicePtr

// Stream is a queue of work. Sizes of zero are allowed everywhere, and do nothing.
type Stream struct {
	context *Context
	stream  cu.Stream
}

// NewStream returns a stream that waits for no other.
func (c *Context) NewStream() (*Stream, error) {
	s := &Stream{context: c}
	return s, c.withContext("creating a stream", func() (err error) {
		s.stream, err = cu.MakeStream(cu.NonBlocking)
		return err
	})
}

// Close ends the stream once its work is done.
func (s *Stream) Close() error { return s.context.withContext("closing a stream", s.stream.Destroy) }

// Finish waits for the stream's work.
func (s *Stream) Finish() error { return s.context.withContext("computing", s.stream.Synchronize) }

// Alloc returns zeroed memory for use in this stream.
func (s *Stream) Alloc(bytes int) (p Pointer, err error) {
	if bytes == 0 {
		return 0, nil
	}
	err = s.context.withContext("allocating memory", func() (err error) {
		if s.context.pooled {
			p, err = s.allocPooled(bytes)
		} else {
			p, err = cu.MemAlloc(int64(bytes))
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return p, s.Fill(p, 0, bytes)
}

// Free releases memory after the queued work. It can only fail after the GPU has, which
// every other call reports.
func (s *Stream) Free(p Pointer) {
	if p == 0 {
		return
	}
	_ = s.context.withContext("freeing memory", func() error {
		if s.context.pooled {
			s.context.idleTimer.Reset(IdleTimeout)
			return s.freePooled(p)
		}
		_ = s.stream.Synchronize() // MemFree need not wait by itself
		return cu.MemFree(p)
	})
}

// Fill sets some bytes to one value.
func (s *Stream) Fill(p Pointer, value byte, bytes int) error {
	if bytes == 0 {
		return nil
	}
	return s.context.withContext("clearing memory", func() error { return cu.MemsetD8Async(p, value, int64(bytes), s.stream) })
}

// Launch queues a kernel. Its one parameter is a struct laid out as args, without Go pointers.
func (s *Stream) Launch[T comparable](k Kernel, blocks, threads int, args *T) error {
	if blocks == 0 {
		return nil
	}
	return s.context.withContext("launching a kernel", func() error { return s.launch(k, blocks, threads, unsafe.Pointer(args)) })
}
