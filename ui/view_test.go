package ui

import (
	"image"
	"image/color"
	"math"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/panel"
	"github.com/chiaro/chiaro/ui/widget"
)

func TestLayerColoursMatchValues(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.pressKey(fyne.Key1)
	for _, layer := range w.Editor.Options().Layers() {
		if !w.Solver.Snapshot().Has(layer) {
			continue
		}
		w.showLayer(layer)
		w.click("Colour")
		w.click("2D")
		actual, legend, values := w.colourAt(sphereX, sphereY), w.viewport.ActiveLegend(), w.readLayer(layer)
		if legend.Colours != nil {
			expected := legend.Colours.At(chart.Scale{Range: legend.Range}.Position(float64(values.At(sphereX, sphereY, 0))))
			if !isSimilarColour(actual, expected, 6) || w.mainPane().Rendered.ColourBars[0] == nil {
				t.Errorf("%s is drawn as %v, and its colour bar gives %v", layer.Name, actual, expected)
			}
		}
		if layer.Kind == sfs.NormalKind {
			encode := func(channel int, sign float32) uint8 {
				return uint8(127.5 + 127.5*sign*values.At(sphereX, sphereY, channel))
			}
			if expected := (color.RGBA{encode(0, 1), encode(1, -1), encode(2, -1), 255}); !isSimilarColour(actual, expected, 2) {
				t.Errorf("%s is drawn as %v, expected %v", layer.Name, actual, expected)
			}
		}
		flat := w.mainImage()
		if w.click("3D"); changedFraction(flat, w.mainImage()) < 0.05 {
			t.Errorf("%s looks the same on the mesh", layer.Name)
		}
	}
	for _, layer := range w.Views.AvailableLayers() {
		if layer.Name == sfs.ResidualLayer("temporal").Name {
			t.Error("a single frame lists the temporal residual")
		}
	}
}

func TestColourRangeIsTypedAndLocked(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.showLayer(sfs.DepthErrorLayer)
	displayedRange := func() chart.Range { return w.viewport.ActiveLegend().Range }
	automatic := displayedRange()
	if w.seek(2); displayedRange() == automatic {
		t.Error("an unlocked range does not follow the values")
	}
	w.pressKey(fyne.KeyEnd)
	w.click("Lock the colour range")
	if w.seek(2); displayedRange() != automatic || automatic.Min != -automatic.Max {
		t.Errorf("the locked range %v became %v", automatic, displayedRange())
	}
	low, high := w.findFields("The low end")[0], w.findFields("The high end")[0]
	w.typeInto(high, "250")
	w.typeInto(low, "300")
	w.expectText("minimum 300 must be below")
	w.typeInto(low, "-40")
	if expected, legends := (chart.Range{Min: -40, Max: 250}), w.mainPane().Rendered.Legends; legends[0].Range != expected || legends[1].Range != expected {
		t.Errorf("the sides of the wipe have the legends %v, expected the range %v", legends, expected)
	}
}

func TestGesturesMoveCameraAndLamp(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.pressKey(fyne.Key1)
	pane, view, home := w.mainPane(), &w.Views.Panes[model.MainPane].View, w.mainImage()
	expectChange := func(cause string, minFraction float64) {
		t.Helper()
		if fraction := changedFraction(home, w.mainImage()); fraction < minFraction {
			t.Errorf("%s changed %.4f of the image", cause, fraction)
		}
	}

	w.drag(pane, 0, w.panePosition(0.5, 0.5), w.panePosition(0.6, 0.55))
	expectChange("orbiting", 0.05)
	if w.pressKey(fyne.KeyF); changedFraction(home, w.mainImage()) > 0 {
		t.Error("fitting the view does not restore the first image")
	}

	// No wait between the clicks, which on a loaded machine could exceed the double-click time.
	click := newMouseEvent(w.locate(sphereX+9, sphereY), desktop.MouseButtonPrimary, 0)
	w.Loop.OnChange = func() {}
	pane.MouseDown(click)
	pane.MouseUp(click)
	w.Loop.OnChange = w.refresh
	if w.drag(pane, 0, click.Position); !isNear(w.locate(sphereX+9, sphereY), w.panePosition(0.5, 0.5)) {
		t.Errorf("a double click left the pivot at %v", w.locate(sphereX+9, sphereY))
	}
	pane.MouseDown(newMouseEvent(w.panePosition(0.3, 0.3), desktop.MouseButtonSecondary, 0))
	pane.MouseMoved(newMouseEvent(w.panePosition(0.4, 0.2), desktop.MouseButtonSecondary, 0))
	pane.MouseUp(newMouseEvent(w.panePosition(0.4, 0.2), desktop.MouseButtonSecondary, 0))
	if w.waitUntilIdle(); !isNear(w.locate(sphereX+9, sphereY), w.panePosition(0.6, 0.4)) {
		t.Errorf("the pivot did not follow a right drag, and is at %v", w.locate(sphereX+9, sphereY))
	}
	distance := view.Orbit.Distance
	if w.scroll(pane, fyne.Position{}, 1); view.Orbit.Distance >= distance || pane.Rendered.Scene.Coarse {
		t.Error("scrolling did not end in a full-detail image from a shorter distance")
	}

	w.click("View from the sensor")
	onMesh := w.locate(30, 40)
	if w.click("2D"); !isNear(onMesh, w.locate(30, 40)) {
		t.Errorf("from the sensor a pixel is at %v, but in 2D at %v", onMesh, w.locate(30, 40))
	}
	w.click("3D")
	w.pressKey(fyne.KeyF)
	for _, id := range []action.ID{action.ToggleWireframe, action.ToggleAntialias, action.ToggleGrazingLight, action.ToggleEdges} {
		w.runAction(id)
		expectChange(w.actions.Get(id).Label, 0.0005)
		w.runAction(id)
	}

	leftMinusRight := func() int {
		return int(w.colourAt(uitest.Width/2-15, uitest.Height/2).G) - int(w.colourAt(uitest.Width/2+15, uitest.Height/2).G)
	}
	w.click("Move the lamp")
	w.drag(pane, 0, w.panePosition(0.5, 0.5), w.panePosition(0.1, 0.5))
	fromLeft := leftMinusRight()
	if w.drag(pane, 0, w.panePosition(0.9, 0.5)); fromLeft < 30 || leftMinusRight() > -30 {
		t.Errorf("the sphere's left side is brighter by %d with the lamp at the left, and by %d with it at the right", fromLeft, leftMinusRight())
	}
}

