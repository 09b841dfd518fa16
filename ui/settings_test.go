package ui

import (
	"math"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/panel"
	"github.com/chiaro/chiaro/ui/widget"
)

func (w *testWindow) expandAllSections() {
	for _, header := range findVisible[*widget.Header](w.root) {
		if !header.Open {
			test.Tap(header)
		}
	}
}

func TestControlsFollowEnergyDeclarations(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	for _, energy := range []sfs.Energy{sfs.Robust, sfs.Wu} {
		w.click(string(energy))
		w.expandAllSections()
		options := w.Editor.Options()
		for _, setting := range options.AllSettings() {
			isExpected := setting.Affects(options) && setting.Name != "temporal-weight" // which only a sequence shows
			if len(setting.Choices) == 0 && isExpected && (w.findSlider(setting.Help) == nil || len(w.findFields(setting.Help)) == 0) {
				t.Errorf("%s: %s has no slider or no field", energy, setting.Name)
			}
			hasSameHelp := func(other sfs.Setting) bool {
				return other.Name != setting.Name && strings.HasPrefix(other.Help, setting.Help)
			}
			if !isExpected && w.findSlider(setting.Help) != nil && !slices.ContainsFunc(options.Settings(), hasSameHelp) {
				t.Errorf("%s: %s has a slider, but no effect", energy, setting.Name)
			}
		}
	}
}

func TestParameterIsEditedUnderAdvanced(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	settings := w.Editor.Options().Settings()
	parameter := settings[slices.IndexFunc(settings, func(s sfs.Setting) bool { return s.Group == sfs.ParametersGroup && !s.Integer })]
	if w.findSlider(parameter.Help) != nil {
		t.Errorf("%s is visible before Advanced is expanded", parameter.Name)
	}
	w.expandAllSections()
	slider := w.findSlider(parameter.Help)
	w.drag(slider, 0, slider.PositionOf(0.3))
	value := parameter.Format(new(w.Editor.Options()))
	if value == parameter.Default {
		t.Fatalf("the slider left %s at its default", parameter.Name)
	}
	w.expectSolution(uitest.Iterations, func(options *sfs.Options) { _ = options.Set(parameter.Name, value) })
}

func TestSlidersAreLogarithmicAndUndoable(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	slider := w.findSlider(w.settingHelp("shading-weight"))
	atExponent := func(exponent float64) fyne.Position {
		return slider.PositionOf(panel.SliderZeroZone + (1-panel.SliderZeroZone)*(exponent+2)/4)
	}
	expectWeight := func(weight float64) {
		t.Helper()
		w.expectSolution(uitest.Iterations, uitest.WithWeight("shading", weight))
	}

	w.drag(slider, 0, atExponent(0.3), atExponent(0.6), atExponent(1))
	expectWeight(10)
	w.drag(slider, 0, atExponent(-1), fyne.NewPos(-50, 0))
	expectWeight(0)
	w.typeSetting("shading-weight", " 2.5e-1 ")
	expectWeight(0.25)
	w.typeSetting("shading-weight", "1e9")
	w.expectText("shading-weight must be a number from 0 to 100")

	for _, weight := range []float64{0, 10, 1} {
		w.runAction(action.Undo)
		expectWeight(weight)
	}
	w.runAction(action.Redo)
	expectWeight(10)
	w.click("Back to 1")
	expectWeight(1)

	for _, preset := range sfs.Presets {
		w.click(strings.ToUpper(preset.Name[:1]) + preset.Name[1:])
		w.expectSolution(uitest.Iterations, preset.Apply)
	}
}

func TestEscapeDiscardsTypedText(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	test.Tap(w.findFields(w.settingHelp("fit-weight"))[0])
	entry := w.frame.Canvas().Focused()
	test.Type(entry, "7")
	entry.TypedKey(&fyne.KeyEvent{Name: fyne.KeyEscape})
	if w.waitUntilIdle(); w.Editor.Options().Weight("fit") != 1 || w.frame.Canvas().Focused() != nil {
		t.Errorf("the weight is %g, and the focus is on %v", w.Editor.Options().Weight("fit"), w.frame.Canvas().Focused())
	}
}

func (w *window) countValidPixels() (count int) {
	for _, z := range uitest.Must(w.Solver.Snapshot().Read(sfs.DepthLayer)).Values {
		if z > 0 {
			count++
		}
	}
	return count
}

