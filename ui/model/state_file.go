package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/metrics"
)

// StateExtension is the file name extension of a saved state.
const StateExtension = ".chiaro"

// IsStateFile reports whether a path has [StateExtension].
func IsStateFile(path string) bool { return strings.EqualFold(filepath.Ext(path), StateExtension) }

// stateVersion is incremented when a key of a saved state is removed or changes its meaning.
// Version 2 replaced "pinned" by "results", and made paths relative.
const stateVersion = 2

// savedState is the content of a .chiaro file. It holds no depth, since solving is deterministic.
type savedState struct {
	Version   int            `json:"version"`
	Run       savedRun       `json:"run"`
	Results   []savedResult  `json:"results,omitempty"`
	Reference Source         `json:"reference,omitempty"`
	Views     ViewSettings   `json:"viewing"`
	Tab       Tab            `json:"tab"`
	Probe     image.Point    `json:"probe"`
	Line      [2]image.Point `json:"line"`

	// Pinned is the only result of version 1. Reading moves it to Results.
	Pinned *savedRun `json:"pinned,omitempty"`
}

type savedRun struct {
	// Input has paths relative to the state file. AbsoluteInput serves if that file alone was moved.
	// Reading resolves both into Input.
	Input         input.Spec  `json:"input"`
	AbsoluteInput input.Spec  `json:"absolute-input,omitzero"`
	Settings      sfs.Options `json:"settings"`
	// Mask is the document's selection as a PNG.
	Mask []byte `json:"mask,omitempty"`
	// Iteration is absent at the end of the run.
	Iteration *int `json:"iteration,omitempty"`
}

type savedResult struct {
	ID   Source `json:"id"`
	Name string `json:"name"`
	savedRun
	// DepthFile and AbsoluteDepthFile are set for another method's depth of the run's frame.
	DepthFile         string            `json:"depth-file,omitempty"`
	AbsoluteDepthFile string            `json:"absolute-depth-file,omitempty"`
	Alignment         metrics.Alignment `json:"alignment,omitempty"`
}

// stateKey is the comparable part of a [capturedState].
type stateKey struct {
	document        Document
	iteration       int
	resultsRevision int
	views           ViewSettings
	tab             Tab
	probe           image.Point
	line            [2]image.Point
}

// capturedState is an immutable copy of all that is saved. It is cheap to take.
type capturedState struct {
	stateKey
	results   []Result
	reference Source
}

func (m *Model) captureState() capturedState {
	state := capturedState{reference: m.Results.reference, stateKey: stateKey{
		document: m.Editor.document, iteration: iterationOf(m.Solver.Snapshot()), resultsRevision: m.Results.revision,
		views: m.Views.ViewSettings, tab: m.Views.Tab, probe: m.Probe.Pinned, line: m.Probe.Line,
	}}
	if m.Solver.IsRunning() {
		state.iteration = finalIteration
	}
	for _, result := range m.Results.list {
		state.results = append(state.results, *result)
	}
	return state
}

func newSavedRun(document Document, iteration int, statePath string) (run savedRun, err error) {
	run = savedRun{Input: export.MakeRelative(document.Input.Spec, statePath), AbsoluteInput: document.Input.Spec, Settings: document.Options}
	if iteration != finalIteration {
		run.Iteration = &iteration
	}
	run.Mask, err = encodeMask(document.Selection)
	return run, err
}

// toFile returns the state as a .chiaro file.
func (c capturedState) toFile(path string) export.File {
	return export.File{Path: path, Write: func(w io.Writer) error { return c.encode(w, path) }}
}

