package ui

import (
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/sequence/sequencetest"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// resourceUsage is what the process holds. With software GL, the resident set includes GL's memory.
type resourceUsage struct{ heapMiB, residentMiB, gpuMiB, goroutineCount, workspaceCount int }

// isLongSoak reports whether the soak outlasts the first minutes, in which the drivers' caches fill.
func isLongSoak() bool { return *soakDuration >= 5*time.Minute }

// cancelActivity closes all overlays and ends all tasks, once the input sent so far has been handled.
func (w liveWindow) cancelActivity() {
	w.xdotool("windowsize %s 1366 768 sleep 0.05", w.id)
	runEachFrame(func() bool {
		w.closeOverlays()
		w.frame.Canvas().Unfocus()
		w.Tasks.CancelAll()
		return !w.Tasks.IsAnyRunning()
	})
}

// resetTo returns the window to its initial state with the given document.
func (w liveWindow) resetTo(document model.Document) {
	w.cancelActivity()
	runOnMain(func() {
		for _, result := range w.Results.All() {
			w.Results.Remove(result.ID)
		}
		w.Views.ViewSettings = model.DefaultViewSettings()
		w.Opener.OpenDocument(document)
	})
	w.waitUntilIdle()
}

func (w liveWindow) measureUsage() (usage resourceUsage) {
	if isLongSoak() {
		time.Sleep(6 * time.Second) // until the renderer and the GPU back end have trimmed their caches
	}
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	var totalPages, residentPages int
	if _, err := fmt.Sscan(string(uitest.Must(os.ReadFile("/proc/self/statm"))), &totalPages, &residentPages); err != nil {
		w.t.Fatal(err)
	}
	if output, err := exec.Command("nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits").Output(); err == nil {
		_, _ = fmt.Sscan(string(output), &usage.gpuMiB) // stays 0 if the driver reports none
	}
	usage.heapMiB, usage.residentMiB = int(stats.HeapAlloc>>20), residentPages*os.Getpagesize()>>20
	usage.goroutineCount, usage.workspaceCount = runtime.NumGoroutine(), compute.OpenWorkspaceCount()
	return usage
}

// generateInput returns the xdotool commands of one random gesture. It runs on the main goroutine.
func (w liveWindow) generateInput(random *rand.Rand) string {
	size := image.Pt(w.frame.Canvas().PixelCoordinateForPosition(fyne.NewPos(w.frame.Canvas().Size().Components())))
	moveTo := func(pixel image.Point) string {
		return fmt.Sprintf("mousemove --window %s %d %d sleep 0.02 ", w.id, pixel.X, pixel.Y)
	}
	moveAnywhere := func() string { return moveTo(image.Pt(random.IntN(size.X), random.IntN(size.Y))) }
	moveOnto := func(controls []widget.Drawable) string {
		control := controls[random.IntN(len(controls))]
		return moveTo(w.toWindowPixel(control, fyne.NewPos(random.Float32()*control.Size().Width, random.Float32()*control.Size().Height)))
	}
	controls := slices.DeleteFunc(findVisible[widget.Drawable](w.topContent()), func(c widget.Drawable) bool { _, isPassive := c.(*widget.Drawing); return isPassive })
	viewport := []widget.Drawable{w.viewport}
	button := 1 + max(0, random.IntN(7)-4)
	drag := func(from, via, to string) string {
		return fmt.Sprintf("%smousedown %d %s%smouseup %[2]d", from, button, via, to)
	}
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	switch percentile := random.IntN(100); {
	case percentile < 25:
		return moveOnto(controls) + "click 1"
	case percentile < 35:
		return moveAnywhere() + fmt.Sprint("click --repeat 2 --delay 30 ", button)
	case percentile < 47:
		return drag(moveOnto(controls), moveAnywhere(), moveAnywhere())
	case percentile < 60:
		return drag(moveOnto(viewport), moveOnto(viewport), moveOnto(viewport))
	case percentile < 66:
		return moveAnywhere() + fmt.Sprint("click --repeat 3 --delay 10 ", 4+random.IntN(2))
	case percentile < 70:
		return fmt.Sprintf("windowsize %s %d %d", w.id, 700+random.IntN(667), 400+random.IntN(369))
	case percentile < 75:
		return "key " + pick("0 key 0", "minus key 1", "9 key e key 9", "period key 5", "b") + " key Return"
	case percentile < 80:
		return "key " + pick("", "ctrl+", "shift+") + pick("Pause", "XF86AudioRaiseVolume", "odiaeresis", "Cyrillic_zhe", "Greek_lambda", "F20")
	}
	bound := slices.DeleteFunc(w.actions.All(), func(a *action.Action) bool { return a.Key == "" })
	toKeysym := strings.NewReplacer("Ctrl", "ctrl", "Shift", "shift", "Esc", "Escape", "Space", "space", "Page", "Page_", "[", "bracketleft", "]", "bracketright", ".", "period")
	key := toKeysym.Replace(bound[random.IntN(len(bound))].KeyText())
	if last := len(key) - 1; last == 0 || key[last-1] == '+' {
		key = strings.ToLower(key)
	}
	return "key " + key
}

// confineFileDialog closes a dialog that has a text input, or saves into directory, before a click can
// lead it elsewhere. It runs on the main goroutine.
func (w liveWindow) confineFileDialog(random *rand.Rand, directory string) {
	if top := w.dialogs.Stack.Top(); top == nil || len(findVisible[*widget.Input](top)) == 0 {
		return
	}
	if save := w.findButton("Save"); save != nil && random.IntN(2) == 0 {
		w.dialogInput().SetTextAtEnd(filepath.Join(directory, fmt.Sprint(random.Uint32(), filepath.Base(w.dialogInput().Text))))
		test.Tap(save)
	} else {
		w.dialogs.Stack.Close()
	}
}

// beginSoak disables quitting, points the file pickers at a temporary directory, and returns the document.
func (w liveWindow) beginSoak() (document model.Document, outputDirectory string) {
	outputDirectory = w.t.TempDir()
	return getOnMain(func() model.Document {
		w.actions.Get(action.Quit).Run, w.Exporter.Directory = func() {}, outputDirectory
		return w.Editor.Document()
	}), outputDirectory
}

func (w liveWindow) expectResultIsShown() {
	if getOnMain(func() bool {
		return w.mainPane().Rendered.Image == nil || w.Solver.State.Err != nil || w.Solver.State.FallbackCause != nil
	}) {
		w.t.Error("the window no longer shows a result")
	}
}

func TestLiveEveryKeyOfSeveralLayouts(t *testing.T) {
	w := newLiveWindow(t)
	initial, _ := w.beginSoak()
	var unknownKeyCount int
	runOnMain(func() {
		w.Opener.OpenPaths(uitest.WriteFrame(t, uitest.SphereFrame()))
		w.frame.Canvas().SetOnTypedKey(func(e *fyne.KeyEvent) {
			if e.Name == fyne.KeyUnknown {
				unknownKeyCount++
			}
			w.handleTypedKey(e)
		})
	})
	const firstKeycode, lastKeycode, chunkSize = 10, 255, 41
	// With an even number of layouts the lock keys end as they began.
	for _, layout := range []string{"de", "ru", "gr", "us"} {
		w.waitUntilIdle()
		w.runTool("setxkbmap", layout)
		for first := firstKeycode; first <= lastKeycode; first += chunkSize {
			var keycodes []string
			for keycode := first; keycode < first+chunkSize && keycode <= lastKeycode; keycode++ {
				keycodes = append(keycodes, fmt.Sprint(keycode))
			}
			w.xdotool("windowfocus %s key --delay 2 %s", w.id, strings.Join(keycodes, " "))
			runEachFrame(func() bool { w.closeOverlays(); return true })
		}
		w.waitUntil("an unnamed key of the layout "+layout, func() bool { return unknownKeyCount > 0 })
		runOnMain(func() { unknownKeyCount = 0 })
	}
	w.resetTo(initial)
	w.expectResultIsShown()
}

func TestLiveSoak(t *testing.T) {
	w := newLiveWindow(t)
	inputs := []string{uitest.WriteFrame(t, uitest.TableFrame()), uitest.WriteFrame(t, uitest.SphereFrame()), sequencetest.TableFrames(5).Write(t)}
	random := rand.New(rand.NewPCG(*soakSeed, 0))
	initial, outputDirectory := w.beginSoak()
	runOnMain(func() { w.Opener.OpenPaths(inputs[1]) })
	w.waitUntilIdle()
	smallDocument := getOnMain(w.Editor.Document)
	reset := func() {
		w.resetTo(smallDocument) // another frame closes the preview's solver
		w.resetTo(initial)
	}
	scenarioDocument, gesturesPerScenario := smallDocument, 7
	if isLongSoak() {
		scenarioDocument, gesturesPerScenario = initial, 30
	}
	scenarios := w.listSoakScenarios(scenarioDocument, random, outputDirectory)
	minGestureCount := gesturesPerScenario * len(scenarios)
	reset()
	baseline, gestureCount := w.measureUsage(), 0
	usages := make([]resourceUsage, min(5, 1+int(*soakDuration/(10*time.Second))))
	for i := range usages {
		for end := time.Now().Add(*soakDuration / time.Duration(len(usages))); time.Now().Before(end) || gestureCount < minGestureCount; gestureCount++ {
			if gestureCount%gesturesPerScenario == 0 {
				w.runScenario(scenarios[gestureCount/gesturesPerScenario%len(scenarios)], gestureCount < minGestureCount || random.IntN(2) == 0)
			}
			w.xdotool("windowfocus %s %s sleep 0.03", w.id, getOnMain(func() string {
				w.confineFileDialog(random, outputDirectory)
				if random.IntN(150) == 0 {
					w.Opener.OpenPaths(inputs[random.IntN(len(inputs))])
				}
				// Thousands of Gauss-Newton steps would leave no time for anything else.
				if options := w.Editor.Options(); options.Iterations > 300 || options.LinearIterations > 20 {
					w.Editor.EditOptions(model.NoMerge, func(options *sfs.Options) { options.Iterations, options.LinearIterations = 60, 5 })
				}
				return w.generateInput(random)
			}))
		}
		reset()
		usages[i] = w.measureUsage()
		if t.Logf("after %d gestures: %+v", gestureCount, usages[i]); usages[i].workspaceCount > baseline.workspaceCount {
			t.Errorf("%d workspaces are open, and the same state had %d", usages[i].workspaceCount, baseline.workspaceCount)
		}
	}
	if isLongSoak() {
		const toleranceMiB, goroutineTolerance = 128, 8
		early, last := usages[1], usages[len(usages)-1]
		if max(last.heapMiB-early.heapMiB, last.residentMiB-early.residentMiB, last.gpuMiB-early.gpuMiB) > toleranceMiB || last.goroutineCount > early.goroutineCount+goroutineTolerance {
			t.Errorf("the usage grew from %+v to %+v", early, last)
		}
	}
	w.expectResultIsShown()
}
