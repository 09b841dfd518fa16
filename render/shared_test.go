//go:build cuda

package render

import (
	"image/color"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

func TestLayersThroughSharedBuffers(t *testing.T) {
	if _, err := gpu.Open(); err != nil {
		t.Skip("no GPU:", err)
	}
	r := openRenderer(t)
	if r.Info().Software {
		snapshot, err := newSteppedSolver(t, scene.Bumpy().Frame(40, 30)).Snapshot()
		requireNoError(t, err)
		drawPane(t, r, Pane{Snapshot: snapshot, View: imageView(sfs.DepthLayer)}, 40, 30)
		if shared, why := r.SharingStatus(); shared || !strings.Contains(why, "does not run on the GPU") {
			t.Errorf("shared: %v %s", shared, why)
		}
		snapshot.Release()
		t.Skip("GL does not run on the GPU:", r.Info())
	}
	// The second size makes the buffer grow, and the third uses only a part of it.
	for _, size := range [][2]int{{67, 45}, {130, 201}, {33, 20}} {
		snapshot, err := newSteppedSolver(t, scene.DefaultSensor.Observe(scene.Painted().Frame(size[0], size[1]), 1)).Snapshot()
		requireNoError(t, err)
		for _, layer := range sfs.Layers {
			if !snapshot.Has(layer) {
				continue
			}
			p, values := Pane{Snapshot: snapshot, View: imageView(layer)}, readLayer(t, snapshot, layer)
			legend, err := r.Legend(p)
			requireNoError(t, err)
			wrong := countPixels(drawPane(t, r, p, size[0], size[1]), func(x, y int, c color.RGBA) bool {
				return colourDistance(c, expectedColour(layer, values, legend, x, y)) > 3
			})
			if shared, why := r.SharingStatus(); !shared || wrong > 0 {
				t.Errorf("%s at %v: %d pixels are wrong; shared: %v %s", layer.Name, size, wrong, shared, why)
			}
		}
		snapshot.Release()
	}
}
