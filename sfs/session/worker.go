package session

import (
	"time"

	"github.com/chiaro/chiaro/sfs"
)

const (
	// publishInterval is how long a solve may run without publishing. One that ends sooner shows only its result.
	publishInterval = 120 * time.Millisecond
	// timeSlice is how long the solver runs between looks at its commands.
	timeSlice = 25 * time.Millisecond
	// previewDebounce is how long after a preview the full solve waits for a newer job, since its
	// stages cannot be interrupted and would delay that job's preview.
	previewDebounce = 50 * time.Millisecond
	// frameTime and minPlaybackFrames pace playing: a run takes two seconds at least, or a step a frame.
	frameTime         = time.Second / 60
	minPlaybackFrames = 120
)

// worker is the goroutine that owns the solver.
type worker struct {
	session        *Session
	backend        sfs.Backend
	solver         *sfs.Solver
	job            Job
	timeline       timeline
	start          *sfs.Snapshot
	previewer      previewer
	isPreviewShown bool

	activity Activity
	target   int      // the iteration sought
	followUp *command // what to do on reaching it
	records  []sfs.Record
	stop     sfs.Stop

	shown                 int       // the iteration that is shown
	isShownLast           bool      // that iteration is the last
	isAtShown             bool      // the solver is where the shown snapshot was taken
	isAtIterationBoundary bool      // the solver has not begun an iteration that it has not ended
	isUnpublished         bool      // nothing of the job has been shown
	publishTime           time.Time // or when the job or the seek began
	stepsPerSlice         int       // the iterations that fit into timeSlice
}

func (w *worker) run() {
	defer close(w.session.done)
	defer w.closeSolvers()
	for {
		var err error
		switch c, ok := w.session.dequeue(w.canInterrupt); {
		case ok && c.kind == quitCommand:
			return
		case ok:
			err = w.execute(c)
		case w.activity != Idle:
			err = w.advance()
		default:
			w.session.markIdle()
			<-w.session.wakeUp
		}
		for err != nil {
			err = w.handleError(err)
		}
	}
}

// canInterrupt reports whether a command may interrupt the current activity. A stream of slider moves would
// otherwise restart the solver for ever and show nothing.
func (w *worker) canInterrupt(c command) bool {
	switch c.kind {
	case solveCommand:
		return w.activity != Solving || !w.isUnpublished || w.isPreviewShown || c.job.Frame != w.job.Frame
	case playCommand, stepCommand, stepStageCommand, stepLinearCommand:
		return w.activity != Seeking
	}
	return true
}

func (w *worker) execute(c command) error {
	switch {
	case c.kind == solveCommand:
		return w.startJob(c.job)
	case c.kind == failCommand:
		return w.filterFailure(c.err)
	case w.solver == nil && c.kind == playCommand && w.job.Frame != nil:
		return w.startJob(w.job) // it failed, and is tried again
	case w.solver == nil:
		return nil
	}
	switch c.kind {
	case pauseCommand:
		previous := w.activity
		w.activity, w.followUp = Idle, nil
		if previous == Solving || w.isUnpublished { // what is shown must be of this job
			return w.publishCurrent()
		}
		return nil
	case resetCommand:
		w.activity, w.followUp = Idle, nil
		if err := w.restart(); err != nil {
			return err
		}
		return w.publishCurrent()
	case seekCommand:
		if w.activity != Seeking {
			w.publishTime = time.Now()
		}
		w.activity, w.target, w.followUp = Seeking, c.iteration, nil
		return nil
	case playCommand:
		if w.isShownLast {
			w.activity = Playing
			return w.restart()
		}
	}
	if !w.isAtShown && w.activity != Solving {
		w.activity, w.target, w.followUp = Seeking, w.shown, &c
		return nil
	}
	return w.executeStep(c.kind)
}

