package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/go-gl/gl/v3.3-core/gl"

	"github.com/chiaro/chiaro/assets"
	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

func TestTiledRenderingMatchesSinglePass(t *testing.T) {
	r, tiled, snapshot := openRenderer(t), openRenderer(t), solveFrame(t, scene.Painted().Frame(64, 48), 0)
	requireNoError(t, tiled.do(func(p *glState) { p.tile = 32 }))
	p := Pane{Snapshot: snapshot, View: imageView(sfs.AlbedoLayer), Wipe: &Wipe{snapshot, view.Default(), 0.45}}
	p.View.Antialias = true
	whole := image.NewRGBA(image.Rect(-9, -9, 120, 90))
	part := whole.SubImage(image.Rect(0, 0, 101, 77)).(*image.RGBA)
	requireNoError(t, tiled.Draw(part, p))
	if n := countDifferences(part, drawPane(t, r, p, 101, 77), 4); n > 8 {
		t.Errorf("%d pixels differ", n)
	}
	if n := countPixels(whole, func(_, _ int, c color.RGBA) bool { return c.A != 0 }); n != 101*77 {
		t.Errorf("%d pixels were written, expected %d", n, 101*77)
	}
}

func TestFigureSizeAndColourBar(t *testing.T) {
	r := openRenderer(t)
	p := Pane{Snapshot: solveFrame(t, scene.Bumpy().Frame(64, 48), 0), View: imageView(sfs.DepthLayer)}
	for _, size := range []image.Point{{400, 300}, {20000, 140}} {
		figure, err := r.Figure(p, size)
		requireNoError(t, err)
		left, y := (size.X-min(size.X-24, 560))/2, size.Y-25
		if figure.Rect.Size() != size || figure.RGBAAt(left, y) != assets.Sequential()[0] || figure.RGBAAt(size.X-left-1, y) != assets.Sequential()[255] {
			t.Errorf("%v: got %v with a bar from %v to %v", size, figure.Rect, figure.RGBAAt(left, y), figure.RGBAAt(size.X-left-1, y))
		}
		if nearest := figure.RGBAAt(size.X/2, (size.Y-chart.LegendHeight)/2); colourDistance(nearest, assets.Sequential()[0]) > 20 {
			t.Errorf("%v: the ball's middle is %v", size, nearest)
		}
	}
	for _, size := range []image.Point{{0, 5}, {40000, 5}, {30000, 30000}} {
		if _, err := r.Figure(p, size); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("%dx%d", size.X, size.Y)) {
			t.Errorf("%v: %v", size, err)
		}
	}
}

func TestRecoversFromOversizedTexture(t *testing.T) {
	r := openRenderer(t)
	requireNoError(t, r.do(func(p *glState) { p.maxTexture = 50 }))
	err := r.Draw(image.NewRGBA(image.Rect(0, 0, 9, 9)), Pane{Snapshot: solveFrame(t, scene.Bumpy().Frame(64, 48), 0), View: view.Default()})
	if err == nil || !strings.Contains(err.Error(), "--max-size") {
		t.Errorf("got %v", err)
	}
	if countForeground(drawPane(t, r, Pane{Snapshot: solveFrame(t, scene.Bumpy().Frame(32, 24), 0), View: view.Default()}, 20, 20)) == 0 {
		t.Error("nothing is drawn after the failure")
	}
}

