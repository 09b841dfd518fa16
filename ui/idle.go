package ui

import (
	"context"
	"sync"
	"time"

	"fyne.io/fyne/v2"
	"github.com/go-gl/glfw/v3.3/glfw"
)

// idleWaiter blocks the main goroutine while the window is idle. Fyne polls for events sixty times a
// second, which alone takes 1 to 2% of a core. GLFW passes the event that ends the wait to Fyne as usual.
type idleWaiter struct {
	mutex        sync.Mutex
	lastActivity time.Time
	isWaiting    bool
}

const (
	// idleDelay is the time from the last activity to the first wait, in which painting and animations finish.
	idleDelay = time.Second
	// waitTimeout bounds the latency of what Fyne queues for itself, such as a change of the system's theme.
	waitTimeout = time.Second
)

// dispatch queues f for the main goroutine, and wakes that.
func (w *idleWaiter) dispatch(f func()) {
	w.mutex.Lock()
	if w.lastActivity = time.Now(); w.isWaiting {
		glfw.PostEmptyEvent() // safe on any thread
	}
	w.mutex.Unlock()
	fyne.Do(f)
}

// dispatchAndWait is dispatch, but returns only after f has run.
func (w *idleWaiter) dispatchAndWait(f func()) {
	done := make(chan struct{})
	w.dispatch(func() { defer close(done); f() })
	<-done
}

// waitIfIdle waits for an event if the window is idle, and reports whether that wait timed out.
func (w *idleWaiter) waitIfIdle(canvas fyne.Canvas) (timedOut bool) {
	w.mutex.Lock()
	isIdle := time.Since(w.lastActivity) >= idleDelay && canvas.Focused() == nil // a focused entry's cursor blinks
	w.isWaiting = isIdle
	w.mutex.Unlock()
	if !isIdle {
		return false
	}
	start := time.Now()
	glfw.WaitEventsTimeout(waitTimeout.Seconds())
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.isWaiting = false
	return time.Since(start) >= waitTimeout
}

// run calls waitIfIdle repeatedly on the main goroutine, until ctx is cancelled.
func (w *idleWaiter) run(ctx context.Context, canvas fyne.Canvas) {
	const frameDuration = 20 * time.Millisecond
	if ctx.Err() != nil {
		return
	}
	delay := idleDelay
	if w.waitIfIdle(canvas) {
		delay = frameDuration
	}
	time.AfterFunc(delay, func() {
		if ctx.Err() == nil {
			fyne.Do(func() { w.run(ctx, canvas) })
		}
	})
}
