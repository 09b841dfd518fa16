package model

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/sequence"
)

// Opener loads frames, sequences, run records and saved states in the background. Of several
// concurrent requests, the newest wins.
type Opener struct {
	// OnInputError lets the user correct a request that failed, and submit it again with [Opener.Load].
	OnInputError func(OpenRequest, error)

	services
	results  *Results
	views    *Views
	probe    *Probe
	sweep    *Sweep
	sequence *Sequence
	store    *Store
	terms    *Terms
}

// OpenRequest is an input to load.
type OpenRequest struct {
	Spec input.Spec
	// SearchPaths holds the files and directories from which to fill the spec's empty fields.
	SearchPaths []string
	// OnLoaded puts the input into the document. If it is nil, the input starts a new document.
	OnLoaded func(*input.Loaded)

	// imagelessSpec is the open input if that has no image. SearchPaths complete it if they have no depth.
	imagelessSpec input.Spec
}

// OpenPaths opens a saved state, a run record, a terms file, a sequence, or the directory or files of a frame.
func (o *Opener) OpenPaths(paths ...string) {
	request := OpenRequest{SearchPaths: paths}
	if loaded := o.editor.document.Input; loaded != nil && loaded.Report.Image.Format == "" && !loaded.Spec.IsSample() && loaded.Spec.Opt == "" {
		request.imagelessSpec = loaded.Spec
		request.imagelessSpec.Image = ""
	}
	openFrame := func() { o.Load(request) }
	switch first := paths[0]; {
	case len(paths) > 1:
		openFrame()
	case filepath.Ext(first) == TermsExtension && o.terms.HasUnsavedText():
		o.status.ShowError(errors.New("the terms editor has unsaved text: save or revert it first"))
	case filepath.Ext(first) == TermsExtension:
		o.views.OpenTab(TermsTab)
		o.terms.Open(first)
	case IsStateFile(first):
		o.OpenState(first)
	case filepath.Base(first) == export.RunFile:
		o.openRunRecord(first)
	default:
		o.openSequence(input.Spec{Folder: first}, openFrame)
	}
}

// OpenSpec opens a frame, or the sequence that the spec's directory holds.
func (o *Opener) OpenSpec(spec input.Spec) {
	switch openFrame := func() { o.Load(OpenRequest{Spec: spec}) }; {
	case spec.Folder == "":
		openFrame()
	case spec == input.Spec{Folder: spec.Folder}:
		o.OpenPaths(spec.Folder)
	default:
		o.openSequence(spec, openFrame)
	}
}

// Reload reads the input again, and keeps the view and the selection.
func (o *Opener) Reload() { o.Load(o.NewUpdateRequest()) }

// NewUpdateRequest returns a request for the open input. If its depth file stays the same, loading it
// is an undoable change of the document. Otherwise it starts a new document.
func (o *Opener) NewUpdateRequest() OpenRequest {
	if !o.editor.IsOpen() {
		return OpenRequest{}
	}
	spec := o.editor.document.Input.Spec
	return OpenRequest{Spec: spec, OnLoaded: func(loaded *input.Loaded) {
		if loaded.Spec.Depth == spec.Depth && loaded.Spec.Opt == spec.Opt && loaded.Frame.Depth.SameSize(o.editor.document.Frame.Depth) {
			o.updateInput(loaded)
		} else {
			o.replaceInput(loaded, loaded.Spec)
		}
	}}
}

// Load loads a frame. A failure that the user can correct goes to [Opener.OnInputError].
func (o *Opener) Load(request OpenRequest) {
	o.tasks.Start(openTask, "Opening", nil, func(ctx context.Context, _ func(float64)) (func(), error) {
		var loaded *input.Loaded
		var err error
		if request.SearchPaths != nil {
			request.Spec, err = request.Spec.Complete(request.SearchPaths...)
		}
		if err != nil && request.Spec.Depth == "" && request.imagelessSpec.Depth != "" {
			if completed, completeErr := request.imagelessSpec.Complete(request.SearchPaths...); completeErr == nil && completed.Image != "" {
				request.Spec, err = completed, nil
			}
		}
		if err == nil {
			request.SearchPaths = nil
			loaded, err = input.Load(ctx, request.Spec)
		}
		_, isAmbiguous := errors.AsType[*input.AmbiguousError](err)
		switch {
		case err == nil && request.OnLoaded != nil:
			return func() { request.OnLoaded(loaded) }, nil
		case err == nil:
			return func() { o.replaceInput(loaded, loaded.Spec) }, nil
		case request.Spec == input.Spec{} && !isAmbiguous:
			return nil, err
		}
		return func() { o.OnInputError(request, err) }, nil
	})
}

func (o *Opener) openRunRecord(path string) {
	o.tasks.Start(openTask, "Opening", nil, func(context.Context, func(float64)) (func(), error) {
		run, err := export.ReadRunRecord(path)
		return func() {
			o.Load(OpenRequest{Spec: run.Input, OnLoaded: func(loaded *input.Loaded) {
				o.OpenDocument(Document{Options: run.Settings}.WithInput(loaded, nil))
			}})
		}, err
	})
}

