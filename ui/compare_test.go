package ui

import (
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/panel"
	"github.com/chiaro/chiaro/ui/viewport"
	"github.com/chiaro/chiaro/ui/widget"
)

// expectWipe checks that the main pane shows one image left of a fraction of its width, and another right of it.
func (w *testWindow) expectWipe(left, right *image.RGBA, fraction float64) {
	w.t.Helper()
	const dividerWidth = 4
	actual := w.mainImage()
	split, size := int(fraction*float64(actual.Rect.Dx())), actual.Rect.Size()
	leftError := changedFractionIn(actual, left, image.Rect(0, 0, split-dividerWidth, size.Y))
	if rightError := changedFractionIn(actual, right, image.Rect(split+dividerWidth, 0, size.X, size.Y)); leftError > 0 || rightError > 0 {
		w.t.Fatalf("%.3f of the left side and %.3f of the right side differ", leftError, rightError)
	}
}

func TestWipeAndFlipShowBeforeAndAfter(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.pressKey(fyne.Key1)
	refined := w.mainImage()
	w.showLayer(sfs.InputLayer)
	input := w.mainImage()
	if changedFraction(input, refined) < 0.05 {
		t.Fatal("the input looks like the result")
	}
	w.showLayer(sfs.DepthLayer)
	if w.setFlipKey(true); changedFraction(input, w.mainImage()) > 0 {
		t.Error("the flip key does not show the input")
	}
	w.expectText("Input surface")
	if w.setFlipKey(false); changedFraction(refined, w.mainImage()) > 0 {
		t.Error("releasing the flip key does not show the result")
	}
	w.click("Wipe")
	w.expectWipe(input, refined, 0.5)
	w.drag(w.mainPane(), 0, w.panePosition(0.5, 0.3), w.panePosition(0.4, 0.3))
	w.expectWipe(input, refined, 0.4)

	w.showLayer(sfs.ImageLayer)
	photograph := w.mainImage()
	w.showLayer(sfs.ResidualLayer("shading"))
	residual := w.mainImage()
	if w.pressKey(fyne.Key1); changedFraction(residual, w.mainImage()) > 0 {
		t.Error("a residual, which has no counterpart, is split by the wipe")
	}
	if w.setFlipKey(true); changedFraction(photograph, w.mainImage()) > 0 {
		t.Error("flipping a residual does not show the image")
	}
}

func TestPanesShareCamera(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.frame.Resize(w.frame.Canvas().Size().AddWidthHeight(float32(1-int(w.mainPane().Size().Width)%2), 0)) // equal pane widths
	w.click("Four panes")
	w.selectFromMenu("Input surface", "Layer", sfs.DepthLayer.Label)
	panes, before := w.viewport.Panes, w.mainImage()
	w.drag(panes[model.BeforePane], 0, w.panePosition(0.5, 0.5), w.panePosition(0.7, 0.5))
	if changedFraction(before, w.mainImage()) < 0.05 || changedFraction(w.paneImage(model.BeforePane), w.mainImage()) > 0 {
		t.Error("a drag in one pane does not rotate the other equally")
	}
	residual := w.paneImage(3)
	if w.scroll(panes[2], w.panePosition(0.5, 0.5), 1); changedFraction(residual, w.paneImage(3)) < 0.05 {
		t.Error("zooming one 2D pane does not zoom the other")
	}
	w.drag(panes[3], 0, w.panePosition(0.5, 0.5))
	if w.showLayer(sfs.AlbedoLayer); w.Views.Panes[3].Layer() != sfs.AlbedoLayer || w.Views.Panes[model.MainPane].Layer() != sfs.DepthLayer {
		t.Error("the layer list does not act on the clicked pane")
	}
}

func TestZoomCarriesOverBetweenMeshAndImage(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.pressKey(fyne.KeyV) // the mesh is then seen along the image's rays, so the two can agree
	w.pressKey(fyne.Key4)
	meshPane, imagePane := w.mainPane(), w.viewport.Panes[2]
	measure := func(pane *viewport.Pane, x, y int) (centreOffset, spacing float64) {
		centre := fyne.NewPos(pane.Size().Width/2, pane.Size().Height/2)
		return distanceBetween(w.locateIn(pane, x, y), centre), distanceBetween(w.locateIn(pane, x-2, y), w.locateIn(pane, x+2, y)) / 4
	}
	_, initialSpacing := measure(imagePane, sphereX, sphereY)
	expectSameRegion := func(gesture string) {
		t.Helper()
		scene := meshPane.Scene()
		hit, _ := w.viewport.Renderer.Pick(scene.RenderPane(), scene.Size, float64(scene.Size.X)/2, float64(scene.Size.Y)/2)
		_, meshSpacing := measure(meshPane, hit.X, hit.Y)
		offset, imageSpacing := measure(imagePane, hit.X, hit.Y)
		if imageSpacing < 2*initialSpacing || math.Abs(imageSpacing/meshSpacing-1) > 0.2 || offset > 1.5*imageSpacing {
			t.Errorf("after %s a pixel spans %.1f on the mesh and %.1f in the image (%.1f at first), and the centres are %.1f apart",
				gesture, meshSpacing, imageSpacing, initialSpacing, offset)
		}
	}
	w.scroll(meshPane, w.panePosition(0.5, 0.5), 4)
	expectSameRegion("zooming the mesh")
	w.drag(meshPane, fyne.KeyModifierShortcutDefault, w.panePosition(0.5, 0.5), w.panePosition(0.65, 0.6))
	expectSameRegion("panning the mesh")
	w.pressKey(fyne.KeyV)
	w.scroll(imagePane, w.locateIn(imagePane, sphereX, sphereY), 4)
	expectSameRegion("zooming the image")
}

