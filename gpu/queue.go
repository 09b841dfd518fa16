//go:build cuda

package gpu

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/chiaro/chiaro/gpu/cuda"
	"github.com/chiaro/chiaro/sfs/compute"
)

// queue is a stream with the pinned memory through which it communicates with the host. Both are slow
// to create, so a closed device leaves its queue for the next.
type queue struct {
	*cuda.Stream
	sums   cuda.Pinned[float64]
	report cuda.Pinned[kernelReport]

	pending      []pendingSums
	reservedSums int // the length of the prefix of sums that those use

	bufferPool *bufferPool
	modules    []runtimeModule // least recently used first

	copier  *copier
	staging stagingRing
}

// Blocks of a pass for each multiprocessor: enough to fill it, and fewer where each stores partial sums.
const passBlocks, sumBlocks = 8, 2

// maxIdleQueues bounds the queues that no device uses, with their memory and goroutines. Once none has
// been released for [cuda.IdleTimeout], only one is kept.
const maxIdleQueues = 8

func (b *backend) acquireQueue() (*queue, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if last := len(b.idleQueues) - 1; last >= 0 {
		q := b.idleQueues[last]
		b.idleQueues = b.idleQueues[:last]
		return q, nil
	}
	stream, err := b.context.NewStream()
	if err != nil {
		return nil, err
	}
	q := &queue{Stream: stream, copier: newCopier(), bufferPool: newBufferPool(stream)}
	if err := cmp.Or(q.report.Allocate(b.context, 1), q.sums.Allocate(b.context, 2*sumBlocks*b.multiprocessors*compute.MaxSums),
		q.staging.allocate(b.context)); err != nil {
		q.free()
		return nil, err
	}
	return q, nil
}

func (b *backend) releaseQueue(q *queue) {
	b.mu.Lock()
	b.idleQueues = append(b.idleQueues, q)
	b.mu.Unlock()
	b.trimIdleQueues(maxIdleQueues)
	b.idleTimer.Reset(cuda.IdleTimeout)
}

// trimIdleQueues frees all idle queues but the n newest.
func (b *backend) trimIdleQueues(n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.idleQueues) > n {
		b.idleQueues[0].free()
		b.idleQueues = slices.Delete(b.idleQueues, 0, 1)
	}
}

// free can only fail after the GPU has, which every other call reports.
func (q *queue) free() {
	q.bufferPool.freeAll()
	_ = q.Finish()
	for _, m := range q.modules {
		m.Unload()
	}
	_ = q.Close()
	q.sums.Free()
	q.report.Free()
	q.staging.free()
	q.copier.pool.Close()
}

// pendingSums is where the blocks of a queued pass store their partial sums, and the totals to add them to.
type pendingSums struct{ blocks, totals []float64 }

// Finish waits for the stream, which delivers the sums.
func (q *queue) Finish() error {
	err := q.Stream.Finish()
	for _, p := range q.pending {
		for block := range slices.Chunk(p.blocks, len(p.totals)) {
			floats.Add(p.totals, block)
		}
	}
	q.pending, q.reservedSums = q.pending[:0], 0
	return err
}

// reserveSums returns where the blocks of a pass must store sums that Finish adds to the totals.
func (q *queue) reserveSums(totals []float64, blocks int) (address cuda.Pointer, err error) {
	n := blocks * len(totals)
	if q.reservedSums+n > len(q.sums.Values) {
		err = q.Finish()
	}
	q.pending = append(q.pending, pendingSums{q.sums.Values[q.reservedSums:][:n], totals})
	q.reservedSums += n
	return q.sums.Address + cuda.Pointer(8*(q.reservedSums-n)), err
}