func TestAnimationCoversAllIterations(t *testing.T) {
	r, frame, size := openRenderer(t), scene.DefaultSensor.Observe(scene.Bumpy().Frame(96, 72), 1), image.Pt(200, 200)
	p := Pane{Snapshot: solveFrame(t, frame, 5), View: imageView(sfs.NormalsLayer)}
	var file bytes.Buffer
	var done []float64
	requireNoError(t, r.Animate(context.Background(), &file, p, size, sfs.CPU(), func(share float64) { done = append(done, share) }))
	movie, err := gif.DecodeAll(&file)
	requireNoError(t, err)
	if len(movie.Image) != 6 || len(done) != 6 || done[5] != 1 {
		t.Fatalf("%d frames, progress %v", len(movie.Image), done)
	}
	for i, snapshot := range map[int]*sfs.Snapshot{0: solveFrame(t, frame, 0), 5: p.Snapshot} {
		expected := drawPane(t, r, Pane{Snapshot: snapshot, View: p.View}, size.X, size.Y-chart.LegendHeight)
		if n := countPixels(expected, func(x, y int, c color.RGBA) bool { return colourDistance(c, movie.Image[i].At(x, y).(color.RGBA)) > 14 }); n > 20 {
			t.Errorf("frame %d: %d pixels differ", i, n)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	if err := r.Animate(ctx, io.Discard, p, size, sfs.CPU(), func(float64) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled animation gave %v", err)
	}
}

func TestSampleIterationsIsMonotonic(t *testing.T) {
	for last := range 500 {
		shown := sampleIterations(last)
		if len(shown) > maxFrames || shown[len(shown)-1] != last || !slices.IsSorted(shown) || len(slices.Compact(slices.Clone(shown))) != len(shown) {
			t.Fatalf("%d: %v", last, shown)
		}
	}
}

// countLiveObjects queries GL, not the cache.
func countLiveObjects(t *testing.T, r *Renderer) (objects int) {
	requireNoError(t, r.do(func(*glState) {
		for name := range uint32(5000) {
			for _, is := range []func(uint32) bool{gl.IsTexture, gl.IsBuffer, gl.IsFramebuffer} {
				if is(name) {
					objects++
				}
			}
		}
	}))
	return objects
}

func TestIdleRendererTrimsCaches(t *testing.T) {
	frame := scene.Bumpy().Frame(24, 18)
	var panes [3 * generationsPerFrame]Pane
	for i := range panes {
		panes[i] = Pane{Snapshot: solveFrame(t, frame, 0), View: view.Default()}
	}
	drawAll := func(r *Renderer, panes []Pane) (last *image.RGBA) {
		for _, p := range panes {
			last = drawPane(t, r, p, 40, 30)
		}
		return last
	}
	fresh, used := openRenderer(t), openRenderer(t)
	drawAll(fresh, panes[len(panes)-generationsPerFrame:])
	expected, before := countLiveObjects(t, fresh), drawAll(used, panes[:])
	time.Sleep(idleTimeout + time.Second)
	if actual := countLiveObjects(t, used); actual != expected {
		t.Errorf("%d GL objects live, and the last pictures need %d", actual, expected)
	}
	if countDifferences(drawAll(used, panes[:]), before, 0) > 0 {
		t.Error("the picture has changed with the rest")
	}
}

func TestNoGLObjectLeaks(t *testing.T) {
	r, frame := openRenderer(t), scene.Bumpy().Frame(24, 18)
	solver, err := sfs.NewSolver(frame, sfs.DefaultOptions(), sfs.CPU())
	requireNoError(t, err)
	defer solver.Close()
	var last weak.Pointer[sfs.Snapshot]
	for i := range 200 {
		snapshot, err := solver.Snapshot()
		requireNoError(t, err)
		p := Pane{Snapshot: snapshot, View: view.View{Layer: "depth", Mesh: true}, Mask: sfs.NewMap(2, 2, 1)}
		drawPane(t, r, p, 20+i, 20)
		r.Pick(p, image.Pt(20, 20), 10, 10)
		snapshot.Release()
		last = weak.Make(snapshot)
	}
	objects := countLiveObjects(t, r)
	runtime.GC()
	if objects < 100 || objects > maxEntries+1 || last.Value() != nil {
		t.Errorf("%d GL objects live, and the last snapshot is %p", objects, last.Value())
	}
}

func TestCacheEvictsLeastRecentlyUsed(t *testing.T) {
	var c cache[int, int]
	var dropped []int
	for i := range 7 {
		c.put(i, i, 10)
		c.endGeneration(50, func(v int) { dropped = append(dropped, v) })
		c.get(0)
		c.endGeneration(50, func(v int) { dropped = append(dropped, v) })
	}
	if !slices.Equal(dropped, []int{1, 2}) || c.bytes != 50 {
		t.Errorf("dropped %v, holding %d bytes", dropped, c.bytes)
	}
}

func TestConcurrentCallsAndClose(t *testing.T) {
	r, p := openRenderer(t), Pane{Snapshot: solveFrame(t, scene.Bumpy().Frame(32, 24), 0), View: view.Default()}
	expected := drawPane(t, r, p, 40, 30)
	if shared, why := r.SharingStatus(); shared || !strings.Contains(why, "CPU") {
		t.Errorf("sharing on the CPU: %v, %q", shared, why)
	}
	var callers sync.WaitGroup
	for caller := range 4 {
		callers.Go(func() {
			for i := 0; ; i++ {
				actual := image.NewRGBA(expected.Rect)
				if err := r.Draw(actual, p); errors.Is(err, ErrClosed) {
					return
				} else if err != nil || countDifferences(actual, expected, 0) > 0 {
					t.Errorf("a wrong picture, or %v", err)
				}
				if caller == 0 && i == 10 {
					r.Close()
				}
			}
		})
	}
	callers.Wait()
}
