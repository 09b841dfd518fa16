package model

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"weak"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/metrics"
	"github.com/chiaro/chiaro/sfs/session"
)

// MaxResults limits the list of results, each of which holds a snapshot in the back end's memory.
const MaxResults = 16

// Result is a named depth to compare with: a pinned run, or another method's depth file.
type Result struct {
	ID   Source
	Name string
	// Document reproduces a pinned run, up to Iteration. For a depth file it gives the frame.
	Document Document
	// Iteration is the pinned iteration, or finalIteration.
	Iteration int
	// DepthFile is an absolute path, and empty for a pinned run.
	DepthFile string
	// Alignment is fitted from a depth file to the truth or, without one, to the input.
	Alignment metrics.Alignment
	// Run has a nil Snapshot while the result is being computed.
	Run session.Run

	// unaligned is the depth file's content. Scoring fits the alignment anew, over the common pixels.
	unaligned *sfs.Map
	// hasSameImage caches showsSameView for comparedInput.
	comparedInput weak.Pointer[input.Loaded]
	hasSameImage  bool
}

// IsRun reports whether the result is a pinned run.
func (r *Result) IsRun() bool { return r.DepthFile == "" }

func (r *Result) taskKind() TaskKind { return "load " + TaskKind(r.ID) }

// IsAligned reports whether the result has an alignment.
func (r *Result) IsAligned() bool { return r.Alignment != "" && r.Alignment != metrics.NoAlignment }

// finalIteration stands for the end of a run.
const finalIteration = -1

func iterationOf(snapshot *sfs.Snapshot) int {
	if snapshot == nil || snapshot.Stop != sfs.Running {
		return finalIteration
	}
	return snapshot.Iteration
}

// Results is the list of named results. It outlives the input.
type Results struct {
	services
	views     *Views
	list      []*Result
	reference Source // the result that "before" shows, or CurrentIteration for none
	revision  int    // incremented by every change
}

// All returns the results in the order in which they were added. The caller does not modify them.
func (r *Results) All() []*Result { return r.list }

// Find returns the result with the given ID, or nil.
func (r *Results) Find(id Source) *Result {
	if index := slices.IndexFunc(r.list, func(result *Result) bool { return result.ID == id }); index >= 0 {
		return r.list[index]
	}
	return nil
}

// Reference returns the result that "before" shows, or nil if there is none or it is not computed yet.
func (r *Results) Reference() *Result {
	if result := r.Find(r.reference); result != nil && result.Run.Snapshot != nil {
		return result
	}
	return nil
}

// SetReference makes "before" show a result, or the input for [CurrentIteration].
func (r *Results) SetReference(id Source) {
	r.reference = id
	r.revision++
	if r.views.Panes[BeforePane].Follows = true; r.views.Layout == OnePane {
		r.views.Layout = WipePanes
	}
}

// IsComparable reports whether a result is computed and shows the same view as the open input.
func (r *Results) IsComparable(result *Result) bool {
	return result.Run.Snapshot != nil && r.editor.IsOpen() && result.showsSameView(r.editor.document.Input)
}

// showsSameView reports whether an input has the result's image, by its path or by its values. The
// depths may differ.
func (r *Result) showsSameView(other *input.Loaded) bool {
	if own := r.Document.Input; r.comparedInput != weak.Make(other) {
		a, b := own.Frame.Image, other.Frame.Image
		isEqual := func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) }
		r.comparedInput = weak.Make(other)
		r.hasSameImage = a == b || own.Report.Image.Format != "" && own.Spec.Image != "" && own.Spec.Image == other.Spec.Image ||
			a.SameSize(b) && slices.EqualFunc(a.Values, b.Values, isEqual)
	}
	return r.hasSameImage
}

// CanAdd reports whether the list has fewer than [MaxResults] entries.
func (r *Results) CanAdd() bool { return len(r.list) < MaxResults }

