package ui

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/app"
	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/chiaro/chiaro/assets"
	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/ui/cli"
	_ "github.com/chiaro/chiaro/ui/locale" // for its side effect
)

// Run shows the window until it is closed. It must be called on the main goroutine.
func Run(config cli.WindowConfig) error { return run(config, func(*window) {}) }

func run(config cli.WindowConfig, onStarted func(*window)) error {
	awaitBackend := gpu.Start(config.Backend) // concurrently with GL, which is as slow to start
	screenSize, err := queryScreenSize()
	if err != nil {
		return fmt.Errorf("the window cannot open: %w; `chiaro refine` does the same work without a display", err)
	}
	choice, err := awaitBackend()
	if err != nil {
		return err
	}
	configRoot, err := os.UserConfigDir()
	if err != nil {
		configRoot = os.TempDir()
	}
	app.SetMetadata(fyne.AppMetadata{
		Name: "Chiaro", Icon: fyne.NewStaticResource("chiaro.svg", assets.Icon),
		Migrations: map[string]bool{"fyneDo": true},
	})
	fyneApp := app.NewWithID("") // with an ID, Fyne would write a preferences file that nothing reads
	removeStopHook(fyneApp.Lifecycle())
	waiter := &idleWaiter{}
	queue := newMainQueue(waiter.dispatch)
	w := newWindow(fyneApp, choice, filepath.Join(configRoot, "chiaro"), queue.dispatch)
	defer w.close()
	w.openInitial(config)
	w.frame.SetMaster()
	w.frame.SetCloseIntercept(w.quit)
	w.frame.Resize(minWindowSize)
	w.frame.Show()
	scale := w.frame.Canvas().Scale()
	w.frame.Resize(fyne.NewSize(screenSize.Width/scale, screenSize.Height/scale).Min(preferredWindowSize))
	fyneApp.Lifecycle().SetOnStarted(func() {
		go func() {
			renderer, err := render.OpenWithEventLoop(waiter.dispatchAndWait)
			w.Loop.Post(func() { w.setRenderer(renderer, err) })
			quitOnSignal(w)
		}()
		waiter.dispatch(func() { waiter.run(w.Loop.Context(), w.frame.Canvas()) })
		w.startFrameAnimation(queue)
		onStarted(w)
	})
	fyneApp.Run()
	return nil
}

// removeStopHook removes the hook with which Fyne saves its preferences, which Chiaro does not use. Fyne 2.7
// queues it for the main goroutine while closing that queue, and the process never exits if it is lost there.
func removeStopHook(lifecycle fyne.Lifecycle) {
	if hooks, ok := lifecycle.(interface{ SetOnStoppedHookExecuted(func()) }); ok {
		hooks.SetOnStoppedHookExecuted(nil)
	}
}

// quitOnSignal replaces Fyne's handler of SIGINT and SIGTERM, which would terminate GLFW during
// rendering. A second signal ends the process at once.
func quitOnSignal(w *window) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	signal.Reset(signals...)
	ctx, stop := signal.NotifyContext(w.Loop.Context(), signals...)
	<-ctx.Done()
	stop()
	w.Loop.Post(w.quit)
}

var minWindowSize, preferredWindowSize = fyne.NewSize(1120, 640), fyne.NewSize(1600, 960)

// queryScreenSize returns the screen's work area in pixels, or why no window can be opened. Fyne itself
// would log that failure and then panic.
func queryScreenSize() (fyne.Size, error) {
	if err := render.CheckDisplay(); err != nil {
		return fyne.Size{}, err
	}
	monitor := glfw.GetPrimaryMonitor()
	if monitor == nil {
		return minWindowSize, nil
	}
	_, _, width, height := monitor.GetWorkarea()
	return fyne.NewSize(float32(width), float32(height)), nil
}
