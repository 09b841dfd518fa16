//go:build unix

package ui

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/sfs/session"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/viewport"
	"github.com/chiaro/chiaro/ui/widget"
)

// showsFinalResult reports whether the main pane's image is of the finished run of the current options.
func (w *window) showsFinalResult() bool {
	rendered := w.mainPane().Rendered
	snapshot := rendered.Scene.Snapshot()
	return rendered.Image != nil && !rendered.Scene.Coarse && snapshot.Options == w.Editor.Options() && snapshot.Stop != sfs.Running
}

func toMilliseconds(duration time.Duration) float64 { return duration.Seconds() * 1000 }

// getCPUTime returns the CPU time of all of the process's threads.
func getCPUTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measureOrbit drags the camera in circles while calling onFrame, and reports the rate of new images and
// the longest interval between two polls of the pointer.
func (w liveWindow) measureOrbit(b *testing.B, layout model.Layout, onFrame func()) {
	const duration = 3 * time.Second
	pane, angle := w.mainPane(), 0.0
	pointer := func() fyne.Position {
		return fyne.NewPos(pane.Size().Width*0.6+40*float32(math.Cos(angle)), pane.Size().Height/2+40*float32(math.Sin(angle)))
	}
	advance := func() {
		angle += 0.05
		pane.Dragged(&fyne.DragEvent{Position: pointer()})
	}
	runOnMain(func() { w.Views.Layout = layout; w.refresh() })
	w.waitUntilIdle()
	runOnMain(func() { pane.MouseDown(newMouseEvent(pointer(), desktop.MouseButtonPrimary, 0)) })
	// The first moves are within the click tolerance, so counting starts once the camera rotates.
	runEachFrameWithInput(advance, func() bool { return pane.Rendered.Scene.Coarse })
	var lastScene viewport.Scene
	var longestInterval time.Duration
	var firstImageTime time.Time
	imageCount, start, lastPoll, initialCPUTime := 0, time.Now(), time.Now(), getCPUTime(b)
	runEachFrameWithInput(func() { onFrame(); advance() }, func() bool {
		if longestInterval, lastPoll = max(longestInterval, time.Since(lastPoll)), time.Now(); pane.Rendered.Scene != lastScene {
			if imageCount, lastScene = imageCount+1, pane.Rendered.Scene; imageCount == 1 {
				firstImageTime = lastPoll
			}
		}
		return time.Since(start) > duration
	})
	b.ReportMetric(float64(imageCount-1)/lastPoll.Sub(firstImageTime).Seconds(), "frames/s")
	b.ReportMetric(toMilliseconds(getCPUTime(b)-initialCPUTime)/float64(imageCount), "ms-CPU/frame")
	b.ReportMetric(toMilliseconds(longestInterval), "ms-longest-wait")
	runOnMain(func() { pane.DragEnd(); w.Opener.OpenDocument(w.Editor.Document()) })
	w.waitUntilIdle()
}

var timeToFirstResult = sync.OnceValue(func() time.Duration {
	runEachFrame(processWindow.showsFinalResult)
	return time.Since(processStart)
})

