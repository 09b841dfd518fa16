package model

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/chiaro/chiaro/sfs"
)

// TaskKind groups tasks of which only the newest may run.
type TaskKind string

// ConcurrentTask is the kind of a task that neither cancels nor is cancelled by another.
const ConcurrentTask TaskKind = ""

const (
	openTask    TaskKind = "open"
	segmentTask TaskKind = "segment"
	searchTask  TaskKind = "search"
	historyTask TaskKind = "history"
	sweepTask   TaskKind = "sweep"
	fuseTask    TaskKind = "fuse"
)

// Task is cancellable background work whose progress the status bar shows.
type Task struct {
	Label     string
	StartTime time.Time

	kind     TaskKind
	cancel   context.CancelFunc
	progress atomic.Uint64 // bits of a float64
}

// Progress returns the completed fraction in [0, 1]. It is 0 while unknown.
func (t *Task) Progress() float64 { return math.Float64frombits(t.progress.Load()) }

func (t *Task) setProgress(fraction float64) { t.progress.Store(math.Float64bits(fraction)) }

// TaskFunc is the body of a task. If err is nil, onDone then runs on the main goroutine, unless it is nil.
type TaskFunc func(ctx context.Context, setProgress func(fraction float64)) (onDone func(), err error)

// Tasks is the list of running tasks.
type Tasks struct {
	loop    *Loop
	status  *Status
	solver  *Solver
	running []*Task
}

const (
	progressInterval = 100 * time.Millisecond
	// progressDelay is how long a task runs before the status bar shows it.
	progressDelay = 150 * time.Millisecond
)

// Start cancels the running task of the same kind and runs body in the background. The references
// are released when body returns. An error is shown in a dialog.
func (t *Tasks) Start(kind TaskKind, label string, refs SnapshotRefs, body TaskFunc) {
	t.cancel(kind)
	ctx, cancel := context.WithCancel(t.loop.ctx)
	task := &Task{Label: label, StartTime: time.Now(), kind: kind, cancel: cancel}
	t.running = append(t.running, task)
	t.loop.PostAfter(progressDelay, func() { t.redrawProgress(task) })
	t.loop.Go(func() {
		onDone, err := body(ctx, task.setProgress)
		refs.Release()
		t.loop.Post(func() {
			defer cancel()
			t.running = slices.DeleteFunc(t.running, func(other *Task) bool { return other == task })
			switch {
			case errors.Is(err, context.Canceled) || ctx.Err() != nil && kind != ConcurrentTask:
			case errors.Is(err, sfs.ErrBackend):
				t.solver.ReportError(err)
			case err != nil:
				t.status.OnAlert(label+" failed", err)
			case onDone != nil:
				onDone()
			}
			t.loop.Notify()
		})
	})
}

func (t *Tasks) redrawProgress(task *Task) {
	if slices.Contains(t.running, task) {
		t.status.OnMessage()
		t.loop.PostAfter(progressInterval, func() { t.redrawProgress(task) })
	}
}

func (t *Tasks) cancel(kind TaskKind) {
	for _, task := range t.running {
		if kind != ConcurrentTask && task.kind == kind {
			task.cancel()
		}
	}
}

// CancelAll cancels every running task.
func (t *Tasks) CancelAll() {
	for _, task := range t.running {
		task.cancel()
	}
}

// IsAnyRunning reports whether there is a task.
func (t *Tasks) IsAnyRunning() bool { return len(t.running) > 0 }

func (t *Tasks) isRunning(kind TaskKind) bool {
	return slices.ContainsFunc(t.running, func(task *Task) bool { return task.kind == kind })
}

// Visible returns the oldest task if it has run for long enough to be shown, and otherwise nil.
func (t *Tasks) Visible() *Task {
	if len(t.running) > 0 && time.Since(t.running[0].StartTime) >= progressDelay {
		return t.running[0]
	}
	return nil
}
