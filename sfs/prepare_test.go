package sfs_test

import (
	"image"
	"math"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

// makeCoarseFrame is a world seen by a sensor of the given size, with a larger image and truth.
func makeCoarseFrame(w scene.World, width, height int) *sfs.Frame {
	const fineWidth, fineHeight = 480, 360
	fine := w.Frame(fineWidth, fineHeight)
	camera := fine.Camera.Scaled(float64(width)/fineWidth, float64(height)/fineHeight)
	f := scene.DefaultSensor.Observe(w.Render(width, height, camera, w.Pose).Frame, 1)
	f.Image, f.Truth = fine.Image, fine.Truth
	return f
}

func TestLargerImageAddsDetail(t *testing.T) {
	// The bumps are 10 pixels of the first sensor apart, which leaves the image's own size nothing to add.
	for size, share := range map[image.Point]float64{{240, 180}: 1.02, {240, 240}: 1.02, {120, 90}: 0.97, {64, 48}: 0.97} {
		f := makeCoarseFrame(scene.Bumpy(), size.X, size.Y)
		s := refineFrame(t, f)
		if s.Width != f.Image.Width || s.Height != f.Image.Height {
			t.Errorf("a depth of %v is refined at %dx%d", size, s.Width, s.Height)
		}
		expectAtMost(t, size.String(), getFinalError(s).Normal, share*s.Records[0].Error.Normal)
		expectAtMost(t, "against depth alone", getFinalError(s).Normal, 0.9*getFinalError(refineFrame(t, f, withoutShading)).Normal)
	}
}

func TestMaxSizeLimitsTheResult(t *testing.T) {
	f := makeCoarseFrame(scene.Bumpy(), 120, 90)
	for limit, expected := range map[int]image.Point{0: {120, 90}, 100: {120, 90}, 130: {120, 90}, 200: {200, 150}} {
		s := refineFrame(t, f, func(o *sfs.Options) { o.MaxSize, o.Iterations = limit, 1 })
		if got := image.Pt(s.Width, s.Height); got != expected {
			t.Errorf("max-size %d gives %v, not %v", limit, got, expected)
		}
	}
}

func TestOnlySmallHolesInsideOneSurfaceAreFilled(t *testing.T) {
	f := scene.Step().Frame(sceneWidth, sceneHeight)
	f.Truth = mapValues(f.Truth, func(x, y, _ int, z float32) float32 { return 1 / (1/z + 0.001*float32(x-y)) })
	small, large := image.Rect(20, 20, 40, 35), image.Rect(20, 60, 60, 100)
	onStep, atBorder := image.Rect(110, 20, 130, 25), image.Rect(0, 150, 4, 154)
	f.Depth = mapValues(f.Truth, func(x, y, _ int, z float32) float32 {
		if p := image.Pt(x, y); p.In(small) || p.In(large) || p.In(onStep) || p.In(atBorder) {
			return float32(math.NaN())
		}
		return z
	})
	for _, largest := range []int{0, 300} {
		s := refineFrame(t, f, func(o *sfs.Options) { o.FillHoles, o.Iterations = largest, 0 })
		for i, z := range readLayer(t, s, sfs.InputLayer).Values {
			expected := f.Truth.Values[i]
			if p := image.Pt(i%sceneWidth, i/sceneWidth); !(f.Depth.Values[i] > 0) && (largest == 0 || !p.In(small)) {
				expected = 0
			}
			if math.Abs(float64(z-expected)) > 1e-4 {
				t.Fatalf("with fill-holes %d, pixel %d has the depth %g, not %g", largest, i, z, expected)
			}
		}
	}
}