// BenchmarkWindow measures the real window on the display in DISPLAY. Each sub-benchmark runs once.
func BenchmarkWindow(b *testing.B) {
	timeToFirstResult()
	w := newLiveWindow(b)
	fmt.Println(getOnMain(func() string {
		return fmt.Sprint(w.Solver.State.Backend.Name(), "; shared buffers: ", w.viewport.SharesBuffers, "; ", w.viewport.Renderer.Info(), "; pane ", w.mainPane().PixelSize())
	}))
	run := func(name string, measure func(*testing.B)) {
		b.Run(name, func(b *testing.B) {
			measure(b)
			b.ReportMetric(0, "ns/op")
		})
	}
	run("start", func(b *testing.B) { b.ReportMetric(toMilliseconds(timeToFirstResult()), "ms-to-refined-picture") })
	for _, layout := range []model.Layout{model.OnePane, model.WipePanes, model.FourPanes} {
		run("orbit/"+string(layout), func(b *testing.B) { w.measureOrbit(b, layout, func() {}) })
	}
	run("orbit-while-playing", func(b *testing.B) {
		w.measureOrbit(b, model.WipePanes, func() {
			if state := w.Solver.State; !state.Pending && state.Activity == session.Idle {
				w.Solver.TogglePlayback()
			}
		})
	})
	slider, moveCount := getOnMain(func() *widget.Slider { return w.findSlider(w.settingHelp("shading-weight")) }), 0
	moveSlider := func() {
		moveCount++
		slider.MouseDown(newMouseEvent(slider.PositionOf(0.4+0.01*float64(moveCount%20)), desktop.MouseButtonPrimary, 0))
		slider.DragEnd()
	}
	run("orbit-while-sliding", func(b *testing.B) { w.measureOrbit(b, model.WipePanes, moveSlider) })
	run("slider", func(b *testing.B) {
		var firstLatencies, latencies, paintDurations []time.Duration
		runOnMain(w.mainPane().MouseOut) // the pointer is on the slider
		for range 15 {
			var moveTime, paintStart time.Time
			moveOnce := func() {
				if moveTime.IsZero() {
					moveTime = time.Now()
					moveCount += 6
					moveSlider()
				}
			}
			isFinal := false
			paintEnd := runEachFrameWithInput(moveOnce, func() bool {
				paintStart, isFinal = time.Now(), w.showsFinalResult()
				return w.mainPane().Rendered.Scene.Snapshot().Options.Weight("shading") == w.Editor.Options().Weight("shading")
			})
			firstLatencies, paintDurations = append(firstLatencies, paintEnd.Sub(moveTime)), append(paintDurations, paintEnd.Sub(paintStart))
			if !isFinal {
				paintEnd = runEachFrame(w.showsFinalResult)
			}
			latencies = append(latencies, paintEnd.Sub(moveTime))
			w.waitUntilIdle()
		}
		slices.Sort(paintDurations)
		b.ReportMetric(toMilliseconds(paintDurations[len(paintDurations)/2]), "ms-median-paint")
		slices.Sort(firstLatencies)
		slices.Sort(latencies)
		b.ReportMetric(toMilliseconds(firstLatencies[len(firstLatencies)/2]), "ms-median-first-picture")
		b.ReportMetric(toMilliseconds(latencies[len(latencies)/2]), "ms-median")
		b.ReportMetric(toMilliseconds(latencies[len(latencies)-1]), "ms-worst")
	})
	run("idle", func(b *testing.B) {
		const duration = 5 * time.Second
		time.Sleep(model.AutosaveDelay + 2*idleDelay)
		initialCPUTime := getCPUTime(b)
		time.Sleep(duration)
		b.ReportMetric(100*(getCPUTime(b)-initialCPUTime).Seconds()/duration.Seconds(), "%-of-a-core")
	})
}

// BenchmarkFeatures times the soak's scenarios on frames of three sizes, from a solved frame to the
// feature's effect, and reports the longest interval between two frames meanwhile.
func BenchmarkFeatures(b *testing.B) {
	w := newLiveWindow(b)
	for _, size := range []image.Point{{203, 151}, {640, 480}, {2024, 1518}} {
		b.Run(fmt.Sprintf("%dx%d", size.X, size.Y), func(b *testing.B) {
			w.t = b
			directory := uitest.WriteFrame(b, scene.DefaultSensor.Observe(scene.Table().Frame(size.X, size.Y), 1))
			runOnMain(func() { w.Opener.OpenPaths(directory) })
			w.waitUntilIdle()
			for _, scenario := range w.listSoakScenarios(getOnMain(w.Editor.Document), rand.New(rand.NewPCG(1, 0)), b.TempDir()) {
				b.Run(scenario.name, func(b *testing.B) { w.measureScenario(b, scenario) })
			}
		})
	}
}

func (w liveWindow) measureScenario(b *testing.B, scenario soakScenario) {
	w.t = b
	runOnMain(scenario.steps[0])
	w.waitUntilIdle()
	var longestInterval time.Duration
	steps, start, lastFrame := scenario.steps[1:], time.Now(), time.Now()
	runEachFrameWithInput(func() {
		if len(steps) > 0 && !w.isBusy() {
			steps[0]()
			steps = steps[1:]
			w.refresh()
		}
	}, func() bool {
		longestInterval, lastFrame = max(longestInterval, time.Since(lastFrame)), time.Now()
		return len(steps) == 0 && !w.isBusy() && scenario.isShown()
	})
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(toMilliseconds(time.Since(start)), "ms")
	b.ReportMetric(toMilliseconds(longestInterval), "ms-longest-wait")
}
