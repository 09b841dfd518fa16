package model

import (
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/session"
)

// Config sets up a [Model].
type Config struct {
	Backend sfs.Backend
	// FallBack lets the solver continue on the CPU when Backend fails.
	FallBack bool
	// Directory holds the preferences, the recovery files and the masks that commands refer to.
	Directory string
	// Dispatch queues a function for the main goroutine. It is called from any goroutine.
	Dispatch func(func())
}

// services is the set of parts that all other parts use.
type services struct {
	loop   *Loop
	status *Status
	solver *Solver
	tasks  *Tasks
	editor *Editor
}

// Model is the state of one window.
type Model struct {
	Loop     *Loop
	Status   *Status
	Solver   *Solver
	Tasks    *Tasks
	Editor   *Editor
	Results  *Results
	Scores   *Scores
	Views    *Views
	Probe    *Probe
	Mask     *Mask
	Sweep    *Sweep
	Sequence *Sequence
	Fusion   *Fusion
	Terms    *Terms
	Store    *Store
	Opener   *Opener
	Exporter *Exporter
}

// New returns a model with no input. The caller closes it.
func New(config Config) *Model {
	m := &Model{Loop: newLoop(config.Dispatch)}
	m.Status = &Status{loop: m.Loop, OnMessage: func() {}, OnAlert: func(string, error) {}}
	m.Solver = newSolver(m.Loop, m.Status, config)
	m.Tasks = &Tasks{loop: m.Loop, status: m.Status, solver: m.Solver}
	m.Editor = &Editor{loop: m.Loop, solver: m.Solver, document: Document{Options: sfs.DefaultOptions()}}
	s := services{m.Loop, m.Status, m.Solver, m.Tasks, m.Editor}

	m.Results = &Results{services: s}
	m.Views = &Views{services: s, results: m.Results, ViewSettings: DefaultViewSettings(), Tab: CurvesTab, OnToolChange: func() {}}
	m.Results.views = m.Views
	m.Scores = &Scores{services: s, results: m.Results, views: m.Views}
	m.Probe = &Probe{services: s, views: m.Views, results: m.Results, Pinned: NoPixel, Line: noLine()}
	m.Mask = &Mask{services: s, views: m.Views, BrushRadius: defaultBrushRadius}
	m.Sweep = newSweep(s, m.Views)
	m.Sequence = &Sequence{services: s, views: m.Views}
	m.Fusion = &Fusion{services: s, views: m.Views, sequence: m.Sequence}
	m.Sequence.fusion = m.Fusion
	m.Terms = &Terms{services: s}
	m.Store = openStore(m.Loop, config.Directory, m.captureState)
	m.Opener = &Opener{
		services: s, results: m.Results, views: m.Views, probe: m.Probe, sweep: m.Sweep, sequence: m.Sequence, store: m.Store, terms: m.Terms,
		OnInputError: func(_ OpenRequest, err error) { m.Status.ShowError(err) },
	}
	m.Exporter = newExporter(s, m.Results, m.Store)
	m.Fusion.exporter = m.Exporter

	m.Solver.onStateChange = m.handleSolverState
	m.Editor.onApply = m.Sequence.syncWithDocument
	return m
}

// handleSolverState reacts to what is new in the solver's state since previous.
func (m *Model) handleSolverState(previous session.State) {
	switch current := m.Solver.State; {
	case current.FallbackCause != nil && previous.FallbackCause == nil:
		m.Status.Banner = Banner{Text: "The GPU failed, so the CPU continues with the same settings: " + FormatError(current.FallbackCause)}
		m.Results.reloadAll()
	case current.Err != nil && current.Err != previous.Err:
		m.Status.Banner = Banner{Text: "Not solved: " + FormatError(current.Err)}
		if m.Editor.CanUndo() {
			m.Status.Banner.ActionLabel, m.Status.Banner.Action = "Undo", m.Editor.Undo
		}
	case current.Err == nil && previous.Err != nil:
		m.Status.Banner = Banner{}
	}
	m.Views.resetCameraIfNeeded()
}

// Update starts the background work that depends on the current state: differences, scores, the
// probe's plots and the autosave. It is idempotent, and is called after every change.
func (m *Model) Update() {
	m.Views.updateDifferences()
	m.Scores.update()
	m.Terms.update()
	m.Probe.updatePlots()
	m.Store.scheduleAutosave()
}

// IsBusy reports whether any background work is running or queued.
func (m *Model) IsBusy() bool {
	return m.Solver.isBusy() || m.Loop.runningWorkers > 0 || m.Tasks.IsAnyRunning() || m.Views.Interacting || m.Sequence.IsPlaying()
}

// Close cancels all background work, waits for it and releases the snapshots. It is idempotent.
func (m *Model) Close() {
	if m.Loop.IsStopped() {
		return
	}
	m.Sequence.close()
	m.Loop.stop()
	m.Results.releaseAll()
	m.Views.retainDifferences(nil)
	m.Solver.close()
	m.Store.close()
}
