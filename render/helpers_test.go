package render

import (
	"context"
	"image"
	"image/color"
	"testing"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
)

var background = chart.Background(false)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openRenderer(t testing.TB) *Renderer {
	t.Helper()
	r, err := Open()
	requireNoError(t, err)
	t.Cleanup(r.Close)
	return r
}

// solveFrame returns the frame after some iterations on the CPU.
func solveFrame(t testing.TB, frame *sfs.Frame, iterations int) *sfs.Snapshot {
	t.Helper()
	options := sfs.DefaultOptions()
	options.Iterations, options.MaxSize, options.AlignImage = iterations, 0, sfs.NoAlign
	snapshot, err := sfs.Refine(context.Background(), frame, options, sfs.CPU())
	requireNoError(t, err)
	t.Cleanup(snapshot.Release)
	return snapshot
}

func drawPane(t testing.TB, r *Renderer, p Pane, width, height int) *image.RGBA {
	t.Helper()
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	requireNoError(t, r.Draw(picture, p))
	return picture
}

func readLayer(t testing.TB, snapshot *sfs.Snapshot, layer *sfs.Layer) *sfs.Map {
	t.Helper()
	m, err := snapshot.Read(layer)
	requireNoError(t, err)
	return m
}

// imageView shows a layer as an image, with no filtering.
func imageView(layer *sfs.Layer) view.View { return view.View{Layer: layer.Name} }

// inputMesh shows the input untextured, with no filtering.
func inputMesh(orbit view.Orbit) view.View {
	return view.View{Layer: sfs.InputLayer.Name, Mesh: true, Untextured: true, Orbit: orbit, Lamp: view.DefaultLamp}
}

// colourDistance returns the largest difference between two colours' channels.
func colourDistance(a, b color.RGBA) int {
	gap := func(x, y uint8) int { return int(max(x, y) - min(x, y)) }
	return max(gap(a.R, b.R), gap(a.G, b.G), gap(a.B, b.B), gap(a.A, b.A))
}

func countPixels(picture *image.RGBA, match func(x, y int, c color.RGBA) bool) (n int) {
	for y := picture.Rect.Min.Y; y < picture.Rect.Max.Y; y++ {
		for x := picture.Rect.Min.X; x < picture.Rect.Max.X; x++ {
			if match(x, y, picture.RGBAAt(x, y)) {
				n++
			}
		}
	}
	return n
}

func countForeground(picture *image.RGBA) int {
	return countPixels(picture, func(_, _ int, c color.RGBA) bool { return c != background })
}

// countDifferences counts the pixels of a that are further than the tolerance from those of b.
func countDifferences(a, b *image.RGBA, tolerance int) int {
	return countPixels(a, func(x, y int, c color.RGBA) bool { return colourDistance(c, b.RGBAAt(x, y)) > tolerance })
}