func TestPinnedRunIsComparedWithNext(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.pressKey(fyne.Key1)
	first, records := w.mainImage(), w.Solver.Snapshot().Records
	w.click("Pin")
	w.expectText("Same settings")
	w.typeSetting("smooth-weight", "20")
	w.pressKey(fyne.Key1)
	second := w.mainImage()
	w.click("Wipe")
	w.expectWipe(first, second, 0.5)
	w.expectText("Smoothness 1  ›  20")
	w.expectText("Run 1: Refined surface")
	series := findVisible[*widget.Plot](w.root)[0].Data().Series
	dashed := slices.IndexFunc(series, func(s chart.Series) bool { return s.Dashed })
	if dashed < 0 || series[dashed].Y[9] != records[9].Energy || series[0].Y[9] != w.Solver.Snapshot().Records[9].Energy {
		t.Errorf("the plot does not have both runs' energies: %v", series)
	}
	w.click("Go back to it")
	w.expectSolution(uitest.Iterations)
	w.click("Unpin")
	w.expectText("Input surface")
}

// tapTable taps a cell of the results table. Row -1 is the header.
func (w *testWindow) tapTable(row, column int) {
	table := findVisible[*widget.Table](w.root)[0]
	cell := table.CellRect(row, column)
	table.Tapped(&fyne.PointEvent{Position: fyne.NewPos(cell.X+2, cell.Y+2)})
	w.waitUntilIdle()
}

func TestDepthFileInPanesAndTable(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.click("Results")
	w.drop(uitest.WriteDepth(t, filepath.Join(t.TempDir(), "perfect.npy"), uitest.SphereFrame().Truth))
	w.expectText("perfect: surface")
	w.pressKey(fyne.Key1)
	refined := w.mainImage()
	w.showLayer(sfs.TruthLayer)
	truth := w.mainImage()
	w.showLayer(sfs.DepthLayer)
	w.click("Wipe")
	w.expectWipe(truth, refined, 0.5)

	w.tapTable(-1, 1)
	rows := findVisible[*widget.Table](w.root)[0].Data().Rows
	if best := rows[0].Cells; best[0].Text != "perfect" || best[1].Text != "0.00" || !best[1].Bold || rows[2].Cells[0].Text != "input" {
		t.Errorf("sorted by the normal error, the rows are %+v", rows)
	}
	w.tapTable(0, 0)
	w.clickMenuItem("Rename…")
	w.dialogInput().SetTextAtEnd("A & B")
	w.click("Rename")
	w.tapTable(0, 0)
	w.clickMenuItem("Subtract from the active pane")
	w.expectText("Refined - A & B")
	difference, legend := w.mainImage(), w.viewport.ActiveLegend()
	w.showLayer(sfs.DepthErrorLayer)
	if w.pressKey(fyne.Key1); changedFraction(difference, w.mainImage()) > 0 || legend.Title != "Refined - A & B" {
		t.Errorf("the difference from the truth, titled %q, is not drawn as the depth error", legend.Title)
	}

	w.selectFromMenu(sfs.DepthErrorLayer.Label, "Difference from", "A & B")
	w.expectText("Refined - A & B")

	w.click("Save the table")
	w.click("TEX")
	if table := string(uitest.Must(os.ReadFile(w.saveAsSuggested()))); !strings.Contains(table, `A \& B`) {
		t.Errorf("the LaTeX table is:\n%s", table)
	}
}

func TestProbeOnResultOfAnotherSize(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.pressKey(fyne.Key1)
	w.click("2D")
	const pixelX = uitest.Width/2 - 10 // left of the wipe
	position, truth := w.locate(pixelX, sphereY), uitest.SphereFrame().Truth
	w.click("Results")
	w.drop(uitest.WriteDepth(t, filepath.Join(t.TempDir(), "large.npy"), truth.Nearest(3*uitest.Width, 3*uitest.Height)))
	w.click("Curves")
	w.click("Probe")
	w.drag(w.mainPane(), 0, position)
	w.mainPane().MouseIn(newMouseEvent(position, 0, 0))
	w.waitUntilIdle()
	reading, marker := w.Probe.Reading, w.mainPane().Rendered.MarkerPositions[viewport.PinnedMarker]
	if w.Probe.Pinned != image.Pt(pixelX, sphereY) || !isNear(marker, position) || reading.Values[sfs.DepthLayer.Name][0] != truth.At(pixelX, sphereY, 0) {
		t.Errorf("a click at %v pinned %v, with the marker at %v and the reading %v", position, w.Probe.Pinned, marker, reading)
	}
}

