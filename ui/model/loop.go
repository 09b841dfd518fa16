package model

import (
	"context"
	"sync"
	"time"

	"github.com/chiaro/chiaro/sfs"
)

// Loop schedules work on the main goroutine and in the background.
type Loop struct {
	// OnChange redraws the window from the model.
	OnChange func()

	ctx            context.Context
	cancel         context.CancelFunc
	goroutines     sync.WaitGroup
	dispatch       func(func())
	runningWorkers int
}

func newLoop(dispatch func(func())) *Loop {
	l := &Loop{OnChange: func() {}, dispatch: dispatch}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	return l
}

// Notify reports that the model has changed.
func (l *Loop) Notify() { l.OnChange() }

// Context returns a context that is cancelled when the model closes.
func (l *Loop) Context() context.Context { return l.ctx }

// IsStopped reports whether the model has been closed. Any goroutine may call it.
func (l *Loop) IsStopped() bool { return l.ctx.Err() != nil }

// Post runs f on the main goroutine, unless the model closes first. Any goroutine may call it.
func (l *Loop) Post(f func()) {
	if l.IsStopped() {
		return
	}
	l.dispatch(func() {
		if !l.IsStopped() {
			f()
		}
	})
}

// PostAfter posts f after a delay.
func (l *Loop) PostAfter(delay time.Duration, f func()) {
	time.AfterFunc(delay, func() { l.Post(f) })
}

// Go runs f on a new goroutine, for which [Model.Close] waits.
func (l *Loop) Go(f func()) { l.goroutines.Go(f) }

func (l *Loop) stop() {
	l.cancel()
	l.goroutines.Wait()
}

// SnapshotRefs is the references to snapshots that background work owns.
type SnapshotRefs []*sfs.Snapshot

// Retain adds a reference to each snapshot. Any of them may be nil.
func Retain(snapshots ...*sfs.Snapshot) SnapshotRefs {
	for _, s := range snapshots {
		s.Retain()
	}
	return snapshots
}

// Release drops the references.
func (refs SnapshotRefs) Release() {
	for _, s := range refs {
		s.Release()
	}
}

// Work runs in the background, and returns a callback for the main goroutine.
type Work func() (onDone func())

// Worker runs one piece of [Work] at a time. Of the requests submitted meanwhile it keeps only the
// newest, so its queue is bounded. The zero Worker is idle.
type Worker struct {
	running bool
	next    func()
}

// IsRunning reports whether work is in progress.
func (w *Worker) IsRunning() bool { return w.running }

// Submit calls prepare on the main goroutine once the worker is idle, and runs the work that it
// returns, unless that is nil. The references are released when the work returns.
func (l *Loop) Submit(worker *Worker, prepare func() (SnapshotRefs, Work)) {
	if worker.running {
		worker.next = func() { l.Submit(worker, prepare) }
		return
	}
	refs, work := prepare()
	if work == nil {
		return
	}
	worker.running = true
	l.runningWorkers++
	l.Go(func() {
		onDone := work()
		refs.Release()
		l.Post(func() {
			next := worker.next
			worker.running, worker.next = false, nil
			l.runningWorkers--
			onDone()
			if next != nil {
				next()
			}
		})
	})
}
