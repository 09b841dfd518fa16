package ui

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/session"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/viewport"
	"github.com/chiaro/chiaro/ui/widget"
)

func TestSteppingByStageIterationAndCG(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.click("gauss-newton")
	w.pressKey(fyne.Key1)
	w.showLayer(sfs.AlbedoLayer)
	w.click("Reset")
	stages := sfs.DefaultOptions().Stages()
	for i, stage := range stages[:len(stages)-1] {
		w.expectText("Next: " + stage.String())
		if isEmpty := w.mainPane().Rendered.Image == nil; isEmpty == slices.Contains(stages[:i], "albedo") {
			t.Fatalf("before the stage %s, the albedo's pane is empty: %v", stage, isEmpty)
		} else if isEmpty {
			w.expectText("comes with the stage “albedo”")
		}
		w.click("Stage")
	}
	w.pressKey(fyne.KeyRight)
	w.expectSolution(1, func(options *sfs.Options) { options.Solver = sfs.GaussNewton })
	w.showLayer(sfs.StepLayer)
	w.click("CG")
	firstStep := w.mainImage()
	w.click("CG")
	w.expectText("Iteration 1, CG step 2")
	if changedFraction(firstStep, w.mainImage()) < 0.05 {
		t.Error("a CG step does not change the step layer")
	}
}

func TestTimelineAndPlotsSeek(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	final, timeline := w.mainImage(), w.findSlider("Drag to any iteration")
	w.drag(timeline, 0, timeline.PositionOf(0.9), timeline.PositionOf(0.5), timeline.PositionOf(0.25))
	w.expectText("Iteration 10 of 40")
	w.expectSolution(10)
	energy := findVisible[*widget.Plot](w.root)[0]
	if data := energy.Data(); !data.Log || len(data.Series[0].Y) != uitest.Iterations+1 || data.Series[0].Y[10] != w.Solver.Snapshot().Records[10].Energy {
		t.Errorf("the plot does not have the whole run: %+v", data)
	}
	height, splitter := energy.Size().Height, findVisible[*widget.Splitter](w.root)[0]
	splitter.Dragged(&fyne.DragEvent{Dragged: fyne.NewDelta(0, -80)})
	if w.waitUntilIdle(); energy.Size().Height != height+80 {
		t.Errorf("a drag by 80 changed the plot's height from %g to %g", height, energy.Size().Height)
	}
	splitter.Dragged(&fyne.DragEvent{Dragged: fyne.NewDelta(0, 80)})
	energy.Tapped(&fyne.PointEvent{Position: energy.PositionOf(33)})
	w.waitUntilIdle()
	w.pressKey(fyne.KeyLeft)
	w.expectSolution(32)
	if w.pressKey(fyne.KeySpace); changedFraction(final, w.mainImage()) > 0 {
		t.Error("resuming does not end in the same image")
	}
}

func TestProbeHistoryAndProfile(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.pressKey(fyne.Key1)
	w.click("History") // selects the probe tool
	w.drag(w.mainPane(), 0, w.locate(sphereX, sphereY))
	history := findVisible[*widget.Plot](w.root)[0].Data().Series[0].Y
	w.expectText(fmt.Sprintf("Refined depth at %d, %d (m)", sphereX, sphereY))
	for _, iteration := range []int{3, uitest.Iterations} {
		if w.seek(iteration); float32(history[iteration]) != w.readLayer(sfs.DepthLayer).At(sphereX, sphereY, 0) {
			t.Errorf("the history has %v at iteration %d", history[iteration], iteration)
		}
	}
	if marker := w.mainPane().Rendered.MarkerPositions[viewport.PinnedMarker]; !isNear(marker, w.locate(sphereX, sphereY)) {
		t.Errorf("the probe's marker is at %v", marker)
	}

	w.drag(w.mainPane(), 0, w.locate(50, sphereY), w.locate(80, sphereY))
	profile := findVisible[*widget.Plot](w.root)[0].Data().Series
	for i, layer := range []*sfs.Layer{sfs.DepthLayer, sfs.TruthLayer, sfs.InputLayer} {
		if expected := 1000 * float64(w.readLayer(layer).At(60, sphereY, 0)); len(profile[i].Y) != 31 || math.Abs(profile[i].Y[10]-expected) > 1e-9 {
			t.Errorf("the %s profile is %v, expected %v at index 10", profile[i].Name, profile[i].Y, expected)
		}
	}
}

func TestFindPeakCentresLargestError(t *testing.T) {
	frame := *uitest.SphereFrame()
	frame.Truth = uitest.OffsetDepth(frame.Truth, 0)
	session.DrawStroke(frame.Truth, [2]float64{75, 55}, [2]float64{75, 55}, 2, frame.Truth.At(75, 55, 0)+0.5)
	w := newSolvedWindow(t, &frame)
	w.showLayer(sfs.DepthErrorLayer)
	w.click("Find the largest values")
	if pixel := w.Probe.Pinned; !pixel.In(image.Rect(73, 53, 78, 58)) || !isNear(w.locate(pixel.X, pixel.Y), w.panePosition(0.5, 0.5)) {
		t.Errorf("the probe is at %v", pixel)
	}
}

// fakeGPU is the CPU back end under another name.
type fakeGPU struct{ sfs.Backend }

func (fakeGPU) Name() string { return "cuda (fake)" }

func TestGPUFailureFallsBackToCPU(t *testing.T) {
	w := newEmptyWindow(t, fakeGPU{sfs.CPU()}, t.TempDir())
	w.drop(uitest.WriteFrame(t, uitest.SphereFrame()))
	w.click("Pin")
	w.typeSetting("shading-weight", "4")
	w.expectText("cuda (fake)")
	before := w.mainImage()
	w.Solver.ReportError(errors.Join(sfs.ErrBackend, errors.New("out of memory")))
	w.waitUntilIdle()
	w.expectText("The GPU failed, so the CPU continues")
	w.click("Dismiss")
	w.expectText(sfs.CPU().Name())
	w.expectSolution(uitest.Iterations, uitest.WithWeight("shading", 4))
	if changedFraction(before, w.mainImage()) > 0 || w.Results.Reference().Run.Snapshot.Backend != sfs.CPU().Name() {
		t.Error("the view has changed, or the pinned run is not on the CPU")
	}
}

func TestTimelineCrossesFromTheSensorSizeToTheImageSize(t *testing.T) {
	frame := uitest.SphereFrame()
	width := frame.Depth.Width
	frame.Image = frame.Image.Resize(2*width, 2*frame.Depth.Height)
	w := newSolvedWindow(t, frame)
	final := w.mainImage()
	lastIteration := w.Solver.Snapshot().Iteration
	for _, iteration := range []int{0, 2} {
		w.seek(iteration)
		if snapshot := w.Solver.Snapshot(); snapshot.Iteration != iteration || snapshot.Width != width || changedFraction(final, w.mainImage()) == 0 {
			t.Fatalf("seeking to %d shows iteration %d at the width %d, or the final picture", iteration, snapshot.Iteration, snapshot.Width)
		}
	}
	if w.seek(lastIteration); w.Solver.Snapshot().Width != 2*width || changedFraction(final, w.mainImage()) > 0 {
		t.Error("seeking to the end does not show the final picture")
	}
}
