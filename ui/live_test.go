package ui

import (
	"fmt"
	"image"
	"math"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

func TestRealWindow(t *testing.T) {
	// The race detector slows the solver about fifty times, so it gets a smaller frame than the sample.
	if info, ok := debug.ReadBuildInfo(); ok && *liveDirectory == "" && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		*liveDirectory = uitest.WriteFrame(t, uitest.SphereFrame())
	}
	output, err := runLiveTests("^TestLive", "DISPLAY="+startXServer(t, "1366x768"))
	if t.Log(output); err != nil || strings.Contains(output, "Fyne error") || strings.Contains(output, "Error in Fyne") {
		t.Error("the real window failed: ", err)
	}
}

func TestRealWindowAtOtherScales(t *testing.T) {
	display := startXServer(t, "2200x1300")
	for _, scale := range []string{"1.5", "2"} {
		if output, err := runLiveTests("^TestLiveProbe", "DISPLAY="+display, "FYNE_SCALE="+scale); err != nil {
			t.Errorf("at scale %s: %v\n%s", scale, err, output)
		}
	}
}

func TestNoDisplayErrorSuggestsRefine(t *testing.T) {
	expectError := func(cause string, environment ...string) {
		output, err := runLiveTests("^$", environment...)
		if err == nil || !strings.Contains(output, cause) || !strings.Contains(output, "chiaro refine") || strings.Count(output, "\n") != 1 {
			t.Errorf("with %v the process ends with %v:\n%s", environment, err, output)
		}
	}
	if runtime.GOOS != "linux" {
		t.Skip("needs the environment variables of X11 and Mesa")
	}
	expectError("no display", "DISPLAY=", "LANG=C.UTF-8")
	expectError("no OpenGL 3.3", "DISPLAY="+startXServer(t, "640x480"), "MESA_GL_VERSION_OVERRIDE=2.1")
}

func TestLiveExitWaitsForNoHook(t *testing.T) {
	if lifecycle := newLiveWindow(t).app.Lifecycle(); lifecycle.(interface{ OnStopped() func() }).OnStopped() != nil {
		t.Error("Fyne has a stop hook, which can deadlock the exit")
	}
}

func TestLiveProbe(t *testing.T) {
	w := newLiveWindow(t)
	w.xdotool("windowfocus %s mousemove 5 5 key h key 1 key v key m", w.id) // the pointer starts at the centre, and a move to there must be an event
	w.waitUntil("one 2D pane", func() bool { return w.Views.Layout == model.OnePane && !w.Views.ActivePane().View.Mesh && !w.isBusy() })
	// At any scale, the image is fitted into the pane's pixels.
	origin := getOnMain(func() image.Point { return w.toWindowPixel(w.mainPane(), fyne.Position{}) })
	size := getOnMain(func() image.Point { return w.mainPane().Rendered.Image.Rect.Size() })
	surface := getOnMain(func() image.Point { return model.SizeOf(w.Solver.Snapshot()) })
	pitch := min(float64(size.X)/float64(surface.X), float64(size.Y)/float64(surface.Y))
	toSurface := func(pixel, paneSize, surfaceSize int) float64 {
		return (float64(pixel)+0.5-float64(paneSize)/2)/pitch + float64(surfaceSize)/2
	}
	for _, offset := range []image.Point{{0, 0}, {-211, 97}, {140, -183}} {
		pixel := size.Div(2).Add(offset)
		w.movePointer(func() image.Point { return origin.Add(pixel) })
		x, y := toSurface(pixel.X, size.X, surface.X), toSurface(pixel.Y, size.Y, surface.Y)
		w.waitUntil(fmt.Sprintf("a reading at (%.2f, %.2f)", x, y), func() bool {
			// Fyne positions the pane to within half a screen pixel.
			actual, tolerance := w.Probe.Reading.Pixel, 0.5+0.5/pitch
			return !w.isBusy() && math.Abs(float64(actual.X)+0.5-x) <= tolerance && math.Abs(float64(actual.Y)+0.5-y) <= tolerance
		})
	}
	w.xdotool("key h key 3 key f key m")
	w.waitUntil("the wipe", func() bool { return w.Views.Layout == model.WipePanes && w.Views.ActivePane().View.Mesh && !w.isBusy() })
}

func TestLiveStepSlideAndExport(t *testing.T) {
	w := newLiveWindow(t)
	rightHalf := getOnMain(func() image.Rectangle {
		pane := w.mainPane()
		return image.Rectangle{Min: w.toWindowPixel(pane, fyne.NewPos(pane.Size().Width/2, 0)), Max: w.toWindowPixel(pane, fyne.NewPos(pane.Size().Components()))}
	})
	solved := w.captureScreen()

	w.click("Reset")
	w.waitUntil("the first stage", func() bool { return !w.Solver.CanReset() && !w.isBusy() })
	w.click("Step  ")
	w.xdotool("key Right")
	w.waitUntil("iteration 2", func() bool { return w.Solver.Snapshot().Iteration == 2 && !w.isBusy() })
	if fraction := changedFractionIn(solved, w.captureScreen(), rightHalf); fraction < 0.2 {
		t.Errorf("iteration 2 differs from the result in %.2f of the pixels", fraction)
	}

	slider := getOnMain(func() *widget.Slider { return w.findSlider(w.settingHelp("shading-weight")) })
	w.movePointer(func() image.Point { return w.toWindowPixel(slider, slider.PositionOf(0.5)) })
	w.xdotool("mousedown 1")
	w.movePointer(func() image.Point { return w.toWindowPixel(slider, slider.PositionOf(0.2)) })
	w.movePointer(func() image.Point { return w.toWindowPixel(slider, fyne.NewPos(-5, 30)) })
	w.xdotool("mouseup 1")
	w.waitUntil("a result without shading", func() bool {
		return w.Solver.Snapshot().Options.Weight("shading") == 0 && !w.Solver.CanStep() && !w.isBusy()
	})
	if fraction := changedFractionIn(solved, w.captureScreen(), rightHalf); fraction < 0.2 {
		t.Errorf("the slider changed %.2f of the pixels", fraction)
	}

	path := filepath.Join(t.TempDir(), "typed.ply")
	w.click("Export")
	w.waitUntil("the dialog", func() bool { return w.dialogs.Stack.Top() != nil })
	w.xdotool("key ctrl+a type %s", path)
	w.xdotool("key Return")
	w.waitUntil("the export", func() bool { return strings.HasPrefix(w.Status.Message, "Exported") })
	if vertexCount, pixelCount := countPLYElements(t, path, "vertex"), getOnMain(w.countValidPixels); vertexCount > pixelCount || vertexCount < pixelCount*99/100 {
		t.Errorf("the mesh has %d vertices for %d pixels", vertexCount, pixelCount)
	}

	time.Sleep(2*idleDelay + waitTimeout/2) // a key must also reach a window that is waiting for events
	w.xdotool("key ctrl+z")
	w.waitUntil("the default options", func() bool { return w.Editor.Options() == sfs.DefaultOptions() })
}