func TestMaxDepthSliderCropsFrame(t *testing.T) {
	w := newSolvedWindow(t, uitest.TableFrame())
	total, slider := w.countValidPixels(), w.findSlider(w.settingHelp("max-depth"))
	w.drag(slider, 0, slider.PositionOf(0.5))
	limit, farthest := w.Editor.Options().MaxDepth, float64(slices.Max(w.readLayer(sfs.InputLayer).Values))
	if count := w.countValidPixels(); count == 0 || count == total || farthest > limit {
		t.Errorf("the slider's middle, %g m, keeps %d of %d pixels, up to %g m", limit, count, total, farthest)
	}
	if w.drag(slider, 0, slider.PositionOf(1)); w.Editor.Options().MaxDepth != 0 || w.countValidPixels() != total {
		t.Error("the slider's right end sets a limit")
	}
}

// findTableObject returns the centroid of an object in [uitest.TableFrame], and its number of pixels.
func findTableObject(label int) (x, y, pixelCount int) {
	const width, height = 2 * uitest.Width, 2 * uitest.Height
	world := scene.Table()
	for i, value := range world.Render(width, height, scene.Camera(width, height), world.Pose).Labels {
		if value == label {
			x, y, pixelCount = x+i%width, y+i/width, pixelCount+1
		}
	}
	return x / pixelCount, y / pixelCount, pixelCount
}

func TestClickIsolatesObject(t *testing.T) {
	w := newSolvedWindow(t, uitest.TableFrame())
	w.pressKey(fyne.Key1)
	total := w.countValidPixels()
	x, y, objectSize := findTableObject(2)
	w.click("Isolate an object")
	w.drag(w.mainPane(), 0, w.locate(x, y))
	firstCount := w.countValidPixels()
	if math.Abs(float64(firstCount)/float64(objectSize)-1) > 0.25 || w.readLayer(sfs.DepthLayer).At(x, y, 0) == 0 {
		t.Errorf("%d pixels remain of an object of %d", firstCount, objectSize)
	}
	x, y, objectSize = findTableObject(3)
	if w.drag(w.mainPane(), fyne.KeyModifierShift, w.locate(x, y)); math.Abs(float64(w.countValidPixels()-firstCount)/float64(objectSize)-1) > 0.25 {
		t.Errorf("Shift added %d pixels of an object of %d", w.countValidPixels()-firstCount, objectSize)
	}
	pivot := w.Views.Panes[model.MainPane].View.Orbit.Pivot
	if w.click("Done"); w.Views.Panes[model.MainPane].View.Orbit.Pivot == pivot {
		t.Error("the camera is not fitted to the objects")
	}
	if w.click("Clear"); w.countValidPixels() != total {
		t.Error("clearing the mask does not restore the frame")
	}
}

func TestBrushErasesAndAdds(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.click("Brush the mask")
	undimmed, total := w.colourAt(sphereX, sphereY), w.countValidPixels()
	w.drag(w.mainPane(), 0, w.locate(sphereX-10, sphereY), w.locate(sphereX+10, sphereY))
	radius := w.Mask.BrushRadius * uitest.Width / float64(w.mainPane().Size().Width)
	if erased, expected := float64(total-w.countValidPixels()), math.Pi*radius*radius+40*radius; math.Abs(erased/expected-1) > 0.15 {
		t.Errorf("the stroke erased %g pixels, expected about %g", erased, expected)
	}
	if w.readLayer(sfs.DepthLayer).At(sphereX, sphereY, 0) != 0 || isSimilarColour(w.colourAt(sphereX, sphereY), undimmed, 15) {
		t.Error("the stroke is not masked and dimmed")
	}
	w.drag(w.mainPane(), fyne.KeyModifierShift, w.locate(sphereX, sphereY))
	if depth := w.readLayer(sfs.DepthLayer); depth.At(sphereX, sphereY, 0) == 0 || depth.At(sphereX+10, sphereY, 0) != 0 {
		t.Error("Shift does not add to the mask")
	}
	w.runAction(action.Undo)
	if w.runAction(action.Undo); w.countValidPixels() != total {
		t.Error("undo does not revert a stroke")
	}
}
