package ui

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/cli"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

func (w *testWindow) inputDepthOnSphere() float32 {
	return w.readLayer(sfs.InputLayer).At(sphereX, sphereY, 0)
}

func TestOpensSampleByDefault(t *testing.T) {
	w := newEmptyWindow(t, sfs.CPU(), t.TempDir())
	w.openInitial(cli.WindowConfig{Options: sfs.DefaultOptions()})
	w.waitUntilIdle()
	w.expectText("Input surface")
	w.expectText("Refined surface")
	if records := w.Solver.Snapshot().Records; records[len(records)-1].Error.Normal >= records[0].Error.Normal {
		t.Error("the sample's normal error has not decreased")
	}
}

func TestAssumptionsAreShownAndEdited(t *testing.T) {
	w := newEmptyWindow(t, sfs.CPU(), t.TempDir())
	directory := uitest.WriteFrame(t, uitest.SphereFrame())
	w.drop(filepath.Join(directory, "image.png"), filepath.Join(directory, "depth.npy"))
	w.expectText("Camera assumed")
	w.expectText("Median distance")
	metres := w.inputDepthOnSphere()

	w.clickListItem("Depth unit")
	w.dialogInput().SetTextAtEnd("furlongs")
	w.click("Open")
	w.expectText("furlongs")
	w.selectFromMenu("Choose", "cm")
	w.click("Open")
	if actual := w.inputDepthOnSphere(); math.Abs(float64(actual/metres)-0.01) > 1e-6 || w.colourAt(sphereX, sphereY) == chart.Background(widget.IsDark()) {
		t.Errorf("in centimetres, a depth of %v became %v", metres, actual)
	}
	if w.runAction(action.Undo); w.inputDepthOnSphere() != metres {
		t.Error("undo does not restore the unit")
	}
}

func TestAmbiguousDirectoryOpensForm(t *testing.T) {
	w := newEmptyWindow(t, sfs.CPU(), t.TempDir())
	directory := uitest.WriteFrame(t, uitest.SphereFrame())
	secondImage := filepath.Join(directory, "image2.png")
	if err := os.Link(filepath.Join(directory, "image.png"), secondImage); err != nil {
		t.Fatal(err)
	}
	w.drop(directory)
	w.expectText("could be the image")
	w.selectFromMenu("Choose", secondImage)
	w.click("Open")
	if loaded := w.Editor.Document().Input; loaded == nil || loaded.Spec.Image != secondImage || loaded.Report.Camera.Source != input.FromFile {
		t.Fatalf("the chosen image has not opened with the directory's camera: %s", w.visibleText())
	}
}

func TestFilesCanBeDroppedSeparately(t *testing.T) {
	w := newEmptyWindow(t, sfs.CPU(), t.TempDir())
	depthPath := uitest.WriteDepth(t, filepath.Join(t.TempDir(), "depth.npy"), uitest.SphereFrame().Depth)
	imagePath := filepath.Join(t.TempDir(), "image.png")
	if err := os.Rename(filepath.Join(uitest.WriteFrame(t, uitest.SphereFrame()), "image.png"), imagePath); err != nil {
		t.Fatal(err)
	}
	w.drop(depthPath)
	w.drop(imagePath)
	if loaded := w.Editor.Document().Input; loaded == nil || loaded.Spec.Depth != depthPath || loaded.Spec.Image != imagePath || w.dialogs.Stack.Top() != nil {
		t.Errorf("the image did not complete the input: %s", w.visibleText())
	}
}

func TestInvalidFileKeepsDocument(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.typeSetting("shading-weight", "3")
	if err := os.Truncate(filepath.Join(w.inputDirectory, "depth.npy"), 200); err != nil {
		t.Fatal(err)
	}
	w.runAction(action.Reload)
	w.expectText("depth.npy")
	w.pressKey(fyne.KeyEscape)
	w.drop(filepath.Join(w.inputDirectory, "missing"))
	w.expectText("missing")
	w.click("Close")
	w.expectSolution(uitest.Iterations, uitest.WithWeight("shading", 3))
}

func TestReloadKeepsViewAndRecentInputReopens(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.drag(w.mainPane(), 0, w.panePosition(0.7, 0.5), w.panePosition(0.8, 0.6))
	settings, expected := w.Views.ViewSettings, w.inputDepthOnSphere()+0.001
	uitest.WriteDepth(t, filepath.Join(w.inputDirectory, "depth.npy"), uitest.OffsetDepth(uitest.SphereFrame().Depth, 0.001))
	if w.runAction(action.Reload); w.Views.ViewSettings != settings || w.inputDepthOnSphere() != expected {
		t.Error("reloading changed the view, or did not read the new file")
	}
	w.close()

	next := newEmptyWindow(t, sfs.CPU(), w.configDirectory)
	next.listRecentItems()[0].Action()
	if next.waitUntilIdle(); next.Editor.Document().Input.Spec != w.Editor.Document().Input.Spec {
		t.Errorf("the recent input is %+v", next.Editor.Document().Input.Spec)
	}
}

func TestFilePickerOpensClickedFilesAndTypedPath(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.click("Open")
	w.click("depth.npy")
	w.click("image.png")
	if w.click("Open"); w.Editor.Document().Frame.Truth != nil || w.dialogs.Stack.Top() != nil {
		t.Errorf("two clicked files opened as %+v", w.Editor.Document().Input.Spec)
	}
	w.click("Open")
	w.dialogInput().SetTextAtEnd(`"` + w.inputDirectory + `" `) // as a file manager copies it
	if w.click("Open"); w.Editor.Document().Frame.Truth == nil {
		t.Errorf("a typed directory opened as %+v", w.Editor.Document().Input.Spec)
	}
}

func TestFrameWithoutValidPixelsSurvivesEveryAction(t *testing.T) {
	w := newEmptyWindow(t, sfs.CPU(), t.TempDir())
	w.typeSetting("max-depth", "0.01")
	w.drop(uitest.WriteFrame(t, uitest.SphereFrame()))
	w.expectText("Not solved: no pixel has")
	document := w.Editor.Document()
	for _, a := range w.actions.All() {
		if a.ID != action.Quit && a.ID != action.OpenSample && a.Run != nil {
			w.actions.Run(a.ID)
			w.dialogs.Stack.Close()
			w.drag(w.mainPane(), 0, w.panePosition(0.6, 0.5), w.panePosition(0.7, 0.5))
			w.Editor.Edit(model.NoMerge, document)
			w.waitUntilIdle()
		}
	}
	w.expectText("Not solved: no pixel has")
}