// executeStep starts playing, or takes a step, from where the solver is.
func (w *worker) executeStep(kind commandKind) error {
	var err error
	w.activity = Idle
	switch kind {
	case playCommand:
		w.activity = Playing
		return nil
	case stepCommand:
		err, w.isAtIterationBoundary = w.solver.Step(1), true
	case stepStageCommand:
		err, w.isAtIterationBoundary = w.solver.StepStage(), false
	case stepLinearCommand:
		err, w.isAtIterationBoundary = w.solver.StepLinear(), false
	}
	if err != nil {
		return err
	}
	return w.publishCurrent()
}

func (w *worker) startJob(job Job) (err error) {
	isNewFrame := w.job.Frame == nil || w.job.Frame.Depth != job.Frame.Depth
	w.releaseJob()
	w.isPreviewShown = false
	w.job, w.records, w.stop = job, nil, sfs.Running
	w.activity, w.followUp, w.publishTime = Solving, nil, time.Now()
	if isNewFrame {
		w.stepsPerSlice = 4
		w.previewer.close()
	}
	w.session.mu.Lock()
	w.session.state.Activity = Solving // told with the first snapshot: a quick solve then costs one redraw
	w.session.mu.Unlock()
	if w.previewer.isUseful(job) && w.publishPreview() && w.session.waitForNewJob(previewDebounce) {
		return nil
	}
	if w.solver == nil {
		w.solver, err = sfs.NewSolver(job.Frame, job.Options, w.backend)
		w.isAtShown, w.isAtIterationBoundary = false, true
	} else {
		err = w.restart()
	}
	if err == nil && isNewFrame {
		err = w.publishCurrent()
	}
	if err == nil {
		err = w.solver.Step(0)
	}
	if err == nil {
		w.start, err = w.solver.Snapshot()
	}
	w.isAtShown, w.isUnpublished = false, true
	return err
}

// publishPreview shows the job's result at a reduced size. A failure is left for the full solve to report.
func (w *worker) publishPreview() bool {
	start, end, err := w.previewer.solve(w.job, w.backend)
	if err != nil {
		w.previewer.close()
		return false
	}
	w.isPreviewShown = true
	w.session.update(func(s *State) {
		s.Shown.Snapshot.Release()
		s.Start.Release()
		s.Shown, s.Start, s.Preview = Run{end, end.Records, sfs.Running}, start, true
		s.Activity, s.TimelineBytes, s.Err, s.Pending = Solving, 0, nil, true
	})
	return true
}

func (w *worker) restart() error {
	w.isAtShown, w.isAtIterationBoundary = false, true
	return w.solver.Load(w.job.Frame, w.job.Options)
}

func (w *worker) advance() error {
	if w.activity == Seeking {
		return w.stepTowardTarget()
	}
	start, steps := time.Now(), w.stepsPerSlice
	if w.activity == Playing {
		steps = min(steps, (w.job.Options.Iterations+minPlaybackFrames-1)/minPlaybackFrames)
	}
	if err := w.solver.Step(max(steps, 1)); err != nil {
		return err
	}
	w.isAtShown, w.isAtIterationBoundary = false, true
	fittingSteps := int(float64(steps) * float64(timeSlice) / float64(time.Since(start)+1))
	w.stepsPerSlice = max(1, min(fittingSteps, 8*w.stepsPerSlice))

	playing := w.activity == Playing
	if w.solver.Stopped() != sfs.Running {
		w.activity = Idle
	} else if !playing && (w.isPreviewShown || time.Since(w.publishTime) < publishInterval) {
		return nil
	}
	if err := w.publishCurrent(); err != nil || !playing {
		return err
	}
	time.Sleep(frameTime - time.Since(start))
	return nil
}

