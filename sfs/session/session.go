package session

import (
	"slices"
	"sync"
	"time"

	"github.com/chiaro/chiaro/sfs"
)

// DefaultBudget is the memory that a timeline's snapshots may hold, in bytes.
const DefaultBudget = 512 << 20

// Config sets up a session.
type Config struct {
	Backend sfs.Backend
	// FallBack lets the session carry on with the CPU when the back end fails.
	FallBack bool
	// Budget limits the timeline's snapshots, in bytes of the back end's memory.
	Budget int64
	// PreviewTime, unless 0, is the time that a preview should take. Where a frame's solve takes over
	// twice as long, each later job is first solved at a reduced size; see [State.Preview].
	PreviewTime time.Duration
	// Changed is called, on any goroutine, whenever State has something new. It must not block.
	Changed func()
}

// Session owns a solver. Its methods are safe from any goroutine, and only Close waits.
type Session struct {
	config Config
	wakeUp chan struct{}
	done   chan struct{}

	mu       sync.Mutex
	commands []command
	state    State
}

type commandKind int

const (
	solveCommand commandKind = iota
	playCommand
	pauseCommand
	resetCommand
	seekCommand
	stepCommand
	stepStageCommand
	stepLinearCommand
	failCommand
	quitCommand
)

type command struct {
	kind      commandKind
	job       Job
	iteration int
	err       error
}

// maxQueuedSteps keeps a held key from queueing steps faster than they are taken.
const maxQueuedSteps = 16

// New starts a session that has no job yet.
func New(config Config) *Session {
	s := &Session{config: config, wakeUp: make(chan struct{}, 1), done: make(chan struct{})}
	s.state.Backend = config.Backend
	go (&worker{session: s, backend: config.Backend, timeline: timeline{budget: config.Budget}, previewer: previewer{targetTime: config.PreviewTime}}).run()
	return s
}

// Solve drops the waiting commands and solves job from the start, at full speed.
func (s *Session) Solve(job Job) { s.enqueue(command{kind: solveCommand, job: job}) }

// Play goes on from the shown iteration, or from the start where that is the last, at a pace that
// can be watched.
func (s *Session) Play() { s.enqueue(command{kind: playCommand}) }

// Pause stops after the current step.
func (s *Session) Pause() { s.enqueue(command{kind: pauseCommand}) }

// Reset goes back to before the first stage.
func (s *Session) Reset() { s.enqueue(command{kind: resetCommand}) }

// Seek shows the given iteration, or the last where the run is shorter. Other commands go on from there.
func (s *Session) Seek(iteration int) {
	s.enqueue(command{kind: seekCommand, iteration: max(iteration, 0)})
}

// Step takes one iteration.
func (s *Session) Step() { s.enqueue(command{kind: stepCommand}) }

// StepStage runs one stage of the pipeline.
func (s *Session) StepStage() { s.enqueue(command{kind: stepStageCommand}) }

// StepLinear takes one conjugate-gradient step of Gauss-Newton.
func (s *Session) StepLinear() { s.enqueue(command{kind: stepLinearCommand}) }

// Fail reports an error that the back end gave elsewhere, such as in reading a layer.
func (s *Session) Fail(err error) { s.enqueue(command{kind: failCommand, err: err}) }

// State returns the newest state, which the caller releases.
func (s *Session) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.Shown.Snapshot.Retain()
	s.state.Start.Retain()
	return s.state
}

// Close waits for the current step and frees the solver and the timeline.
func (s *Session) Close() {
	s.enqueue(command{kind: quitCommand})
	<-s.done
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.Release()
	s.state.Shown, s.state.Start = Run{}, nil
}

func (s *Session) enqueue(c command) {
	s.mu.Lock()
	switch c.kind {
	case solveCommand, quitCommand:
		s.commands = slices.DeleteFunc(s.commands, func(old command) bool { return old.kind < failCommand })
	case seekCommand, resetCommand, pauseCommand:
		s.commands = slices.DeleteFunc(s.commands, func(old command) bool { return old.kind >= seekCommand && old.kind < failCommand })
	}
	if len(s.commands) < maxQueuedSteps || c.kind < stepCommand || c.kind == quitCommand {
		s.commands = append(s.commands, c)
	}
	s.state.Pending = true
	s.mu.Unlock()
	select {
	case s.wakeUp <- struct{}{}:
	default:
	}
}

// dequeue removes the first queued command, if the worker is ready for it.
func (s *Session) dequeue(canInterrupt func(command) bool) (command, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.commands) == 0 || !canInterrupt(s.commands[0]) {
		return command{}, false
	}
	c := s.commands[0]
	s.commands = slices.Delete(s.commands, 0, 1)
	return c, true
}

// waitForNewJob waits for a command until the timeout, and reports whether the next one replaces the job.
func (s *Session) waitForNewJob(timeout time.Duration) bool {
	for deadline := time.After(timeout); ; {
		s.mu.Lock()
		hasCommand := len(s.commands) > 0
		isNewJob := hasCommand && (s.commands[0].kind == solveCommand || s.commands[0].kind == quitCommand)
		s.mu.Unlock()
		if hasCommand {
			return isNewJob
		}
		select {
		case <-s.wakeUp:
		case <-deadline:
			return false
		}
	}
}

// markIdle notes that the worker has nothing to do.
func (s *Session) markIdle() {
	s.mu.Lock()
	known := s.state.Activity == Idle && !s.state.Pending
	s.mu.Unlock()
	if !known {
		s.update(func(state *State) { state.Activity, state.Pending = Idle, len(s.commands) > 0 })
	}
}

func (s *Session) update(change func(*State)) {
	s.mu.Lock()
	change(&s.state)
	s.mu.Unlock()
	s.config.Changed()
}
