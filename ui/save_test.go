package ui

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/cli"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/model"
)

const directoryOutputLabel = "Folder of results, as from chiaro refine"

// changeEverything changes one thing of each kind that determines the result or the image.
func (w *testWindow) changeEverything() {
	w.click("Pin")
	w.typeSetting("shading-weight", "2.5")
	w.typeLightCoefficient(0, "-0.125")
	w.click("Brush the mask")
	w.drag(w.mainPane(), 0, w.panePosition(0.45, 0.45), w.panePosition(0.5, 0.5))
	w.click("Orbit")
	w.drag(w.mainPane(), 0, w.panePosition(0.7, 0.5), w.panePosition(0.75, 0.6))
	w.showLayer(sfs.DifferenceLayer)
	w.seek(17)
}

func readArray(path string) *sfs.Map {
	return uitest.Must(format.ReadRaster(path, format.DecodeOptions{PreferDepth: true})).Pixels
}

func openReader(path string) io.Reader { return bytes.NewReader(uitest.Must(os.ReadFile(path))) }

func TestSavedStateReopensWithSameImage(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.changeEverything()
	depth, expected := w.readLayer(sfs.DepthLayer), w.mainImage()
	w.runAction(action.SaveState)
	path := w.saveAs("work.chiaro")
	w.close()

	reopened := newEmptyWindow(t, sfs.CPU(), t.TempDir())
	if reopened.drop(path); !uitest.HasDepth(reopened.Solver.Snapshot(), depth) || changedFraction(expected, reopened.mainImage()) > 0 {
		t.Errorf("the depth or the image differs: %s", reopened.visibleText())
	}
	reopened.expectText("Shading 1  ›  2.5")
}

func TestCopiedCommandReproducesResult(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	t.Chdir(t.TempDir())
	expectReproduced := func(arguments []string, outputDirectory string) {
		t.Helper()
		var output bytes.Buffer
		if status := cli.Run(t.Context(), cli.Frontend{}, arguments, &output, &output); status != 0 {
			t.Fatalf("%q failed: %s", arguments, &output)
		}
		if !uitest.HasDepth(w.Solver.Snapshot(), readArray(filepath.Join(outputDirectory, "depth.npy"))) {
			t.Errorf("%q gives another depth", arguments)
		}
	}
	for _, change := range []func(){func() {}, w.changeEverything} {
		change()
		w.runAction(action.CopyCommand)
		expectReproduced(uitest.Must(shell.Fields(w.app.Clipboard().Content(), nil))[1:], "refined")
	}

	// The record of an export before the last iteration reproduces it too, and opens in the window.
	w.click("Export")
	w.selectFromMenu(export.Outputs[0].Label, directoryOutputLabel)
	record := filepath.Join(w.saveAs("results"), export.RunFile)
	expectReproduced([]string{"refine", "--settings", record, "--out", "again"}, "again")
	depth := w.readLayer(sfs.DepthLayer)
	w.runAction(action.ResetSettings)
	if w.drop(record); !uitest.HasDepth(w.Solver.Snapshot(), depth) {
		t.Error("the record opens as another result")
	}
}

func TestEveryOutputIsExported(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.click("Export")
	w.click("ASCII")
	w.selectFromMenu("none", sfs.TrustLayer.Label)
	mesh := string(uitest.Must(os.ReadFile(w.saveAs("mesh.ply"))))
	if !strings.Contains(mesh, "format ascii") || !strings.Contains(mesh, "trust") || !strings.Contains(mesh, "element face") {
		t.Errorf("the mesh begins:\n%.600s", mesh)
	}
	selected := export.Outputs[0].Label
	for _, output := range export.Outputs[1:] {
		w.click("Export")
		w.selectFromMenu(selected, output.Label)
		selected = output.Label
		path := filepath.Join(t.TempDir(), filepath.Base(w.dialogInput().Text))
		w.dialogInput().SetTextAtEnd(path)
		w.click("Save")
		files := uitest.Must(filepath.Glob(path + "*"))
		if len(files) == 0 || uitest.Must(os.Stat(files[0])).Size() == 0 || filepath.Ext(path) != filepath.Ext(output.Name) {
			t.Fatalf("%s gave %v: %s", output.Name, files, w.visibleText())
		}
	}
	w.click("Export")
	w.selectFromMenu(selected, directoryOutputLabel)
	if !uitest.HasDepth(w.Solver.Snapshot(), readArray(filepath.Join(w.saveAs("results"), "depth.npy"))) {
		t.Error("the exported depth is not the current one")
	}
}

func TestAnyLayerIsExportedAtAnyIteration(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.seek(5)
	selectedOutput, selectedLayer := export.Outputs[0].Label, sfs.NormalsLayer.Name
	for _, c := range []struct {
		output string
		layer  *sfs.Layer
	}{{"Any layer (NPY)", sfs.ResidualLayer("shading")}, {"Any layer (EXR)", sfs.DifferenceLayer}} {
		w.click("Export")
		w.selectFromMenu(selectedOutput, c.output)
		w.selectFromMenu(selectedLayer, c.layer.Name)
		selectedOutput, selectedLayer = c.output, c.layer.Name
		isEqual := func(a, b float32) bool { return a == b || math.IsNaN(float64(a)) && math.IsNaN(float64(b)) }
		if path := w.saveAsSuggested(); !slices.EqualFunc(readArray(path).Values, w.readLayer(c.layer).Values, isEqual) {
			t.Errorf("%s does not hold the layer %s", path, c.layer.Name)
		}
	}
}

