//go:build cuda

package gpu

import (
	"slices"
	"sync"
	"time"

	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs/compute"
)

// bufferPool keeps a stream's freed buffers of one size for the next frame, and clears them all in one launch. Even
// with the driver's pool, allocating and clearing them one by one is a tenth of a small frame's time. It frees
// them once none has been released for [cuda.IdleTimeout].
type bufferPool struct {
	stream    *cuda.Stream
	idleTimer *time.Timer
	bytes     int // of each

	mu           sync.Mutex
	clean, dirty []cuda.Pointer
}

// These bound a bufferPool. It holds all buffers of a 640x480 frame.
const maxPoolBytes, maxPoolBuffers = 160 << 20, 128

func newBufferPool(stream *cuda.Stream) *bufferPool {
	s := &bufferPool{stream: stream}
	s.idleTimer = time.AfterFunc(cuda.IdleTimeout, s.freeAll)
	return s
}

func (s *bufferPool) freeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range append(s.clean, s.dirty...) {
		s.stream.Free(p)
	}
	s.clean, s.dirty = nil, nil
}

// resize sets the size of the buffers, while none is acquired.
func (s *bufferPool) resize(bytes int) {
	if bytes != s.bytes {
		s.freeAll()
		s.bytes = bytes
	}
}

func (s *bufferPool) release(p cuda.Pointer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if count := len(s.clean) + len(s.dirty) + 1; count*s.bytes > maxPoolBytes || count > maxPoolBuffers {
		s.stream.Free(p)
		return
	}
	s.dirty = append(s.dirty, p)
	s.idleTimer.Reset(cuda.IdleTimeout)
}

// acquire returns a buffer of zeros.
func (s *bufferPool) acquire(b *backend) (p cuda.Pointer, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.clean) == 0 {
		if len(s.dirty) == 0 {
			return s.stream.Alloc(s.bytes)
		}
		kernel, err := b.stages.Kernel("Clear")
		if err != nil {
			return 0, err
		}
		for buffers := range slices.Chunk(s.dirty, compute.MaxBuffers) {
			if err := s.stream.Launch(kernel, passBlocks*b.multiprocessors, passThreads, new(bindClear(buffers, s.bytes))); err != nil {
				return 0, err
			}
		}
		s.clean, s.dirty = s.dirty, s.clean
	}
	p, s.clean = s.clean[len(s.clean)-1], s.clean[:len(s.clean)-1]
	return p, nil
}
