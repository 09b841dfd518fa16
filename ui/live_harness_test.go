package ui

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"image"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/ui/cli"
	"github.com/chiaro/chiaro/ui/internal/uitest"
)

const (
	// Fyne's desktop driver runs once per process, on the main goroutine. So the tests named TestLive and
	// the benchmarks run in a child process that has liveVariable set, around a real window.
	liveVariable = "CHIARO_LIVE_WINDOW"
	// framebufferVariable names the directory of the X server's framebuffer file.
	framebufferVariable = "CHIARO_LIVE_SCREEN"
)

var (
	soakDuration  = flag.Duration("soak", 4*time.Second, "how long the real window gets random input")
	soakSeed      = flag.Uint64("seed", 1, "the seed of that input")
	liveBackend   = flag.String("backend", gpu.Auto, "the real window's back end")
	liveDirectory = flag.String("frame", "", "a directory for the real window to open in place of the sample")

	processWindow *window
	processStart  = time.Now()
)

func TestMain(m *testing.M) {
	flag.Parse()
	if flag.Lookup("test.bench").Value.String() != "" {
		_, _ = flag.Set("test.run", "^$"), flag.Set("test.benchtime", "1x") // these flags exist
	} else if os.Getenv(liveVariable) == "" {
		os.Exit(m.Run())
	}
	home := uitest.Must(os.MkdirTemp("", "chiaro"))
	status := 1
	err := errors.Join(os.Setenv("XDG_CONFIG_HOME", home), os.Chdir(home))
	if err == nil {
		config := cli.WindowConfig{Spec: input.Spec{Folder: *liveDirectory}, Options: sfs.DefaultOptions(), Backend: *liveBackend}
		err = run(config, func(w *window) {
			processWindow = w
			log.SetOutput(stackTraceLog{})
			go func() {
				result := m.Run()
				w.Loop.Post(func() { status = result; w.quit() })
			}()
		})
	}
	log.SetOutput(io.Discard) // Fyne still watches the directory
	if err := errors.Join(err, os.RemoveAll(home)); err != nil {
		fmt.Println(err)
	}
	os.Exit(status)
}

// stackTraceLog adds a stack trace to each of Fyne's errors.
type stackTraceLog struct{}

func (stackTraceLog) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("Fyne error")) {
		debug.PrintStack()
	}
	return os.Stderr.Write(line)
}

// startXServer starts an X server for this test alone, and returns the value for DISPLAY.
func startXServer(t *testing.T, size string) string {
	for _, tool := range []string{"Xvfb", "xdotool", "setxkbmap"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(tool, " is not installed")
		}
	}
	t.Setenv(framebufferVariable, t.TempDir())
	server := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", size+"x24", "-nolisten", "tcp", "-noreset", "-fbdir", os.Getenv(framebufferVariable))
	output := bufio.NewReader(uitest.Must(server.StdoutPipe()))
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt) // it may have exited already
		_ = server.Wait()
	})
	return ":" + strings.TrimSpace(uitest.Must(output.ReadString('\n')))
}

// runLiveTests runs the tests that match pattern in a child process, with additional environment variables.
func runLiveTests(pattern string, environment ...string) (output string, err error) {
	child := exec.Command(uitest.Must(os.Executable()), "-test.v", "-test.run", pattern, "-test.timeout", fmt.Sprint(*soakDuration+15*time.Minute),
		"-soak", soakDuration.String(), "-seed", fmt.Sprint(*soakSeed), "-backend", *liveBackend, "-frame", *liveDirectory)
	child.Env = append(append(os.Environ(), liveVariable+"=1"), environment...)
	combined, err := child.CombinedOutput()
	return string(combined), err
}

// liveWindow drives the real window through the X server.
type liveWindow struct {
	*window
	t  testing.TB
	id string // of the X window
}

func newLiveWindow(t testing.TB) liveWindow {
	if processWindow == nil {
		t.Skip("runs within TestRealWindow")
	}
	w := liveWindow{window: processWindow, t: t}
	runOnMain(func() {
		w.frame.(driver.NativeWindow).RunNative(func(native any) { w.id = fmt.Sprint(native.(driver.X11WindowContext).WindowHandle) })
	})
	w.waitUntilIdle()
	return w
}

// runEachFrame calls isDone once per frame, just before Fyne paints, until it returns true. It returns the
// time at which that last frame had been painted.
func runEachFrame(isDone func() bool) time.Time { return runEachFrameWithInput(func() {}, isDone) }

