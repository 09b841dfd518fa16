package render

import (
	"image"
	"image/color"
	"math"
	"testing"

	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

func TestSensorViewMeshMatchesImage(t *testing.T) {
	r, snapshot := openRenderer(t), solveFrame(t, scene.Poster().Frame(80, 60), 0)
	p := Pane{Snapshot: snapshot, View: imageView(sfs.ImageLayer)}
	expected := drawPane(t, r, p, 80, 60)
	p.View.Mesh, p.View.Orbit = true, FromSensor(snapshot)
	inner := drawPane(t, r, p, 80, 60).SubImage(image.Rect(1, 1, 79, 59)).(*image.RGBA)
	if n := countDifferences(inner, expected, 2); n > 0 {
		t.Errorf("%d pixels differ", n)
	}
}

func TestNoFaceCrossesDepthDiscontinuity(t *testing.T) {
	r, frame := openRenderer(t), scene.Step().Frame(400, 300)
	for y := range 300 {
		frame.Depth.Set(200, y, 0, 1) // flying pixels
	}
	snapshot := solveFrame(t, frame, 0)
	orbit, size := FromSensor(snapshot).Centre([3]float64{0, 0, 1}).Swing(50, 0), image.Pt(200, 150)
	for _, coarse := range []bool{false, true} {
		picture := drawPane(t, r, Pane{Snapshot: snapshot, View: inputMesh(orbit), Coarse: coarse}, size.X, size.Y)
		near, _, _ := orbit.Project([3]float64{0, 0, 0.8}, size)
		far, _, _ := orbit.Project([3]float64{0, 0, 1.2}, size)
		gap := picture.SubImage(image.Rect(int(near)+2, 0, int(far)-1, size.Y)).(*image.RGBA)
		if gap.Rect.Dx() < 20 || countForeground(gap) > 0 || picture.RGBAAt(int(near)-4, 75) == background || picture.RGBAAt(int(far)+4, 75) == background {
			t.Errorf("coarse %v: %d pixels are drawn in the gap %v, or a side is missing", coarse, countForeground(gap), gap.Rect)
		}
	}
}

// A colour ramp identifies the surface pixel that GL drew at each position, and Pick must agree.
func TestPickMatchesRasterisation(t *testing.T) {
	const w, h = 120, 90
	r, frame := openRenderer(t), scene.Table().Frame(w, h)
	for i := range w * h {
		frame.Image.Plane(0)[i], frame.Image.Plane(1)[i], frame.Image.Plane(2)[i] = 0.1+0.9*float32(i%w)/w, 0.1+0.9*float32(i/w)/h, 0
	}
	snapshot := solveFrame(t, frame, 0)
	colours := drawPane(t, r, Pane{Snapshot: snapshot, View: imageView(sfs.ImageLayer)}, w, h)
	for name, v := range map[string]view.View{
		"image":  {Zoom: view.Zoom{Level: 0.7, X: 0.3, Y: -0.1}},
		"home":   {Mesh: true},
		"sensor": {Mesh: true, Orbit: FromSensor(snapshot)},
		"turned": {Mesh: true, Orbit: Home(snapshot).Swing(-35, 20).Magnify(1.6).Rotate(0.4, [3]float64{0, 0, 1})},
	} {
		v.Layer, v.Surface = sfs.ImageLayer.Name, sfs.InputLayer.Name
		if v.Mesh && v.Orbit.IsZero() {
			v.Orbit = Home(snapshot)
		}
		for _, scale := range []float64{1, 1.5, 2} {
			p, size := Pane{Snapshot: snapshot, View: v}, image.Pt(int(100*scale), int(66*scale))
			picture := drawPane(t, r, p, size.X, size.Y)
			wrong := countPixels(picture, func(x, y int, c color.RGBA) bool {
				hit, ok := r.Pick(p, size, float64(x)+0.5, float64(y)+0.5)
				if !ok {
					return c != background
				}
				bx, by, ok := r.Locate(p, size, hit.X, hit.Y)
				return !ok || math.Hypot(bx-float64(x), by-float64(y)) > 6*scale || colourDistance(c, colours.RGBAAt(hit.X, hit.Y)) > 2
			})
			if countForeground(picture) < size.X*size.Y/4 || wrong > countForeground(picture)/100 {
				t.Errorf("%s at scale %v: %d of %d pixels are picked wrongly", name, scale, wrong, countForeground(picture))
			}
		}
	}
}

func TestLampDirection(t *testing.T) {
	r, snapshot := openRenderer(t), solveFrame(t, scene.Sphere(scene.DefaultLight).Frame(101, 101), 0)
	for _, mesh := range []bool{false, true} {
		for _, at := range []image.Point{{25, 50}, {75, 50}, {50, 25}, {50, 75}} {
			// The lamp is fixed to the eye, also when that rolls.
			v := inputMesh(FromSensor(snapshot).Rotate(1, [3]float64{0, 0, 1}))
			v.Mesh, v.Lamp = mesh, view.LampAt(float64(at.X), float64(at.Y), image.Pt(100, 100))
			picture := drawPane(t, r, Pane{Snapshot: snapshot, View: v}, 101, 101)
			if lit, shaded := picture.RGBAAt(at.X, at.Y), picture.RGBAAt(100-at.X, 100-at.Y); lit.R < 180 || shaded.R > 70 {
				t.Errorf("mesh %v, lamp at %v: lit %v, shaded %v", mesh, at, lit, shaded)
			}
		}
	}
}

func TestWireframe(t *testing.T) {
	r, snapshot := openRenderer(t), solveFrame(t, scene.Step().Frame(8, 6), 0)
	p := Pane{Snapshot: snapshot, View: inputMesh(FromSensor(snapshot))}
	plain := drawPane(t, r, p, 8*21, 6*21)
	p.View.Wireframe = true
	wired := drawPane(t, r, p, 8*21, 6*21)
	// The cell's corners are the pixel centres (31, 31) and (52, 52).
	for at, onWire := range map[image.Point]bool{{31, 40}: true, {40, 31}: true, {41, 42}: true, {36, 36}: false, {47, 47}: false} {
		if actual := colourDistance(wired.RGBAAt(at.X, at.Y), plain.RGBAAt(at.X, at.Y)) > 40; actual != onWire {
			t.Errorf("at %v: on a wire %v, expected %v", at, actual, onWire)
		}
	}
}

func TestAntialiasingBlendsSilhouette(t *testing.T) {
	r, frame := openRenderer(t), scene.Sphere(sfs.Light{0.1}).Frame(64, 48)
	for i := range frame.Image.Values {
		frame.Image.Values[i] = 0.2
	}
	p := Pane{Snapshot: solveFrame(t, frame, 0), View: view.View{Layer: sfs.ImageLayer.Name, Mesh: true}}
	for _, p.View.Antialias = range []bool{false, true} {
		between := countPixels(drawPane(t, r, p, 90, 90), func(_, _ int, c color.RGBA) bool { return c.R > 135 && c.R < 230 })
		if p.View.Antialias != (between > 0) || p.View.Antialias && between < 80 {
			t.Errorf("antialias %v: %d pixels are blends", p.View.Antialias, between)
		}
	}
}

func TestCoarseMeshPreservesShading(t *testing.T) {
	r, snapshot := openRenderer(t), solveFrame(t, scene.Sample(), 0)
	p := Pane{Snapshot: snapshot, View: inputMesh(Home(snapshot))}
	p.View.Layer = sfs.TruthLayer.Name
	fine := drawPane(t, r, p, 640, 480)
	p.Coarse = true
	if n := countDifferences(drawPane(t, r, p, 640, 480), fine, 20); n > countForeground(fine)/25 {
		t.Errorf("%d of %d pixels differ", n, countForeground(fine))
	}
}

func TestDegenerateSurfaceSizes(t *testing.T) {
	r := openRenderer(t)
	for _, size := range []image.Point{{1, 1}, {9, 1}, {1, 9}, {2, 2}} {
		p := Pane{Snapshot: solveFrame(t, scene.Poster().Frame(size.X, size.Y), 0), View: view.Default()}
		if actual := countForeground(drawPane(t, r, p, 36, 36)); (actual > 0) != (size == image.Pt(2, 2)) {
			t.Errorf("the mesh of %v covers %d pixels", size, actual)
		}
		p.View.Mesh = false
		if actual, expected := countForeground(drawPane(t, r, p, 36, 36)), 36*36*min(size.X, size.Y)/max(size.X, size.Y); actual != expected {
			t.Errorf("the image of %v covers %d pixels, expected %d", size, actual, expected)
		}
	}
}

func TestModelShadingMatchesMesh(t *testing.T) {
	r, snapshot := openRenderer(t), solveFrame(t, scene.Sphere(scene.DefaultLight).Frame(80, 60), 0)
	model := Model{Depth: readLayer(t, snapshot, sfs.DepthLayer), Normals: readLayer(t, snapshot, sfs.NormalsLayer), Colour: readLayer(t, snapshot, sfs.ImageLayer)}
	for _, v := range []view.View{{Layer: "depth", Untextured: true, Lamp: view.GrazingLamp}, imageView(sfs.NormalsLayer), imageView(sfs.ImageLayer)} {
		expected, actual := drawPane(t, r, Pane{Snapshot: snapshot, View: v}, 80, 60), image.NewRGBA(image.Rect(0, 0, 80, 60))
		requireNoError(t, r.DrawModel(actual, model, v, false))
		inner := actual.SubImage(image.Rect(27, 17, 53, 43)).(*image.RGBA)
		if n := countDifferences(inner, expected, 12); n > 0 || actual.RGBAAt(2, 2) != background {
			t.Errorf("%s: %d pixels differ, and the corner is %v", v.Layer, n, actual.RGBAAt(2, 2))
		}
	}
}
