// Package workerpool runs short parallel loops on several cores.
package workerpool

import (
	"runtime"
	"sync/atomic"
)

// Pool is the calling goroutine with its workers. A loop can take less time than waking a thread, so
// workers spin briefly after each loop before they sleep. Each has its own range of the chunks, which
// then stay in its cache, and steals from the others once that is done.
type Pool struct {
	runChunk   func(worker, chunk int)
	ranges     []chunkRange
	pending    atomic.Int64
	generation atomic.Int64 // counts the loops
	jumpCost   atomic.Int64
	wake       chan struct{}
}

type chunkRange struct {
	state atomic.Uint64 // of a rangeState
	_     [120]byte     // against false sharing
}

// rangeState describes the chunks from next to end, which nobody has taken yet.
type rangeState struct {
	next, end int
	isStarted bool // by its worker
}

func (s rangeState) pack() uint64 {
	packed := uint64(s.next)<<32 | uint64(s.end)<<1
	if s.isStarted {
		packed |= 1
	}
	return packed
}

func unpackRange(packed uint64) rangeState {
	return rangeState{int(packed >> 32), int(uint32(packed) >> 1), packed&1 != 0}
}

// A spinning worker yields about every 15 µs, so that a busy pool does not starve the window, and
// sleeps after about 200 µs.
const spinsPerYield, spinsBeforeSleep = 1 << 15, 12 << 15

// New returns a pool of workerCount workers, the caller being worker 0. The caller closes it.
func New(workerCount int, runChunk func(worker, chunk int)) *Pool {
	p := &Pool{runChunk: runChunk, ranges: make([]chunkRange, workerCount), wake: make(chan struct{}, workerCount-1)}
	for worker := 1; worker < workerCount; worker++ {
		go p.runWorker(worker)
	}
	return p
}

// Close ends the workers.
func (p *Pool) Close() { close(p.wake) }

// ParallelFor runs the chunks 0 to count-1, and returns when all are done.
func (p *Pool) ParallelFor(count int) { p.ParallelSweep(count, 0) }

// ParallelSweep is ParallelFor where a chunk takes as long as jumpCost more, unless its worker has just
// run the one before it.
func (p *Pool) ParallelSweep(count, jumpCost int) {
	p.pending.Store(int64(count))
	p.jumpCost.Store(int64(jumpCost))
	// Rounding up gives the caller the first chunk.
	getStart := func(worker int) int { return (worker*count + len(p.ranges) - 1) / len(p.ranges) }
	for i := range p.ranges {
		p.ranges[i].state.Store(rangeState{next: getStart(i), end: getStart(i + 1)}.pack())
	}
	p.generation.Add(1)
	p.Wake(count - 1)
	p.runChunks(0)
	for spin := 0; p.pending.Load() > 0; spin++ {
		yieldPeriodically(spin)
	}
}

// Wake makes up to count workers spin, ahead of a loop.
func (p *Pool) Wake(count int) {
	for len(p.wake) < min(cap(p.wake), count) {
		p.wake <- struct{}{}
	}
}

func (p *Pool) runWorker(worker int) {
	for range p.wake {
		for seen, spin := int64(0), 0; spin < spinsBeforeSleep; spin++ {
			if generation := p.generation.Load(); generation != seen {
				seen, spin = generation, 0
				p.runChunks(worker)
			}
			yieldPeriodically(spin)
		}
	}
}

func yieldPeriodically(spin int) {
	if spin%spinsPerYield == spinsPerYield-1 {
		runtime.Gosched()
	}
}

func (p *Pool) runChunks(worker int) {
	completed := 0
	for i := range p.ranges {
		for r := &p.ranges[(worker+i)%len(p.ranges)]; ; {
			first, end := r.takeChunks(i == 0, int(p.jumpCost.Load()))
			if first == end {
				break
			}
			for chunk := first; chunk < end; chunk++ {
				p.runChunk(worker, chunk)
			}
			completed += end - first
		}
	}
	p.pending.Add(-int64(completed))
}

// takeChunks removes the next chunk for the range's worker. Another worker gets the first half while
// the range is not started, and later as many from its end as let both finish together.
func (r *chunkRange) takeChunks(isOwner bool, jumpCost int) (first, end int) {
	for {
		packed := r.state.Load()
		s := unpackRange(packed)
		switch count := s.end - s.next; {
		case count == 0:
			return 0, 0
		case isOwner:
			first, end = s.next, s.next+1
			s.next, s.isStarted = end, true
		case !s.isStarted:
			first, end = s.next, s.next+(count+1)/2
			s.next = end
		default:
			first, end = s.end-max(0, count+1-jumpCost)/2, s.end
			s.end = first
		}
		if first == end || r.state.CompareAndSwap(packed, s.pack()) {
			return first, end
		}
	}
}
