package render

import (
	"errors"
	"image"
	"image/color"
	"math"
	"strings"
	"testing"

	"github.com/lucasb-eyer/go-colorful"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

// expectedColour computes the colour of a layer's pixel on the host.
func expectedColour(layer *sfs.Layer, m *sfs.Map, legend chart.Legend, x, y int) color.RGBA {
	at := func(c int) float64 { return float64(m.At(x, y, c)) }
	position := func(c int) float64 { return chart.Scale{Range: legend.Range}.Position(at(c)) }
	var c colorful.Color
	switch {
	case math.IsNaN(at(0)) || layer.Kind == sfs.DepthKind && at(0) == 0:
		return background
	case layer.Kind == sfs.NormalKind:
		c = colorful.Color{R: (1 + at(0)) / 2, G: (1 - at(1)) / 2, B: (1 - at(2)) / 2}
	case layer.Kind == sfs.ColourKind:
		c = colorful.LinearRgb(position(0), position(1), position(2))
	default:
		return legend.Colours.At(position(0))
	}
	r, g, b := c.Clamped().RGB255()
	return color.RGBA{r, g, b, 0xff}
}

func TestLayerColoursMatchValues(t *testing.T) {
	r, snapshot := openRenderer(t), solveFrame(t, scene.DefaultSensor.Observe(scene.Painted().Frame(67, 45), 1), 3)
	for _, layer := range sfs.Layers {
		if !snapshot.Has(layer) {
			continue
		}
		for _, fixed := range []chart.Range{{}, {Min: -0.25, Max: 0.75}} {
			p := Pane{Snapshot: snapshot, View: imageView(layer)}
			p.View.Range = fixed
			legend, err := r.Legend(p)
			requireNoError(t, err)
			if !fixed.IsZero() && layer.Kind != sfs.NormalKind && legend.Range != fixed {
				t.Errorf("%s: the range is %v, not the fixed one", layer.Name, legend.Range)
			}
			values := readLayer(t, snapshot, layer)
			wrong := countPixels(drawPane(t, r, p, 2*67, 2*45), func(x, y int, c color.RGBA) bool {
				return colourDistance(c, expectedColour(layer, values, legend, x/2, y/2)) > 3
			})
			if wrong > 0 {
				t.Errorf("%s in the range %v: %d pixels have the wrong colour", layer.Name, legend.Range, wrong)
			}
		}
	}
}

func TestSphereNormalConvention(t *testing.T) {
	snapshot := solveFrame(t, scene.Sphere(scene.DefaultLight).Frame(101, 101), 0)
	picture := drawPane(t, openRenderer(t), Pane{Snapshot: snapshot, View: imageView(sfs.NormalsLayer)}, 101, 101)
	centre, top, right := picture.RGBAAt(50, 50), picture.RGBAAt(50, 25), picture.RGBAAt(75, 50)
	if colourDistance(centre, color.RGBA{128, 128, 255, 255}) > 2 || top.G < 190 || right.R < 190 {
		t.Errorf("centre %v, top %v, right %v", centre, top, right)
	}
}

func TestFarBackgroundExcludedFromViewAndRange(t *testing.T) {
	r, clean, far := openRenderer(t), scene.Bumpy().Frame(96, 72), scene.Bumpy().Frame(96, 72)
	for i, z := range far.Depth.Values {
		if z == 0 {
			far.Depth.Values[i] = 1e10
		}
	}
	a, b := solveFrame(t, clean, 0), solveFrame(t, far, 0)
	legend, err := r.Legend(Pane{Snapshot: b, View: imageView(sfs.InputLayer)})
	requireNoError(t, err)
	if legend.Range.Min < 0.66 || legend.Range.Max > 0.95 {
		t.Errorf("the range is %v", legend.Range)
	}
	expected, actual := drawPane(t, r, Pane{Snapshot: a, View: inputMesh(view.Orbit{})}, 120, 120), drawPane(t, r, Pane{Snapshot: b, View: inputMesh(view.Orbit{})}, 120, 120)
	if countForeground(actual) < 120*120/3 || countDifferences(actual, expected, 1) > 0 {
		t.Errorf("the ball covers %d pixels, of which %d differ", countForeground(actual), countDifferences(actual, expected, 1))
	}
}

func TestDepthEdgeOverlayShowsMisregistration(t *testing.T) {
	r := openRenderer(t)
	for _, shift := range []int{0, 5} {
		frame := scene.Step().Frame(80, 40)
		for i := range frame.Image.Values {
			frame.Image.Values[i] = 0.05
			if i%80 < 40+shift {
				frame.Image.Values[i] = 0.9
			}
		}
		v := imageView(sfs.ImageLayer)
		v.Edges = true
		picture := drawPane(t, r, Pane{Snapshot: solveFrame(t, frame, 0), View: v}, 80, 40)
		marked := func(_, _ int, c color.RGBA) bool { return c.R == 0 && c.G == 255 }
		onStep := countPixels(picture, func(x, y int, c color.RGBA) bool { return x == 39 && marked(x, y, c) })
		overflow := countPixels(picture, func(x, _ int, c color.RGBA) bool { return x > 39 && c.R > 200 })
		if onStep != 40 || countPixels(picture, marked) != 40 || overflow != 40*shift {
			t.Errorf("shift %d: %d marks, %d on the step, %d bright pixels beyond it", shift, countPixels(picture, marked), onStep, overflow)
		}
	}
}

func TestMaskDimsExcludedPixels(t *testing.T) {
	r := openRenderer(t)
	p := Pane{Snapshot: solveFrame(t, scene.Poster().Frame(40, 30), 0), View: imageView(sfs.ImageLayer)}
	plain := drawPane(t, r, p, 40, 30)
	for kept := range 4 {
		p.Mask = sfs.NewMap(2, 2, 1)
		p.Mask.Values[kept] = 1
		if wrong := countPixels(drawPane(t, r, p, 40, 30), func(x, y int, c color.RGBA) bool {
			return (c == plain.RGBAAt(x, y)) != (y/15*2+x/20 == kept)
		}); wrong > 0 {
			t.Errorf("quarter %d: %d pixels are wrong", kept, wrong)
		}
	}
}

func TestWipeDrawsAndPicksBothSides(t *testing.T) {
	r := openRenderer(t)
	a, b := solveFrame(t, scene.Poster().Frame(40, 30), 0), solveFrame(t, scene.Bumpy().Frame(64, 48), 0)
	p := Pane{Snapshot: a, View: imageView(sfs.ImageLayer)}
	left, right := drawPane(t, r, p, 100, 75), drawPane(t, r, Pane{Snapshot: b, View: inputMesh(view.Orbit{})}, 100, 75)
	p.Wipe = &Wipe{Snapshot: b, View: inputMesh(view.Orbit{}), At: 0.4}
	if wrong := countPixels(drawPane(t, r, p, 100, 75), func(x, y int, c color.RGBA) bool {
		return x < 38 && c != left.RGBAAt(x, y) || x >= 42 && c != right.RGBAAt(x, y) || x == 40 && c.R != 255
	}); wrong > 0 {
		t.Errorf("%d pixels are wrong", wrong)
	}
	for x, expected := range map[float64]*sfs.Snapshot{39: a, 45: b} {
		if hit, ok := r.Pick(p, image.Pt(100, 75), x, 37); !ok || hit.Snapshot != expected {
			t.Errorf("a pick at %v lands on the other side or nowhere", x)
		}
	}
}

func TestMissingLayerErrorNamesRequirement(t *testing.T) {
	r, frame := openRenderer(t), scene.Bumpy().Frame(32, 24)
	frame.Truth = nil
	solver, err := sfs.NewSolver(frame, sfs.DefaultOptions(), sfs.CPU())
	requireNoError(t, err)
	defer solver.Close()
	early, err := solver.Snapshot()
	requireNoError(t, err)
	defer early.Release()
	for expected, p := range map[string]Pane{
		"--truth":         {Snapshot: solveFrame(t, frame, 0), View: imageView(sfs.DepthErrorLayer)},
		`stage "albedo"`:  {Snapshot: early, View: imageView(sfs.AlbedoLayer)},
		"no snapshot yet": {View: view.Default()},
	} {
		if err := r.Draw(image.NewRGBA(image.Rect(0, 0, 4, 4)), p); !errors.Is(err, ErrNoLayer) || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected a mention of %s", err, expected)
		}
	}
	if countForeground(drawPane(t, r, Pane{Snapshot: early, View: view.Default()}, 40, 30)) == 0 {
		t.Error("the surface is not shown before the first stage")
	}
}
