package model

import (
	"errors"
	"image"
	"sync/atomic"
	"time"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/session"
)

// Solver is the main goroutine's side of the solver session.
type Solver struct {
	// State is the state last fetched from the session. Its snapshots are valid until the current
	// handler returns.
	State session.State
	// OnProgress is called in place of [Loop.Notify] when State has been fetched. It may skip the
	// redraw of an intermediate state.
	OnProgress func()

	loop          *Loop
	status        *Status
	session       *session.Session
	job           session.Job
	seekTarget    int // the requested iteration, or noSeek once the session has reached it
	idleCallbacks []func()
	fetchQueued   atomic.Bool
	onStateChange func(previous session.State)
}

const noSeek = -1

func newSolver(loop *Loop, status *Status, config Config) *Solver {
	s := &Solver{OnProgress: loop.Notify, loop: loop, status: status, seekTarget: noSeek}
	s.session = session.New(session.Config{
		Backend: config.Backend, FallBack: config.FallBack, Budget: session.DefaultBudget, PreviewTime: session.DefaultPreviewTime, Changed: s.queueFetch,
	})
	s.State = s.session.State()
	return s
}

// queueFetch schedules a fetch of the session's state, unless one is queued. Any goroutine may call it.
func (s *Solver) queueFetch() {
	if s.fetchQueued.Swap(true) {
		return
	}
	s.loop.Post(func() {
		s.fetchQueued.Store(false)
		s.fetchState()
		for len(s.idleCallbacks) > 0 && !s.State.Pending {
			callback := s.idleCallbacks[0]
			s.idleCallbacks = s.idleCallbacks[1:]
			callback()
			s.fetchState()
		}
		s.OnProgress()
	})
}

func (s *Solver) fetchState() {
	previous := s.State
	defer previous.Release()
	s.State = s.session.State()
	s.onStateChange(previous)
	if !s.State.Pending {
		s.seekTarget = noSeek
	}
}

func (s *Solver) solve(job session.Job) {
	s.job = job
	s.session.Solve(job)
	s.State.Pending = true // the session reports no change until it has a snapshot
}

// WhenIdle calls f once the session has executed all its commands.
func (s *Solver) WhenIdle(f func()) {
	s.idleCallbacks = append(s.idleCallbacks, f)
	s.queueFetch()
}

// Snapshot returns the current snapshot, or nil.
func (s *Solver) Snapshot() *sfs.Snapshot { return s.State.Shown.Snapshot }

// HasSnapshot reports whether there is a current snapshot.
func (s *Solver) HasSnapshot() bool { return s.Snapshot() != nil }

// ResultSize returns the size of the current snapshot or, during a preview, of the one that will replace
// it. It is zero without a snapshot.
func (s *Solver) ResultSize() image.Point {
	if s.HasSnapshot() && s.State.Preview {
		job := s.ShownJob()
		return image.Pt(sfs.ResultSize(job.Frame, job.Options))
	}
	return SizeOf(s.Snapshot())
}

// ShownJob returns the job of the current snapshot, which must exist. For a preview, whose own options are
// reduced, it is the job that was requested last.
func (s *Solver) ShownJob() session.Job {
	if s.State.Preview {
		return s.job
	}
	return session.JobOf(s.Snapshot())
}

// IsRunning reports whether the session is iterating, at full speed or in playback.
func (s *Solver) IsRunning() bool {
	return s.State.Activity == session.Playing || s.State.Activity == session.Solving
}

// ExpectsResultWithin reports whether a result is pending, other than in playback, and the last took less
// than duration.
func (s *Solver) ExpectsResultWithin(duration time.Duration) bool {
	return s.State.Pending && s.State.Activity != session.Playing && s.HasSnapshot() && !s.State.Preview && s.Snapshot().Time() < duration
}

// IsSeeking reports whether a requested iteration has not been reached yet.
func (s *Solver) IsSeeking() bool { return s.seekTarget != noSeek }

// CanStep reports whether the current snapshot is before the end of its run.
func (s *Solver) CanStep() bool { return s.HasSnapshot() && s.Snapshot().Stop == sfs.Running }

// CanReset reports whether a stage has run.
func (s *Solver) CanReset() bool {
	snapshot := s.Snapshot()
	return snapshot != nil && (s.State.Pending || snapshot.Iteration > 0 || snapshot.Next != snapshot.Options.Stages()[0])
}

// Iteration returns the iteration that is shown or being sought.
func (s *Solver) Iteration() int {
	switch {
	case s.IsSeeking():
		return s.seekTarget
	case s.HasSnapshot():
		return s.Snapshot().Iteration
	}
	return 0
}

// LastIteration returns the run's final iteration, or the iteration limit while that is unknown.
func (s *Solver) LastIteration() int {
	if run := s.State.Shown; run.Stop != sfs.Running {
		return len(run.Records) - 1
	}
	return s.job.Options.Iterations
}

// Seek shows an iteration, clamped to the run.
func (s *Solver) Seek(iteration int) {
	if s.HasSnapshot() {
		s.seekTarget = min(max(iteration, 0), s.LastIteration())
		s.session.Seek(s.seekTarget)
		s.loop.Notify()
	}
}

// TogglePlayback pauses a running solver, and otherwise starts playback.
func (s *Solver) TogglePlayback() {
	if s.IsRunning() {
		s.session.Pause()
	} else {
		s.session.Play()
	}
}

// Pause stops the solver after its current step.
func (s *Solver) Pause() { s.session.Pause() }

// PausePlayback pauses playback, but lets a solve at full speed finish.
func (s *Solver) PausePlayback() {
	if s.State.Activity == session.Playing {
		s.session.Pause()
	}
}

// Reset returns to the state before the first stage.
func (s *Solver) Reset() { s.session.Reset() }

// StepIteration runs one iteration.
func (s *Solver) StepIteration() { s.session.Step() }

// StepStage runs one stage of the pipeline.
func (s *Solver) StepStage() { s.session.StepStage() }

// StepLinear runs one conjugate-gradient iteration of Gauss-Newton.
func (s *Solver) StepLinear() { s.session.StepLinear() }

// ReportError shows an error from the renderer or a snapshot, and passes a back end failure to the session.
func (s *Solver) ReportError(err error) {
	if errors.Is(err, sfs.ErrBackend) {
		s.session.Fail(err)
	}
	s.status.ShowError(err)
}

func (s *Solver) isBusy() bool {
	latest := s.session.State()
	defer latest.Release()
	return latest.Pending || s.State.Pending || s.fetchQueued.Load()
}

func (s *Solver) close() {
	s.State.Release()
	s.State = session.State{Backend: s.State.Backend}
	s.session.Close()
}
