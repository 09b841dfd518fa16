package ui

import (
	"time"

	"fyne.io/fyne/v2"
)

const (
	// maxPaintDelay is how long a paint waits for a result and its image. Painting without them would
	// delay them by the paint's duration and a whole frame.
	maxPaintDelay = 14 * time.Millisecond
	// maxAwaitedSolveTime is the duration of the last solve up to which a paint waits for the next.
	maxAwaitedSolveTime = 9 * time.Millisecond
	// panelInterval is the time between redraws of the panels while the solver runs during a drag, which
	// leaves the frame time to the viewport.
	panelInterval = 100 * time.Millisecond
)

// redrawState tracks when the panels are redrawn.
type redrawState struct {
	// frameAnimation calls prepareFrame before each paint. Without one, every change redraws at once.
	frameAnimation *fyne.Animation
	isStale        bool
	lastTime       time.Time
}

// refresh starts the work that a change of the model requires, and redraws the window by the next paint.
func (w *window) refresh() {
	w.viewport.RequestRender()
	if w.redrawState.isStale = true; w.redrawState.frameAnimation == nil {
		w.redrawIfStale()
	}
	w.Update()
}

// refreshProgress shows a new solver state.
func (w *window) refreshProgress() {
	if w.Views.Interacting && w.Solver.State.Pending && time.Since(w.redrawState.lastTime) < panelInterval {
		w.viewport.RequestRender()
		return
	}
	w.refresh()
}

// startFrameAnimation makes the window redraw at most once per frame.
func (w *window) startFrameAnimation(queue *mainQueue) {
	w.redrawState.frameAnimation = &fyne.Animation{Duration: time.Hour, RepeatCount: fyne.AnimationRepeatForever, Tick: func(float32) { w.prepareFrame(queue) }}
	w.redrawState.frameAnimation.Start()
}

// prepareFrame runs between Fyne's handling of input and its paint. With a GPU, a slider's move and the
// image of its result thus share one frame. The result's curves and numbers, which double a paint's time,
// follow in the next. During a drag of the camera, rendering overlaps the paint instead.
func (w *window) prepareFrame(queue *mainQueue) {
	deadline := time.Now().Add(maxPaintDelay)
	queue.runQueued()
	w.redrawIfStale()
	queue.runWhile(func() bool {
		return !w.Loop.IsStopped() && !w.Views.Interacting && (w.Solver.ExpectsResultWithin(maxAwaitedSolveTime) || w.viewport.IsRendering())
	}, deadline)
}

func (w *window) redrawIfStale() {
	if !w.redrawState.isStale || w.Loop.IsStopped() {
		return
	}
	w.redrawState.isStale, w.redrawState.lastTime = false, time.Now()
	w.root.Refresh()
	w.dialogs.Stack.Update()
	// Rebuilding the menu bar closes an open menu, so transient states do not.
	isTransient := w.Sequence.IsPlaying() || w.Solver.State.Pending || w.Tasks.IsAnyRunning()
	w.menuBar.update(menuMode{w.Sequence.IsOpen(), w.Views.ShowsFusion(), w.Views.Tool()}, isTransient)
	w.viewport.RequestRender() // for the panes that the layout has just resized
	if w.Editor.IsOpen() {
		if title := w.Sequence.Title() + " – Chiaro"; title != w.frame.Title() {
			w.frame.SetTitle(title)
		}
	}
}
