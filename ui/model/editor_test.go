package model

import (
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/internal/uitest"
)

func TestUndoStackMergesByKey(t *testing.T) {
	var stack undoStack[int]
	for previous, key := range []string{"drag", "drag", NoMerge, NoMerge, "drag"} {
		stack.push(previous, key)
	}
	stack.endMerge()
	stack.push(5, "drag")
	var visited []int
	for value, ok := stack.undo(6); ok; value, ok = stack.undo(value) {
		visited = append(visited, value)
	}
	if next, _ := stack.redo(0); !slices.Equal(visited, []int{5, 4, 3, 2, 0}) || next != 2 {
		t.Errorf("undo visited %v and redo gave %d, expected [5 4 3 2 0] and 2", visited, next)
	}
	for value := range 2 * maxUndoSteps {
		stack.push(value, NoMerge)
	}
	if len(stack.past) != maxUndoSteps || len(stack.future) != 0 {
		t.Errorf("the stack has %d undo and %d redo steps", len(stack.past), len(stack.future))
	}
}

func TestUndoAndRedoSolveAgain(t *testing.T) {
	m := newSolvedModel(t)
	for _, weight := range []float64{2, 3, 4} {
		m.Editor.EditOptions("slider", uitest.WithWeight("shading", weight))
	}
	m.expectSolution(uitest.WithWeight("shading", 4))
	m.Editor.Undo()
	if m.expectSolution(); m.Editor.CanUndo() || !m.Editor.CanRedo() {
		t.Error("a drag is not one undo step")
	}
	m.Editor.Redo()
	m.expectSolution(uitest.WithWeight("shading", 4))
}

func TestStrokeIsOneUndoStep(t *testing.T) {
	m := newSolvedModel(t)
	centre := [2]float64{uitest.SphereX, uitest.SphereY}
	m.Mask.Stroke(centre, [2]float64{centre[0] + 5, centre[1]}, 2, false)
	m.Mask.Stroke(centre, [2]float64{centre[0], centre[1] + 5}, 2, false)
	if m.Mask.HasSelection() || m.Mask.Overlay().At(uitest.SphereX, uitest.SphereY, 0) != 0 {
		t.Error("a stroke in progress must change the overlay, and not the document")
	}
	m.Mask.EndStroke()
	if m.waitUntilIdle(); sfs.IsDepth(m.readDepth().At(uitest.SphereX+5, uitest.SphereY, 0)) {
		t.Error("the stroke did not erase the depth")
	}
	if m.Editor.Undo(); m.Mask.HasSelection() {
		t.Error("one undo did not remove the stroke")
	}
}

func TestWorkerKeepsOnlyNewestRequest(t *testing.T) {
	m := newEmptyModel(t, t.TempDir())
	var worker Worker
	var finished []int
	for request := range 5 {
		m.Loop.Submit(&worker, func() (SnapshotRefs, Work) {
			return nil, func() func() { return func() { finished = append(finished, request) } }
		})
	}
	if m.waitUntilIdle(); !slices.Equal(finished, []int{0, 4}) {
		t.Errorf("the requests %v ran, expected [0 4]", finished)
	}
}
