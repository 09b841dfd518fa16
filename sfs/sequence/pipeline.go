package sequence

import (
	"context"
	"iter"
	"runtime"
	"sync"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// RefineFunc refines one frame independently, to convergence. The caller releases the snapshot.
type RefineFunc func(*sfs.Frame) (*sfs.Snapshot, error)

// RefineEach yields work(ctx, i, refine) for i from 0 to n-1, in order. Several calls run concurrently,
// so that reading and writing overlap with solving. Each call may use refine once, and acquires a solver
// in index order. See [parallel.Ordered] for early termination.
func RefineEach[T any](ctx context.Context, n int, o sfs.Options, backend sfs.Backend, work func(context.Context, int, RefineFunc) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		p := newSolverPool(o, backend)
		defer p.close()
		lookahead := cap(p.idle) + min(runtime.GOMAXPROCS(0)/2+1, 9)
		for value := range parallel.Ordered(ctx, n, lookahead, func(ctx context.Context, i int) T {
			defer p.runInOrder(i, func() {})
			return work(ctx, i, func(frame *sfs.Frame) (*sfs.Snapshot, error) { return p.refine(ctx, i, frame) })
		}) {
			if !yield(value) {
				return
			}
		}
	}
}

// solverPool reuses solvers, and thus their memory, across frames.
type solverPool struct {
	options sfs.Options
	backend sfs.Backend
	idle    chan *sfs.Solver // nil for one that has not been created yet

	nextIndex int
	advanced  *sync.Cond
}

func newSolverPool(o sfs.Options, backend sfs.Backend) *solverPool {
	// One solver saturates the CPU. A GPU works on one frame while the host sets up the next ones.
	solvers := 3
	if backend == sfs.CPU() {
		solvers = 1
	}
	p := &solverPool{options: o, backend: backend, idle: make(chan *sfs.Solver, solvers), advanced: sync.NewCond(new(sync.Mutex))}
	for range solvers {
		p.idle <- nil
	}
	return p
}

// runInOrder waits until all lower indices have run, and calls do unless index i has run already.
func (p *solverPool) runInOrder(i int, do func()) {
	p.advanced.L.Lock()
	for p.nextIndex < i {
		p.advanced.Wait()
	}
	done := p.nextIndex > i
	p.advanced.L.Unlock()
	if done {
		return
	}
	do()
	p.advanced.L.Lock()
	p.nextIndex++
	p.advanced.L.Unlock()
	p.advanced.Broadcast()
}

func (p *solverPool) refine(ctx context.Context, i int, frame *sfs.Frame) (_ *sfs.Snapshot, err error) {
	var solver *sfs.Solver
	p.runInOrder(i, func() { solver = <-p.idle })
	defer func() { p.idle <- solver }()
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case solver == nil:
		solver, err = sfs.NewSolver(frame, p.options, p.backend)
	default:
		err = solver.Load(frame, p.options)
	}
	if err == nil {
		err = solver.Run(ctx)
	}
	if err != nil {
		return nil, err
	}
	return solver.Snapshot()
}

func (p *solverPool) close() {
	for range cap(p.idle) {
		if solver := <-p.idle; solver != nil {
			solver.Close()
		}
	}
}
