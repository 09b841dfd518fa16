package segment

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
	"github.com/chiaro/chiaro/sfs/scene"
)

func renderTable(width, height int) scene.Shot {
	w := scene.Table()
	return w.Render(width, height, scene.Camera(width, height), w.Pose)
}

// findCentre returns the centroid of a label's pixels.
func findCentre(labels []int, width, label int) (x, y int) {
	n := 0
	for i, l := range labels {
		if l == label {
			x, y, n = x+i%width, y+i/width, n+1
		}
	}
	return x / n, y / n
}

func computeIoU(mask *sfs.Map, isExpected func(i int) bool) float64 {
	var both, either float64
	for i, v := range mask.Values {
		if v > 0 && isExpected(i) {
			both++
		}
		if v > 0 || isExpected(i) {
			either++
		}
	}
	return both / either
}

func TestObjectSeparatesEachSolidFromTheTableInAnyUnit(t *testing.T) {
	shot := renderTable(320, 240)
	camera := shot.Frame.Camera
	for _, unit := range []float32{1, 1000} {
		depth := scene.Sensor{Blur: 1, Noise: 0.4, Grain: 1, Step: 0.5}.Measure(shot.Frame.Truth, camera, 1)
		for i := range depth.Values {
			depth.Values[i] *= unit
		}
		for label := 2; label <= 4; label++ {
			x, y := findCentre(shot.Labels, depth.Width, label)
			mask, err := Object(depth, camera, x, y)
			if err != nil {
				t.Fatal(err)
			}
			if actual := computeIoU(mask, func(i int) bool { return shot.Labels[i] == label }); actual < 0.93 {
				t.Errorf("unit %v: the mask overlaps solid %d by %.3f", unit, label-1, actual)
			}
		}
	}
}

func TestObjectRemovesNoPlaneFromAnUnsupportedSolid(t *testing.T) {
	for name, frame := range map[string]*sfs.Frame{"ball": scene.Bumpy().Frame(160, 120), "wall": scene.Poster().Frame(160, 120), "sample": scene.Sample()} {
		d := frame.Depth
		mask, err := Object(d, frame.Camera, d.Width/2, d.Height*2/3)
		if err != nil {
			t.Fatal(err)
		}
		if actual := computeIoU(mask, func(i int) bool { return d.Values[i] > 0 }); actual < 0.99 {
			t.Errorf("%s: the mask holds %.3f of it", name, actual)
		}
	}
}

func TestObjectSplitsAtDepthDiscontinuity(t *testing.T) {
	frame := scene.Step().Frame(160, 120)
	mask, err := Object(frame.Depth, frame.Camera, 20, 60)
	if err != nil || computeIoU(mask, func(i int) bool { return frame.Depth.Values[i] < 1 }) != 1 {
		t.Errorf("the mask is not the near slab (error %v)", err)
	}
}

func TestObjectRejectsAClickWithoutDepth(t *testing.T) {
	frame := scene.Bumpy().Frame(160, 120)
	for _, at := range [][2]int{{1, 1}, {-50, 60}, {80, 500}} {
		if _, err := Object(frame.Depth, frame.Camera, at[0], at[1]); err == nil || !strings.Contains(err.Error(), "no depth") {
			t.Errorf("click at %v: %v", at, err)
		}
	}
}

func TestMaskContainsTheClickAndNoHoles(t *testing.T) {
	depths := []float32{0, -1, float32(math.NaN()), float32(math.Inf(1)), 1e10, 1e-20, 0.5, 1, 1.001, 1.01}
	rapid.Check(t, func(t *rapid.T) {
		w, h := rapid.IntRange(1, 12).Draw(t, "width"), rapid.IntRange(1, 12).Draw(t, "height")
		depth := &sfs.Map{Width: w, Height: h, Channels: 1, Values: rapid.SliceOfN(rapid.SampledFrom(depths), w*h, w*h).Draw(t, "depth")}
		click := rapid.IntRange(0, w*h-1).Draw(t, "click")
		mask, err := Object(depth, sfs.Camera{Fx: 300, Fy: 400, Cx: 5, Cy: 5}, click%w, click/w)
		if (err == nil) != sfs.IsDepth(depth.Values[click]) {
			t.Fatalf("click on %v: %v", depth.Values[click], err)
		}
		for i := 0; err == nil && i < w*h; i++ {
			if in := mask.Values[i] == 1; in && !sfs.IsDepth(depth.Values[i]) || !in && i == click {
				t.Fatalf("pixel %d with depth %v has the mask %v", i, depth.Values[i], mask.Values[i])
			}
		}
	})
}

func BenchmarkObject(b *testing.B) {
	for _, size := range [][2]int{{640, 480}, {2024, 1518}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			shot := renderTable(size[0], size[1])
			depth := scene.DefaultSensor.Measure(shot.Frame.Truth, shot.Frame.Camera, 1)
			x, y := findCentre(shot.Labels, depth.Width, 2)
			b.ReportAllocs()
			for b.Loop() {
				if mask, err := Object(depth, shot.Frame.Camera, x, y); err != nil || !slices.Contains(mask.Values, 1) {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestObjectMatchesThePublishedMinionMask(t *testing.T) {
	loaded, err := input.Load(context.Background(), input.Spec{Folder: testkit.Data(t, "frames/minion")})
	if err != nil {
		t.Fatal(err)
	}
	depth, published := loaded.Frame.Depth, loaded.Frame.Mask
	mask, err := Object(depth, loaded.Frame.Camera, 320, 240)
	if err != nil {
		t.Fatal(err)
	}
	// The published mask runs a few pixels inside the outline, so a rim around it is right.
	const rim = 10
	near := func(x, y, reach int) bool {
		for v := max(0, y-reach); v <= min(depth.Height-1, y+reach); v++ {
			for u := max(0, x-reach); u <= min(depth.Width-1, x+reach); u++ {
				if published.At(u*published.Width/depth.Width, v*published.Height/depth.Height, 0) > 0 {
					return true
				}
			}
		}
		return false
	}
	var found, missed, stray int
	for i, in := range mask.Values {
		switch x, y := i%depth.Width, i/depth.Width; {
		case in > 0 && near(x, y, rim):
			found++
		case in > 0:
			stray++
		case sfs.IsDepth(depth.Values[i]) && near(x, y, 0):
			missed++
		}
	}
	if t.Logf("%d pixels found, %d missed, %d stray", found, missed, stray); missed+stray > found/100 {
		t.Fail()
	}
}
