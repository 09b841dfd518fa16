//go:build cgo

package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/ui/cli"
)

// solver is a frame being refined. The Python object serialises the calls.
type solver struct {
	loaded  *input.Loaded
	options sfs.Options
	choice  gpu.Choice
	current *sfs.Solver // nil before the first step, and after the back end has failed
	// targetIteration is the sum of the requested steps.
	targetIteration int
}

// openSolver loads the frame that args name, reading the keys of arrays from memory.
func openSolver(args []string, arrays map[string]*io.SectionReader) (*solver, error) {
	spec, options, backendName, err := cli.ParseJobArgs(args)
	if err != nil {
		return nil, err
	}
	s := &solver{options: options}
	if s.choice, err = gpu.Choose(backendName); err != nil {
		return nil, err
	}
	s.loaded, err = input.LoadArrays(context.Background(), spec, arrays)
	return s, err
}

// step takes up to stepCount steps, and reports whether the run can go on. If the GPU fails and the
// back end is auto, the CPU repeats the run up to the same iteration.
func (s *solver) step(stepCount int) (running bool, err error) {
	s.targetIteration = min(s.targetIteration+stepCount, s.options.Iterations)
	for {
		if s.current == nil {
			s.current, err = sfs.NewSolver(s.loaded.Frame, s.options, s.choice.Backend)
		}
		if err == nil {
			err = s.current.Step(s.targetIteration - s.current.Iteration())
		}
		if err == nil {
			return s.current.Stopped() == sfs.Running, nil
		}
		if s.close(); !s.choice.FallBack(err) {
			return false, err
		}
	}
}

func (s *solver) takeSnapshot() (*result, error) {
	if _, err := s.step(0); err != nil {
		return nil, err
	}
	snapshot, err := s.current.Snapshot()
	return &result{export.Result{Snapshot: snapshot, Input: s.loaded, Options: export.DefaultOptions()}}, err
}

func (s *solver) close() {
	if s.current != nil {
		s.current.Close()
		s.current = nil
	}
}

// result is a snapshot with its input.
type result struct{ export.Result }

type description struct {
	Record     export.RunRecord `json:"record"`
	LayerNames []string         `json:"layer_names"`
}

func (r *result) describe() description { return description{r.RunRecord(), r.listLayerNames()} }

func (r *result) listLayerNames() (names []string) {
	for _, layer := range r.Snapshot.Options.Layers() {
		if r.Snapshot.Has(layer) {
			names = append(names, layer.Name)
		}
	}
	return names
}

func (r *result) findLayer(name string) (*sfs.Layer, error) {
	if layer := sfs.FindLayer(name); layer != nil && r.Snapshot.Has(layer) {
		return layer, nil
	}
	return nil, fmt.Errorf("this result has no layer %q; choose from %s", name, strings.Join(r.listLayerNames(), ", "))
}

func (r *result) close() { r.Snapshot.Release() }
