package ui

import (
	"sync"
	"time"
)

// mainQueue holds the functions that are queued for the main goroutine. Unlike Fyne's own queue, it can
// also be run just before a paint.
type mainQueue struct {
	// schedule runs a function on the main goroutine later.
	schedule func(func())
	signal   chan struct{}

	mutex     sync.Mutex
	functions []func()
}

func newMainQueue(schedule func(func())) *mainQueue {
	return &mainQueue{schedule: schedule, signal: make(chan struct{}, 1)}
}

// dispatch queues f. Any goroutine may call it.
func (q *mainQueue) dispatch(f func()) {
	q.mutex.Lock()
	q.functions = append(q.functions, f)
	q.mutex.Unlock()
	select {
	case q.signal <- struct{}{}:
	default:
	}
	q.schedule(q.runQueued)
}

// runQueued runs the functions that are queued now, in order.
func (q *mainQueue) runQueued() {
	q.mutex.Lock()
	functions := q.functions
	q.functions = nil
	q.mutex.Unlock()
	for _, f := range functions {
		f()
	}
}

// runWhile runs functions as they are queued, until condition is false or the deadline has passed.
func (q *mainQueue) runWhile(condition func() bool, deadline time.Time) {
	for q.runQueued(); condition() && time.Now().Before(deadline); q.runQueued() {
		select {
		case <-q.signal:
		case <-time.After(time.Until(deadline)):
		}
	}
}