func (w *testWindow) tapSweepCell(index int) {
	cells := findVisible[*panel.SweepCells](w.root)[0]
	cell := cells.CellRect(index)
	cells.Tapped(&fyne.PointEvent{Position: fyne.NewPos(cell.X+1, cell.Y+1)})
	w.waitUntilIdle()
}

func TestSweepSampleIsAdoptedByClick(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.click("Sweep")
	w.selectFromMenu("Shading", "Smoothness")
	w.typeInto(w.findFields("The lowest value")[0], "0.1")
	w.typeInto(w.findFields("The highest value")[0], "10")
	w.click("Start")
	samples, series := w.Sweep.Grid.Samples, findVisible[*widget.Plot](w.root)[0].Data().Series[0]
	if !slices.Equal(series.X, []float64{0.1, 0.316, 1, 3.16, 10}) || series.Y[2] != w.Solver.Snapshot().Accuracy().Normal {
		t.Fatalf("the error series is %v", series)
	}
	if changedFraction(samples[0].Thumbnail, samples[4].Thumbnail) < 0.05 {
		t.Error("the first and the last thumbnail look alike")
	}
	w.tapSweepCell(3)
	w.expectSolution(uitest.Iterations, uitest.WithWeight("smooth", 3.16))
	if actual := w.Solver.Snapshot().Accuracy().Normal; actual != series.Y[3] {
		t.Errorf("the adopted result has the error %v, and had %v in the sweep", actual, series.Y[3])
	}
}

func TestSweepOfParameter(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	parameters := slices.DeleteFunc(w.Sweep.ListSettings(), func(s sfs.Setting) bool { return s.Group != sfs.ParametersGroup })
	parameter := slices.MinFunc(parameters, func(a, b sfs.Setting) int { return strings.Compare(a.Label, b.Label) })
	w.click("Sweep")
	w.selectFromMenu("Shading", string(sfs.ParametersGroup), parameter.Label+" … ", parameter.Label)
	w.typeInto(w.findFields("The number of values")[0], "2")
	w.click("Start")
	w.tapSweepCell(1)
	w.expectSolution(uitest.Iterations, func(options *sfs.Options) { parameter.SetNumber(options, w.Sweep.Columns.To) })
}

func TestSweepOfTwoSettings(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.click("Sweep")
	w.typeInto(w.findFields("The number of values")[0], "2")
	w.selectFromMenu("and…", "Shading")
	w.click("Start")
	w.expectText("must differ")
	w.click("Sweep one setting only")
	w.selectFromMenu("and…", "Smoothness")
	w.click("Start")
	w.expectText("Columns: Shading. Rows: Smoothness")
	w.tapSweepCell(2)
	w.expectSolution(uitest.Iterations, uitest.WithWeight("shading", 0.1), uitest.WithWeight("smooth", 4))

	plot := findVisible[*widget.Plot](w.root)[0]
	var errors []float64
	for _, series := range plot.Data().Series {
		errors = append(errors, series.Y...)
	}
	if w.click("Search"); len(errors) != 6 || w.Solver.Snapshot().Accuracy().Normal >= slices.Min(errors) {
		t.Errorf("the grid has the errors %v, and the search adopted %v", errors, w.Solver.Snapshot().Accuracy().Normal)
	}
	if size := plot.Size(); size.Width < 230 || size.Height < 200 {
		t.Errorf("the plot has the size %v", size)
	}
	w.runAction(action.SaveSweep)
	if table := string(uitest.Must(os.ReadFile(w.saveAsSuggested()))); strings.Count(table, "\n") != 1+len(w.Sweep.Grid.Points) || !strings.Contains(table, "smooth-weight") {
		t.Errorf("the table of %d points is:\n%s", len(w.Sweep.Grid.Points), table)
	}
}

func TestDepthPickerBrowsesADirectoryWithoutAResult(t *testing.T) {
	frame := uitest.SphereFrame()
	w := newSolvedWindow(t, frame)
	w.expectText(fmt.Sprintf("normal error %.2f°", w.Solver.Snapshot().Accuracy().Normal))
	path := uitest.WriteDepth(t, filepath.Join(t.TempDir(), "other.npy"), frame.Truth)
	w.runAction(action.AddDepthFiles)
	w.dialogInput().SetTextAtEnd(filepath.Dir(path))
	w.click("Add")
	w.click("other.npy")
	if w.click("Add"); w.Results.Reference() == nil || w.Results.Reference().DepthFile != path {
		t.Errorf("the results are %v, expected %s", w.Results.All(), path)
	}
}
