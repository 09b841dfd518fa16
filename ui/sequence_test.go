package ui

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/sequence/sequencetest"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/panel"
)

// newSequenceWindow returns a window on five frames, of which the third cannot be read.
func newSequenceWindow(t *testing.T) *testWindow {
	w := newEmptyWindow(t, sfs.CPU(), t.TempDir())
	w.inputDirectory = sequencetest.TableFrames(5).Write(t)
	sequencetest.WriteFiles(t, sequencetest.TextFile(filepath.Join(w.inputDirectory, "frame-000002.depth.png"), "truncated"))
	w.drop(w.inputDirectory)
	w.expectText("Frame 1 of 5")
	return w
}

func (w *testWindow) tapFrame(index int) {
	strip := findVisible[*panel.FrameStrip](w.root)[0]
	rect := strip.FrameRect(index, 0)
	strip.Tapped(&fyne.PointEvent{Position: fyne.NewPos(rect.X+rect.W/2, rect.H/2)})
	w.waitUntilIdle()
}

func (w *testWindow) expectFrame(name string, hasTemporalState bool) {
	w.t.Helper()
	document, snapshot := w.Editor.Document(), w.Solver.Snapshot()
	if !strings.Contains(document.Input.Spec.Depth, name) || !strings.Contains(w.frame.Title(), name) || snapshot.Frame != document.Frame ||
		snapshot.Has(sfs.ResidualLayer("temporal")) != hasTemporalState || (document.Frame.PreviousLight != nil) != hasTemporalState {
		w.t.Fatalf("%s is shown as %q, expected %s with hasTemporalState = %v", document.Input.Spec.Depth, w.frame.Title(), name, hasTemporalState)
	}
}

func TestSingleFrameHidesSequenceControls(t *testing.T) {
	w := newSequenceWindow(t)
	countControls := func() (count int) {
		for _, text := range []string{"Temporal", "Frame 1", "Model"} {
			count += strings.Count(w.visibleText(), text)
		}
		if slices.ContainsFunc(w.frame.MainMenu().Items, func(menu *fyne.Menu) bool { return menu.Label == "Sequence" }) {
			count++
		}
		return count
	}
	if countControls() != 4 {
		t.Errorf("a sequence shows %d of its 4 controls", countControls())
	}
	w.click("Model")
	if w.drop(uitest.WriteFrame(t, uitest.SphereFrame())); countControls() != 0 || w.mainPane().Rendered.Image == nil {
		t.Errorf("a single frame shows %d controls of a sequence", countControls())
	}
	w.listRecentItems()[1].Action()
	w.waitUntilIdle()
	w.expectText("Frame 1 of 5")
}

func TestPlaybackPassesTemporalState(t *testing.T) {
	w := newSequenceWindow(t)
	w.expectFrame("frame-000000", false)
	first := w.mainImage()
	w.click("Play the frames")
	w.expectFrame("frame-000004", true)
	w.expectSolution(uitest.Iterations)
	if err := w.Sequence.FrameError(2); err == nil || changedFraction(first, w.mainImage()) < 0.05 {
		t.Errorf("the image has not changed, or the invalid frame has the error %v", err)
	}
	w.typeSetting("temporal-weight", "5")
	w.expectSolution(uitest.Iterations, uitest.WithWeight("temporal", 5))

	w.tapFrame(1)
	w.expectFrame("frame-000001", false)
	if w.pressKey(fyne.KeyPageDown); !strings.Contains(w.Status.Message, "frame-000002.depth.png") {
		t.Errorf("the invalid frame gives the message %q", w.Status.Message)
	}
	w.pressKey(fyne.KeyPageDown)
	w.expectFrame("frame-000003", true)
	w.runAction(action.Undo)
	w.expectFrame("frame-000004", true)
	w.expectText("Frame 5 of 5")
}

func TestInputChangeAppliesToAllFrames(t *testing.T) {
	w := newSequenceWindow(t)
	original := w.Editor.Document().Input.Report.MedianDepth
	w.clickListItem("Depth unit")
	w.selectFromMenu("Choose", "cm")
	w.click("Open")
	w.pressKey(fyne.KeyPageDown)
	w.expectFrame("frame-000001", true)
	if ratio := w.Editor.Document().Input.Report.MedianDepth / original; ratio < 9 || ratio > 11 {
		t.Errorf("the next frame is %g times as far, expected 10", ratio)
	}
}