// Pin adds the current run to the list once the solver is idle, and makes it the reference.
func (r *Results) Pin() {
	r.solver.PausePlayback()
	r.solver.WhenIdle(func() {
		run := r.solver.State.Shown
		if run.Snapshot == nil || r.solver.State.Err != nil || !r.CanAdd() {
			return
		}
		run.Snapshot.Retain()
		result := &Result{Name: r.numberName("Run", 1), Document: r.editor.document, Iteration: iterationOf(run.Snapshot), Run: run}
		r.add(result)
		r.SetReference(result.ID)
		r.status.ShowMessage("Pinned as “" + result.Name + "”. Change any setting to compare with it.")
	})
}

// add appends a result, and gives it an ID unless it has one.
func (r *Results) add(result *Result) {
	for number := 1; result.ID == CurrentIteration; number++ {
		if id := Source("result-" + strconv.Itoa(number)); r.Find(id) == nil {
			result.ID = id
		}
	}
	r.list = append(r.list, result)
	r.revision++
}

func (r *Results) isNameUsed(name string) bool {
	return name == inputRowName || name == currentRowName || slices.ContainsFunc(r.list, func(result *Result) bool { return result.Name == name })
}

// numberName returns the first unused name that consists of prefix and a number from firstNumber on.
func (r *Results) numberName(prefix string, firstNumber int) string {
	for number := firstNumber; ; number++ {
		if name := prefix + " " + strconv.Itoa(number); !r.isNameUsed(name) {
			return name
		}
	}
}

// Rename changes a result's name, which must be unique and not empty.
func (r *Results) Rename(id Source, name string) error {
	result, name := r.Find(id), strings.TrimSpace(name)
	switch {
	case result == nil || result.Name == name:
		return nil
	case name == "":
		return fmt.Errorf("the name of the result %q must not be empty", result.Name)
	case r.isNameUsed(name):
		return fmt.Errorf("there is already a result named %q", name)
	}
	result.Name = name
	r.revision++
	return nil
}

// SetAlignment changes how a depth file is aligned.
func (r *Results) SetAlignment(result *Result, alignment metrics.Alignment) {
	result.Alignment = alignment
	r.revision++
	r.load(result, func(error) {})
}

// Remove deletes a result from the list.
func (r *Results) Remove(id Source) {
	result := r.Find(id)
	if result == nil {
		return
	}
	r.tasks.cancel(result.taskKind())
	result.Run.Snapshot.Release()
	r.list = slices.DeleteFunc(slices.Clone(r.list), func(other *Result) bool { return other == result })
	if r.reference == id {
		r.reference = CurrentIteration
	}
	r.views.removeSource(id)
	r.revision++
}

// CanRestore reports whether [Results.Restore] would change the document.
func (r *Results) CanRestore(result *Result) bool {
	return result.IsRun() && result.Document != r.editor.document
}

// Restore returns to a pinned run's input and settings, as an undoable change.
func (r *Results) Restore(result *Result) {
	r.views.needsCameraReset = !r.IsComparable(result)
	r.editor.Edit(NoMerge, result.Document)
}

// handleNewInput keeps the results, but stops using the reference if it shows another view.
func (r *Results) handleNewInput(loaded *input.Loaded) {
	if reference := r.Find(r.reference); reference != nil && !reference.showsSameView(loaded) {
		r.reference = CurrentIteration
		r.status.ShowMessage("“" + reference.Name + "” is of another image. It stays in the Results tab.")
	}
	r.revision++
}

// replaceAll replaces the list with results that have no snapshots yet, and starts computing those.
func (r *Results) replaceAll(results []*Result, reference Source) {
	for _, result := range r.list {
		r.Remove(result.ID)
	}
	for _, result := range results {
		r.add(result)
	}
	r.reference = reference
	r.reloadAll()
}

// reloadAll computes every result again, on the current back end.
func (r *Results) reloadAll() {
	for _, result := range r.list {
		r.Reload(result)
	}
}

func (r *Results) setRun(result *Result, run session.Run) {
	result.Run.Snapshot.Release()
	result.Run = run
	r.revision++
}

func (r *Results) releaseAll() {
	for _, result := range r.list {
		r.setRun(result, session.Run{})
	}
}
