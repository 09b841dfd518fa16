package model

import (
	"context"
	"fmt"
	"slices"

	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
)

// SavedPane is what the main pane of a saved state shows.
type SavedPane struct {
	// Input has the selection applied. Its dependencies include every file that the pane is computed from.
	Input   *input.Loaded
	Options sfs.Options
	View    view.View

	source, baseline *Result // baseline is nil unless the pane shows a difference of two results
}

// LoadMainPane reads a saved state and loads the inputs of its main pane.
func LoadMainPane(ctx context.Context, path string) (SavedPane, error) {
	state, err := readState(path)
	if err != nil {
		return SavedPane{}, err
	}
	settings, inputs := state.Views.Panes[MainPane], inputCache{}
	pane := SavedPane{View: settings.View}
	pane.source, err = inputs.loadResult(ctx, state.findResult(settings.Source))
	if err == nil && settings.Baseline != "" {
		pane.baseline, err = inputs.loadResult(ctx, state.findResult(settings.Baseline))
	}
	if err != nil {
		return SavedPane{}, fmt.Errorf("%s: %w", path, err)
	}
	pane.Input, pane.Options = pane.source.Document.maskedInput(), pane.source.Document.Options
	if pane.Input.Dependencies = pane.source.listInputFiles(); pane.baseline != nil {
		pane.Input.Dependencies = append(pane.Input.Dependencies, pane.baseline.listInputFiles()...)
	}
	return pane, nil
}

// findResult returns the result that a pane's source refers to, or else the current run.
func (s savedState) findResult(source Source) savedResult {
	if index := slices.IndexFunc(s.Results, func(result savedResult) bool { return result.ID == source }); index >= 0 {
		return s.Results[index]
	}
	if source == FirstIteration {
		s.Run.Iteration = new(0)
	}
	return savedResult{Name: currentRowName, savedRun: s.Run}
}

// IsRun reports whether the pane shows a run, which has iterations, and not a depth file or a difference.
func (p SavedPane) IsRun() bool { return p.source.IsRun() && p.baseline == nil }

// ComputeSnapshot returns the snapshot that the pane draws, which the caller releases.
func (p SavedPane) ComputeSnapshot(ctx context.Context, backend sfs.Backend) (*sfs.Snapshot, error) {
	source, err := p.source.compute(ctx, backend)
	if err != nil || p.baseline == nil {
		return source.Snapshot, err
	}
	defer source.Snapshot.Release()
	baseline, err := p.baseline.compute(ctx, backend)
	if err != nil {
		return nil, err
	}
	defer baseline.Snapshot.Release()
	return subtractSnapshots(source.Snapshot, baseline.Snapshot, backend)
}