// openSequence opens the spec's directory as a sequence, or calls openFrame if it holds a single
// frame. The spec's other fields apply to all frames.
func (o *Opener) openSequence(spec input.Spec, openFrame func()) {
	o.tasks.Start(openTask, "Opening", nil, func(ctx context.Context, _ func(float64)) (func(), error) {
		frames, err := sequence.Open(spec)
		if _, isNotDirectory := errors.AsType[syscall.Errno](err); isNotDirectory || errors.Is(err, sequence.ErrNoFrames) || err == nil && frames.Len() < 2 {
			return openFrame, nil
		}
		if _, frameErr := input.Recognise(spec.Folder); frameErr == nil {
			return openFrame, nil
		} else if err != nil {
			return nil, err
		}
		const maxAttempts = 10
		state := &sequenceState{frames: frames, loadErrors: map[int]error{}}
		for ; state.index < min(frames.Len(), maxAttempts); state.index++ {
			first, err := frames.Load(ctx, state.index)
			if err == nil {
				return func() {
					o.replaceInput(first.Loaded, frames.SourceSpec())
					o.sequence.begin(state, first)
				}, nil
			}
			state.loadErrors[state.index] = err
		}
		return nil, state.loadErrors[0]
	})
}

// replaceInput starts a new document with the current options. recent is its entry in the recent inputs.
func (o *Opener) replaceInput(loaded *input.Loaded, recent input.Spec) {
	document := o.editor.document.WithInput(loaded, nil)
	if options := &document.Options; o.editor.IsOpen() {
		options.MinDepth, options.MaxDepth, options.Light = 0, 0, nil // specific to the previous frame
	}
	o.resetFor(document, recent)
	o.editor.apply(document)
}

// OpenDocument starts a new document, with an empty undo history.
func (o *Opener) OpenDocument(document Document) {
	o.resetFor(document, document.Input.Spec)
	o.editor.apply(document)
}

// resetFor discards the state that belongs to the previous input. The results stay.
func (o *Opener) resetFor(document Document, recent input.Spec) {
	o.views.SetTool(OrbitTool)
	o.sequence.close()
	o.store.addRecent(recent)
	o.results.handleNewInput(document.Input)
	o.editor.history = undoStack[Document]{}
	o.probe.Clear()
	o.sweep.clear()
	o.views.needsCameraReset = true
	for i := range o.views.Panes {
		pane := &o.views.Panes[i]
		if pane.View.Range = (chart.Range{}); document.Frame.Truth == nil && pane.Layer().NeedsTruth {
			pane.SetLayer(sfs.DepthLayer)
		}
	}
}

// updateInput replaces the input with another reading of the same depth file, as an undoable change.
func (o *Opener) updateInput(loaded *input.Loaded) {
	document := o.editor.document
	// A change of unit or camera moves the surface out of the current view.
	ratio := loaded.Report.MedianDepth / document.Input.Report.MedianDepth
	o.views.needsCameraReset = !(ratio > 0.5 && ratio < 2)
	if !o.sequence.IsOpen() {
		o.store.addRecent(loaded.Spec)
	}
	o.editor.Edit(NoMerge, document.WithInput(loaded, document.Selection))
}

// OpenState opens a saved state.
func (o *Opener) OpenState(path string) {
	o.restoreState(func() (savedState, error) { return readState(path) })
}

// OfferRecovery shows a banner if a crashed process has left its state.
func (o *Opener) OfferRecovery() {
	if state, found := o.store.takeOrphanedState(); found {
		o.status.Banner = Banner{
			Text:        "Chiaro did not close properly. The last settings, mask and view of “" + InputName(state.Run.Input) + "” were kept.",
			ActionLabel: "Restore",
			Action:      func() { o.restoreState(func() (savedState, error) { return state, nil }) },
		}
	}
}

func (o *Opener) restoreState(read func() (savedState, error)) {
	o.tasks.Start(openTask, "Opening", nil, func(ctx context.Context, _ func(float64)) (func(), error) {
		state, err := read()
		if err != nil {
			return nil, err
		}
		inputs := inputCache{}
		document, err := inputs.loadDocument(ctx, state.Run)
		if err != nil {
			return nil, err
		}
		results := make([]*Result, len(state.Results))
		for i, saved := range state.Results {
			if results[i], err = inputs.loadResult(ctx, saved); err != nil {
				return nil, err
			}
		}
		return func() { o.applyState(state, document, results) }, nil
	})
}

func (o *Opener) applyState(state savedState, document Document, results []*Result) {
	o.results.replaceAll(results, CurrentIteration)
	o.resetFor(document, document.Input.Spec)
	o.results.reference = state.Reference
	o.views.ViewSettings, o.views.needsCameraReset = state.Views, state.Views.Panes[MainPane].View.Orbit.IsZero()
	o.probe.Pinned, o.probe.Line = state.Probe, state.Line
	if slices.Contains([]Tab{HistoryTab, ProfileTab, ResultsTab, TermsTab}, state.Tab) {
		o.views.Tab = state.Tab
	}
	if o.editor.apply(document); state.Run.Iteration != nil {
		o.solver.session.Seek(*state.Run.Iteration)
	}
}
