package model

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/evaluation"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/session"
)

// AcceptsFiles reports whether a frame is open and every path has the extension of a raster format.
func (r *Results) AcceptsFiles(paths []string) bool {
	return r.solver.HasSnapshot() && !r.views.showsFusion && !slices.ContainsFunc(paths, func(path string) bool {
		return !slices.Contains(format.RasterExtensions(), strings.ToLower(filepath.Ext(path)))
	})
}

// AddDepthFiles adds other methods' depths of the open frame, and makes the last one the reference. A
// directory stands for what [Results.FindDepthFile] finds in it.
func (r *Results) AddDepthFiles(paths []string) {
	if len(r.list)+len(paths) > MaxResults {
		r.status.OnAlert("Too many results", fmt.Errorf("the list has %d of at most %d results, so %d cannot be added", len(r.list), MaxResults, len(paths)))
		return
	}
	r.views.OpenTab(ResultsTab)
	for i, path := range paths {
		path = cmp.Or(r.FindDepthFile(path), path)
		result := &Result{Name: r.nameFile(path), Document: r.editor.document, Iteration: finalIteration, DepthFile: path}
		r.add(result)
		r.load(result, func(err error) {
			if err != nil {
				r.Remove(result.ID)
				return
			}
			if r.suggestAlignment(result); i == len(paths)-1 {
				r.SetReference(result.ID)
			}
		})
	}
	r.loop.Notify()
}

// FindDepthFile returns the open frame's depth in a directory of one method's results, or "".
func (r *Results) FindDepthFile(directory string) string {
	return evaluation.FindResult(directory, r.editor.document.Name())
}

// suggestAlignment shows a message if a depth file's scale is far from the input's.
func (r *Results) suggestAlignment(result *Result) {
	const maxRatio = 1.25
	ratio := sampleDepths(result.unaligned).Quantile(0.5) / result.Document.Input.Report.MedianDepth
	if ratio > maxRatio || ratio > 0 && ratio < 1/maxRatio {
		r.status.ShowMessage(fmt.Sprintf("“%s” is %.2g times as far as the input. For a monocular method, click its row and choose Align.", result.Name, ratio))
	}
}

// nameFile returns an unused name for a depth file: its stem or, if that is generic, the frame's or in use,
// the name of the nearest directory that is not the frame's.
func (r *Results) nameFile(path string) string {
	name, frameName := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), r.editor.document.Name()
	if _, isGeneric := export.FindOutput(filepath.Base(path)); isGeneric || name == frameName || r.isNameUsed(name) {
		directory := filepath.Dir(path)
		if name = filepath.Base(directory); name == frameName {
			name = filepath.Base(filepath.Dir(directory))
		}
	}
	if r.isNameUsed(name) {
		return r.numberName(name, 2)
	}
	return name
}

// Reload computes a result again, on the current back end. A depth file is read again.
func (r *Results) Reload(result *Result) {
	r.setRun(result, session.Run{})
	r.load(result, func(error) {})
}

// load computes a result's snapshot in the background, and then calls onLoaded unless it was cancelled.
func (r *Results) load(result *Result, onLoaded func(error)) {
	source, backend := *result, r.solver.State.Backend
	r.tasks.Start(result.taskKind(), "Loading "+result.Name, nil, func(ctx context.Context, _ func(float64)) (func(), error) {
		run, err := source.compute(ctx, backend)
		if err != nil {
			return func() {
				onLoaded(err)
				r.status.OnAlert("“"+source.Name+"” cannot be loaded", err)
			}, nil
		}
		// A task's context is always cancelled in the end, which releases a snapshot that was not claimed.
		claim := context.AfterFunc(ctx, run.Snapshot.Release)
		return func() {
			if claim() {
				result.unaligned = source.unaligned
				r.setRun(result, run)
				onLoaded(nil)
			}
		}, nil
	})
}

// compute returns the result's run. For a depth file it also sets unaligned.
func (r *Result) compute(ctx context.Context, backend sfs.Backend) (session.Run, error) {
	if r.IsRun() {
		iteration := r.Iteration
		if iteration == finalIteration {
			iteration = r.Document.Options.Iterations
		}
		return session.RunTo(ctx, r.Document.Job(), backend, iteration)
	}
	depth, err := evaluation.LoadDepth(ctx, r.DepthFile, r.Document.Input)
	if err != nil {
		return session.Run{}, err
	}
	const aspectTolerance = 0.02
	frame := r.Document.Frame
	if math.Abs(float64(depth.Width*frame.Depth.Height)/float64(depth.Height*frame.Depth.Width)-1) > aspectTolerance {
		return session.Run{}, fmt.Errorf("%s is %dx%d, which is not the aspect ratio of the open depth, %dx%d",
			r.DepthFile, depth.Width, depth.Height, frame.Depth.Width, frame.Depth.Height)
	}
	if r.unaligned = depth; r.IsAligned() {
		if depth, err = r.Alignment.Align(depth, cmp.Or(frame.Truth, frame.Depth)); err != nil {
			return session.Run{}, err
		}
	}
	snapshot, err := sfs.NewDepthSnapshot(frame, depth, backend)
	return session.Run{Snapshot: snapshot}, err
}

// listInputFiles returns the files from which the results are computed.
func (r *Results) listInputFiles() (paths []string) {
	for _, result := range r.list {
		paths = append(paths, result.listInputFiles()...)
	}
	return paths
}

func (r *Result) listInputFiles() []string {
	if r.IsRun() {
		return r.Document.listFiles()
	}
	return append(r.Document.listFiles(), r.DepthFile)
}

// ReferenceRecords returns the reference's records, or nil unless it is a pinned run.
func (r *Results) ReferenceRecords() []sfs.Record {
	if reference := r.Reference(); reference != nil {
		return reference.Run.Records
	}
	return nil
}

// CurvePlots returns the plots of the current run, with the reference run's series dashed.
func (r *Results) CurvePlots() []chart.Plot {
	plots := chart.Curves(r.solver.State.Shown.Records)
	for _, reference := range chart.Curves(r.ReferenceRecords()) {
		if i := slices.IndexFunc(plots, func(plot chart.Plot) bool { return plot.Title == reference.Title }); i >= 0 {
			for _, series := range reference.Series {
				series.Name, series.Dashed = "pinned "+series.Name, true
				plots[i].Series = append(plots[i].Series, series)
			}
		}
	}
	return plots
}