// stepTowardTarget takes one step towards the iteration sought.
func (w *worker) stepTowardTarget() error {
	if w.stop != sfs.Running {
		w.target = min(w.target, len(w.records)-1)
	}
	if kept := w.timeline.get(w.target); kept != nil && w.followUp == nil {
		w.activity, w.isAtShown = Idle, false
		w.publish(kept.Retain())
		return nil
	}
	if w.solver.Iteration() > w.target || !w.isAtIterationBoundary {
		if err := w.restart(); err != nil {
			return err
		}
	}
	w.isAtShown = false
	var err error
	switch from := w.solver.Iteration(); {
	case from == 0 && w.solver.Next() != sfs.SolveStage:
		err = w.solver.Step(0)
	case from < w.target:
		err = w.solver.Step(min(w.timeline.findNextMissing(from, w.target)-from, w.stepsPerSlice))
	}
	if err != nil {
		return err
	}
	snapshot, err := w.solver.Snapshot()
	if err != nil {
		return err
	}
	w.timeline.add(snapshot, w.target)
	if snapshot.Iteration < w.target && snapshot.Stop == sfs.Running {
		snapshot.Release()
		if time.Since(w.publishTime) >= publishInterval {
			w.publishTime = time.Now()
			w.session.update(func(s *State) { s.Activity, s.SeekIteration = Seeking, snapshot.Iteration })
		}
		return nil
	}
	w.activity, w.isAtShown = Idle, true
	w.publish(snapshot)
	if followUp := w.followUp; followUp != nil {
		w.followUp = nil
		return w.executeStep(followUp.kind)
	}
	return nil
}

// publishCurrent publishes the solver's present state.
func (w *worker) publishCurrent() error {
	snapshot, err := w.solver.Snapshot()
	if err != nil {
		return err
	}
	w.isAtShown = true
	w.publish(snapshot)
	return nil
}

// publish takes over a reference to the snapshot.
func (w *worker) publish(snapshot *sfs.Snapshot) {
	if len(snapshot.Records) >= len(w.records) {
		w.records = snapshot.Records
	}
	w.shown, w.isShownLast = snapshot.Iteration, snapshot.Stop != sfs.Running
	if w.isShownLast {
		w.stop = snapshot.Stop
		w.previewer.recordFullSolve(snapshot)
	}
	w.isUnpublished, w.isPreviewShown, w.publishTime = false, false, time.Now()
	w.session.update(func(s *State) {
		s.Shown.Snapshot.Release()
		s.Start.Release()
		s.Shown, s.Start, s.Preview = Run{snapshot, w.records, w.stop}, w.start.Retain(), false
		s.Activity, s.TimelineBytes, s.Err = w.activity, w.timeline.bytes, nil
		s.Pending = w.activity != Idle || w.followUp != nil || len(w.session.commands) > 0
	})
}

// releaseJob releases what was kept of the job.
func (w *worker) releaseJob() {
	w.timeline.clear()
	w.start.Release()
	w.start = nil
}

func (w *worker) closeSolvers() {
	w.releaseJob()
	w.previewer.close()
	if w.solver != nil {
		w.solver.Close()
		w.solver = nil
	}
}

// filterFailure passes on a failure that was met elsewhere, unless the session has left that back end.
func (w *worker) filterFailure(err error) error {
	if w.backend == sfs.CPU() || w.job.Frame == nil {
		return nil
	}
	return err
}

// handleError moves to the CPU after a failure of the device, where that is allowed, and otherwise
// reports the error. It returns what went wrong in doing so.
func (w *worker) handleError(err error) error {
	w.closeSolvers()
	fallback, ok := sfs.FindFallback(w.backend, err)
	if !ok || !w.session.config.FallBack {
		w.activity, w.followUp = Idle, nil
		w.session.update(func(s *State) { s.Err = err })
		return nil
	}
	w.backend = fallback
	w.session.update(func(s *State) {
		s.Backend, s.FallbackCause = w.backend, err
		s.Shown.Snapshot.Release()
		s.Start.Release()
		s.Shown, s.Start = Run{}, nil
	})
	return w.startJob(w.job)
}