func (c capturedState) encode(w io.Writer, path string) (err error) {
	state := savedState{Version: stateVersion, Reference: c.reference, Views: c.views, Tab: c.tab, Probe: c.probe, Line: c.line}
	if state.Run, err = newSavedRun(c.document, c.iteration, path); err != nil {
		return err
	}
	for _, result := range c.results {
		run, err := newSavedRun(result.Document, result.Iteration, path)
		if err != nil {
			return err
		}
		state.Results = append(state.Results, savedResult{
			ID: result.ID, Name: result.Name, savedRun: run, Alignment: result.Alignment,
			DepthFile: export.MakeRelative(input.Spec{Depth: result.DepthFile}, path).Depth, AbsoluteDepthFile: result.DepthFile,
		})
	}
	return format.WriteJSON(w, state)
}

// readState reads and validates a .chiaro file of any version, and migrates it to the current one.
func readState(path string) (savedState, error) {
	state := savedState{Views: DefaultViewSettings(), Probe: NoPixel, Line: noLine()}
	state.Run.Settings = sfs.DefaultOptions()
	err := format.ReadJSON(path, &state)
	if err := cmp.Or(format.CheckVersion(path, state.Version, stateVersion), err); err != nil {
		return state, err
	}
	if state.Version < 1 {
		return state, fmt.Errorf(`%s has no "version", so it is not a saved state of Chiaro`, path)
	}
	if state.Pinned != nil {
		const id = "pinned" // the source by which panes of version 1 refer to it
		state.Results = append(state.Results, savedResult{ID: id, Name: "Pinned", savedRun: *state.Pinned})
		state.Reference, state.Pinned = id, nil
	}
	state.Run.Input = export.MakeAbsolute(state.Run.Input, state.Run.AbsoluteInput, path)
	for i := range state.Results {
		result := &state.Results[i]
		result.Input = export.MakeAbsolute(result.Input, result.AbsoluteInput, path)
		result.DepthFile = export.MakeAbsolute(input.Spec{Depth: result.DepthFile}, input.Spec{Depth: result.AbsoluteDepthFile}, path).Depth
	}
	if err := state.validate(); err != nil {
		return state, fmt.Errorf("%s: %w", path, err)
	}
	return state, nil
}

func (s savedState) validate() error {
	if len(s.Results) > MaxResults {
		return fmt.Errorf("there are %d results, and the limit is %d", len(s.Results), MaxResults)
	}
	errs, usedIDs := []error{s.Views.validate(), s.Run.Settings.Validate()}, []Source{CurrentIteration, FirstIteration}
	for _, result := range s.Results {
		if slices.Contains(usedIDs, result.ID) {
			return fmt.Errorf("the result %q has the id %q, which is reserved or not unique", result.Name, result.ID)
		}
		usedIDs, errs = append(usedIDs, result.ID), append(errs, result.Settings.Validate(), result.Alignment.Validate())
	}
	return errors.Join(errs...)
}

// inputCache loads each distinct input once.
type inputCache map[input.Spec]*input.Loaded

func (c inputCache) loadDocument(ctx context.Context, run savedRun) (document Document, err error) {
	loaded := c[run.Input]
	if loaded == nil {
		if loaded, err = input.Load(ctx, run.Input); err != nil {
			return document, err
		}
		c[run.Input] = loaded
	}
	var selection *sfs.Map
	if run.Mask != nil {
		if selection, err = decodeMask(run.Mask, loaded.Frame.Depth); err != nil {
			return document, fmt.Errorf("the saved mask is invalid: %w", err)
		}
	}
	return Document{Options: run.Settings}.WithInput(loaded, selection), nil
}

func (c inputCache) loadResult(ctx context.Context, saved savedResult) (*Result, error) {
	document, err := c.loadDocument(ctx, saved.savedRun)
	if err != nil {
		return nil, fmt.Errorf("the result %q: %w", saved.Name, err)
	}
	result := &Result{ID: saved.ID, Name: saved.Name, Document: document, Iteration: finalIteration, DepthFile: saved.DepthFile, Alignment: saved.Alignment}
	if saved.Iteration != nil {
		result.Iteration = max(*saved.Iteration, 0)
	}
	return result, nil
}