// runEachFrameWithInput is runEachFrame, and also calls sendInput when Fyne handles each frame's input.
func runEachFrameWithInput(sendInput func(), isDone func() bool) time.Time {
	painted, isFinished := make(chan time.Time, 1), false
	getPaintEnd := sync.OnceValue(time.Now) // after a paint, Fyne runs either its queue or the next frame
	inputAnimation := &fyne.Animation{Duration: time.Hour, Tick: func(float32) {
		if isFinished {
			getPaintEnd()
		} else {
			sendInput()
		}
	}}
	var paintAnimation *fyne.Animation
	paintAnimation = &fyne.Animation{Duration: time.Hour, Tick: func(float32) {
		if !isFinished && isDone() {
			isFinished = true
			fyne.Do(func() { inputAnimation.Stop(); paintAnimation.Stop(); painted <- getPaintEnd() })
		}
	}}
	// Animations tick in the order in which they were started. Fyne's queue never runs during a tick.
	fyne.Do(func() {
		inputAnimation.Start()
		processWindow.redrawState.frameAnimation.Stop()
		processWindow.redrawState.frameAnimation.Start()
		paintAnimation.Start()
	})
	return <-painted
}

func runOnMain(f func()) { getOnMain(func() bool { f(); return true }) }

func getOnMain[T any](get func() T) T {
	result := make(chan T)
	processWindow.Loop.Post(func() { result <- get() })
	return <-result
}

func (w liveWindow) waitUntil(description string, condition func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !getOnMain(condition); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("timeout waiting for %s", description)
		}
	}
}

func (w liveWindow) waitUntilIdle() {
	w.t.Helper()
	w.waitUntil("an idle window", func() bool { return w.viewport.Renderer != nil && w.Solver.HasSnapshot() && !w.isBusy() })
}

func (w liveWindow) runTool(name string, arguments ...string) {
	w.t.Helper()
	if output, err := exec.Command(name, arguments...).CombinedOutput(); err != nil {
		w.t.Fatalf("%s: %v: %s", name, err, output)
	}
}

func (w liveWindow) xdotool(format string, values ...any) {
	w.t.Helper()
	w.runTool("xdotool", strings.Fields(fmt.Sprintf(format, values...))...)
}

// toWindowPixel converts a position within an object to a pixel of the window.
func (w liveWindow) toWindowPixel(o fyne.CanvasObject, position fyne.Position) image.Point {
	return image.Pt(w.frame.Canvas().PixelCoordinateForPosition(w.app.Driver().AbsolutePositionForObject(o).Add(position)))
}

func (w liveWindow) movePointer(getPixel func() image.Point) {
	pixel := getOnMain(getPixel)
	w.xdotool("windowfocus %s mousemove --window %[1]s %d %d sleep 0.05", w.id, pixel.X, pixel.Y)
}

func (w liveWindow) click(label string) {
	w.t.Helper()
	w.waitUntil("the button "+label, func() bool { return w.findButton(label) != nil })
	w.movePointer(func() image.Point { return w.toWindowPixel(w.findButton(label), fyne.NewPos(8, 8)) })
	w.xdotool("click 1")
}

// closeOverlays closes all dialogs and menus. It runs on the main goroutine.
func (w liveWindow) closeOverlays() {
	for overlays := w.frame.Canvas().Overlays(); overlays.Top() != nil; {
		if w.dialogs.Stack.Close(); w.dialogs.Stack.Top() == nil && overlays.Top() != nil {
			overlays.Top().Hide()
			overlays.Remove(overlays.Top())
		}
	}
}

// captureScreen returns the X server's framebuffer, with red and blue swapped.
func (w liveWindow) captureScreen() *image.RGBA {
	runEachFrame(func() bool { return true })
	w.xdotool("windowmove %s 0 0 sleep 0.2", w.id)
	dump := uitest.Must(os.ReadFile(filepath.Join(os.Getenv(framebufferVariable), "Xvfb_screen0")))
	field := func(index int) int { return int(binary.BigEndian.Uint32(dump[4*index:])) } // of the XWD header
	const headerSize, width, height, stride, colourCount = 0, 4, 5, 12, 19
	return &image.RGBA{Pix: dump[field(headerSize)+12*field(colourCount):], Stride: field(stride), Rect: image.Rect(0, 0, field(width), field(height))}
}