func TestLightIsShownAndEdited(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	expected := w.Solver.Snapshot().Light
	w.expectText("fitted")
	w.typeLightCoefficient(3, "0.25")
	expected[3] = 0.25
	w.expectText("0.250")
	w.expectSolution(uitest.Iterations, func(options *sfs.Options) { options.Light = &expected })
	w.typeLightCoefficient(0, "bright")
	w.expectText("is not a number")
	w.click("Fit the light again")
	w.expectSolution(uitest.Iterations)
}

func TestThemeAppliesToPanelsAndViewport(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	for mode, isDark := range map[widget.ThemeMode]bool{widget.LightMode: false, widget.DarkMode: true} {
		w.setTheme(mode)
		w.waitUntilIdle()
		sidebar, background := color.GrayModel.Convert(w.frame.Canvas().Capture().At(3, 300)).(color.Gray), w.mainImage().RGBAAt(1, 1)
		if background != chart.Background(isDark) || sidebar.Y < 128 != isDark {
			t.Errorf("the %s theme has the sidebar colour %v and the viewport colour %v", mode, sidebar, background)
		}
	}
	w.close()
	if next := newEmptyWindow(t, sfs.CPU(), w.configDirectory); next.Store.Theme != w.Store.Theme {
		t.Error("the theme is not persisted")
	}
}

func TestWindowFitsSmallScreen(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	w.runAction(action.PinRun)
	w.runAction(action.BrushTool)
	w.drag(w.mainPane(), 0, w.panePosition(0.1, 0.1))
	w.runAction(action.OrbitTool)
	for _, show := range []func(){func() { w.runAction(action.StartSweep) }, func() { w.click("Results") }} {
		show()
		if size := w.root.MinSize(); size.Width > minWindowSize.Width || size.Height > minWindowSize.Height {
			t.Errorf("with the tab %s the window's minimum size is %v", w.Views.Tab, size)
		}
	}
}

func TestProbeIsExactAtAnyScale(t *testing.T) {
	for _, scale := range []float32{1, 1.5, 2} {
		w := newSolvedWindow(t, uitest.SphereFrame())
		w.frame.Canvas().(test.WindowlessCanvas).SetScale(scale)
		w.pressKey(fyne.Key1)
		w.showLayer(sfs.DifferenceLayer)
		size := w.mainPane().Size()
		if actual := w.mainImage().Rect.Size(); actual != image.Pt(int(size.Width*scale+0.5), int(size.Height*scale+0.5)) {
			t.Errorf("at scale %g a pane of %v has %v pixels", scale, size, actual)
		}
		// From the sensor, both the mesh and the image are fitted into the pane, which determines where a pixel is.
		w.pressKey(fyne.KeyV)
		pitch := min(size.Width/uitest.Width, size.Height/uitest.Height)
		for _, mode := range []string{"2D", "3D"} {
			w.click(mode)
			for _, pixel := range []image.Point{{sphereX, sphereY}, {48, 60}, {80, 41}} {
				position := fyne.NewPos(size.Width/2+(float32(pixel.X)+0.5-uitest.Width/2)*pitch, size.Height/2+(float32(pixel.Y)+0.5-uitest.Height/2)*pitch)
				w.mainPane().MouseIn(newMouseEvent(position, 0, 0))
				if w.waitUntilIdle(); w.Probe.Reading.Pixel != pixel {
					t.Fatalf("at scale %g in %s the probe is at %v, expected %v", scale, mode, w.Probe.Reading.Pixel, pixel)
				}
				w.expectReadingAt(pixel)
			}
		}
		w.close()
	}
}

func (w *testWindow) expectReadingAt(pixel image.Point) {
	w.t.Helper()
	for _, layer := range w.Views.AvailableLayers() {
		values := w.readLayer(layer)
		for channel := range values.Channels {
			actual, expected := w.Probe.Reading.Values[layer.Name][channel], values.At(pixel.X, pixel.Y, channel)
			if math.Float32bits(actual) != math.Float32bits(expected) {
				w.t.Errorf("%s reads %v, expected %v", layer.Name, actual, expected)
			}
		}
	}
	w.expectText(panel.FormatLayerValue(sfs.DepthLayer, w.Probe.Reading.Values[sfs.DepthLayer.Name]))
}