// countPLYElements returns the count of an element in a PLY file's header.
func countPLYElements(t *testing.T, path, element string) (count int) {
	_, rest, _ := strings.Cut(string(uitest.Must(os.ReadFile(path))), "element "+element+" ")
	if _, err := fmt.Sscan(rest[:min(len(rest), 20)], &count); err != nil {
		t.Fatalf("%s has no element %s: %v", path, element, err)
	}
	return count
}

func TestExportedMeshIsSimplified(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.click("Export")
	w.typeInto(w.findFields("")[0], "500")
	if faceCount := countPLYElements(t, w.saveAs("small.ply"), "face"); faceCount > 500 || faceCount < 450 {
		t.Errorf("a target of 500 gave %d faces", faceCount)
	}
	w.click("Export")
	w.selectFromMenu(export.Outputs[0].Label, "Points (PLY)")
	if pointCount := countPLYElements(t, w.saveAs("points.ply"), "vertex"); pointCount != w.countValidPixels() {
		t.Errorf("the points, which the target does not apply to, are %d of %d", pointCount, w.countValidPixels())
	}
}

func TestNoSaveReplacesInput(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	path := filepath.Join(w.inputDirectory, "image.png")
	original := uitest.Must(os.ReadFile(path))
	for _, id := range []action.ID{action.Export, action.SavePane, action.SaveState} {
		w.runAction(id)
		w.dialogInput().SetTextAtEnd(path)
		w.click("Save")
		w.click("Replace")
		w.expectText("is an input")
		w.click("Close")
	}
	if !bytes.Equal(original, uitest.Must(os.ReadFile(path))) {
		t.Error("the image has changed")
	}
}

func TestDialogNamesUsersFilesBeforeReplacing(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	path := filepath.Join(t.TempDir(), "normals.png")
	uitest.WriteFile(t, export.BytesFile(path, []byte("mine")))
	w.Exporter.OutputName = model.AllOutputs
	for _, answer := range []string{"Cancel", "Replace"} {
		w.click("Export")
		w.dialogInput().SetTextAtEnd(filepath.Dir(path))
		w.click("Save")
		w.click("Replace") // the picker's question about the directory
		w.expectText("not written by Chiaro")
		if w.click(answer); (string(uitest.Must(os.ReadFile(path))) == "mine") != (answer == "Cancel") {
			t.Errorf("the answer %s is not followed", answer)
		}
	}
}

func TestFrameReopensAfterSavingIntoItsDirectory(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	spec := w.Editor.Document().Input.Spec
	w.Exporter.OutputName = "depth.npy"
	for _, id := range []action.ID{action.SavePane, action.Export} {
		w.runAction(id)
		w.click("Save")
		if !strings.Contains(w.Status.Message, w.inputDirectory) {
			t.Fatalf("the default directory is not the input's: %s", w.Status.Message)
		}
	}
	if w.drop(w.inputDirectory); w.Sequence.IsOpen() || w.dialogs.Stack.Top() != nil || w.Editor.Document().Input.Spec != spec {
		t.Errorf("the directory reopens as %+v: %s", w.Editor.Document().Input.Spec, w.visibleText())
	}
}

func TestImagesCurvesAndAnimationsAreSaved(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.showLayer(sfs.DifferenceLayer)
	w.seek(6)
	setSize := func(width, height string) {
		fields := w.findFields("")
		w.typeInto(fields[0], width)
		w.typeInto(fields[1], height)
	}
	w.runAction(action.SavePane)
	setSize("2400", "500")
	saved := uitest.Must(png.Decode(openReader(w.saveAs("pane.png"))))
	colourMap, barRowCount := w.viewport.ActiveLegend().Colours, 0
	for y := 440; y < 500; y++ {
		if slices.Contains(colourMap[:], color.RGBAModel.Convert(saved.At(1000, y)).(color.RGBA)) {
			barRowCount++
		}
	}
	if saved.Bounds().Size() != image.Pt(2400, 500) || barRowCount < 4 {
		t.Errorf("the image is %v, with %d rows of colour bar", saved.Bounds(), barRowCount)
	}

	w.runAction(action.SaveAnimation)
	setSize("200", "200")
	if frames := uitest.Must(gif.DecodeAll(openReader(w.saveAs("run.gif")))).Image; len(frames) != 7 {
		t.Errorf("iterations 0 to 6 gave %d frames", len(frames))
	}

	w.runAction(action.SaveCurves)
	rows := uitest.Must(csv.NewReader(openReader(w.saveAs("curves.csv"))).ReadAll())
	energy := rows[6][slices.Index(rows[0], "energy")]
	if len(rows) != uitest.Iterations+2 || uitest.Must(strconv.ParseFloat(energy, 64)) != w.Solver.Snapshot().Records[5].Energy {
		t.Errorf("the table has %d rows, and the energy %s at iteration 5", len(rows), energy)
	}
	w.runAction(action.SaveCurves)
	w.click("SVG")
	if svg := uitest.Must(os.ReadFile(w.saveAsSuggested())); !bytes.Contains(svg, []byte("<svg")) {
		t.Errorf("the SVG begins %.80s", svg)
	}
}

func TestSlowTaskShowsProgressAndIsCancelled(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	directory := t.TempDir()
	w.Exporter.WriteFile(model.SaveTarget{Path: filepath.Join(directory, "never.gif")}, nil, func(ctx context.Context, _ io.Writer, setProgress func(float64)) error {
		setProgress(0.5)
		<-ctx.Done()
		return ctx.Err()
	})
	w.queue.WaitUntil(func() bool { return w.findButton("Cancel") != nil })
	w.expectText("Saving…")
	if w.click("Cancel"); len(uitest.Must(os.ReadDir(directory))) > 0 || w.dialogs.Stack.Top() != nil {
		t.Error("a cancelled save left a file or a dialog")
	}
}
