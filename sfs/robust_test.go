package sfs_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

const sceneWidth, sceneHeight = 240, 180

func observeScene(w scene.World) *sfs.Frame {
	return scene.DefaultSensor.Observe(w.Frame(sceneWidth, sceneHeight), 1)
}

func withoutShading(o *sfs.Options) { o.SetWeight("shading", 0) }

func withoutPrior(o *sfs.Options) { o.SetWeight("prior", 0) }

// refineFrame runs the default options, with some changes, and checks that the depth is finite.
func refineFrame(t *testing.T, f *sfs.Frame, changes ...func(*sfs.Options)) *sfs.Snapshot {
	t.Helper()
	o := sfs.DefaultOptions()
	for _, change := range changes {
		change(&o)
	}
	s, err := sfs.Refine(t.Context(), f, o, sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Release)
	input := readLayer(t, s, sfs.InputLayer)
	for i, z := range readLayer(t, s, sfs.DepthLayer).Values {
		if !(z >= 0 && z < math.MaxFloat32) || (z > 0) != (input.Values[i] > 0) {
			t.Fatalf("pixel %d went from the depth %g to %g", i, input.Values[i], z)
		}
	}
	return s
}

func readLayer(t *testing.T, s *sfs.Snapshot, l *sfs.Layer) *sfs.Map {
	t.Helper()
	m, err := s.Read(l)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func getFinalError(s *sfs.Snapshot) sfs.Accuracy { return *s.Records[len(s.Records)-1].Error }

// measureMeanAngle is the mean angle between two results' normals, in degrees.
func measureMeanAngle(t *testing.T, a, b *sfs.Snapshot) float64 {
	m, n := readLayer(t, a, sfs.NormalsLayer), readLayer(t, b, sfs.NormalsLayer)
	var sum, count float64
	for i := range m.Width * m.Height {
		var chord float64
		for c := range 3 {
			chord += math.Pow(float64(m.Plane(c)[i]-n.Plane(c)[i]), 2)
		}
		if !math.IsNaN(chord) {
			sum, count = sum+2*math.Asin(math.Sqrt(chord)/2), count+1
		}
	}
	return sum / count * 180 / math.Pi
}

// mapValues returns a copy of the map with f applied to every value.
func mapValues(m *sfs.Map, f func(x, y, c int, v float32) float32) *sfs.Map {
	out := sfs.NewMap(m.Width, m.Height, m.Channels)
	for i, v := range m.Values {
		out.Values[i] = f(i%m.Width, i/m.Width%m.Height, i/(m.Width*m.Height), v)
	}
	return out
}

func scaleValues(m *sfs.Map, k float32) *sfs.Map {
	return mapValues(m, func(_, _, _ int, v float32) float32 { return k * v })
}

func expectAtMost(t *testing.T, what string, got, limit float64) {
	t.Helper()
	if t.Logf("%s: %.3f, at most %.3f", what, got, limit); !(got <= limit) {
		t.Fail()
	}
}

func TestShadingImprovesOnDepthAlone(t *testing.T) {
	for name, c := range map[string]struct {
		frame *sfs.Frame
		share float64
	}{
		"bumpy":   {observeScene(scene.Bumpy()), 0.6},
		"painted": {observeScene(scene.Painted()), 0.7},
		"table":   {observeScene(scene.Table()), 1.02},
		"sample":  {scene.Sample(), 0.8},
	} {
		expectAtMost(t, name, getFinalError(refineFrame(t, c.frame)).Normal, c.share*getFinalError(refineFrame(t, c.frame, withoutShading)).Normal)
	}
}

func TestGaussNewtonIsAsAccurate(t *testing.T) {
	f := observeScene(scene.Bumpy())
	newton := refineFrame(t, f, func(o *sfs.Options) { o.Solver = sfs.GaussNewton })
	expectAtMost(t, "normal error", getFinalError(newton).Normal, 1.1*getFinalError(refineFrame(t, f)).Normal)
}

func TestPosterStaysFlat(t *testing.T) {
	wall := observeScene(scene.Poster())
	// No light can be fitted, so only the network sees the print.
	expectAtMost(t, "a wall's angle from depth alone", measureMeanAngle(t, refineFrame(t, wall, withoutPrior), refineFrame(t, wall, withoutPrior, withoutShading)), 0.01)
	expectAtMost(t, "its normal error with the prior", getFinalError(refineFrame(t, wall)).Normal, 0.5*getFinalError(refineFrame(t, wall, withoutPrior)).Normal)

	// A ball in front of the wall lets the light be fitted, so only the trust keeps the print out.
	world := scene.Poster()
	ball := scene.Spheres(world.Light).Solids[2]
	world.Solids = append(world.Solids, ball)
	shot := world.Render(2*sceneWidth, 2*sceneHeight, scene.Camera(2*sceneWidth, 2*sceneHeight), world.Pose)
	f := scene.DefaultSensor.Observe(shot.Frame, 1)
	f.Truth = mapValues(f.Truth, func(x, y, _ int, z float32) float32 {
		if shot.Labels[y*f.Truth.Width+x] != 1 {
			return 0
		}
		return z
	})
	s := refineFrame(t, f)
	if len(s.Notes) > 0 {
		t.Errorf("the ball should give a light, but: %s", s.Notes)
	}
	expectAtMost(t, "the wall's normal error", getFinalError(s).Normal, 1.02*getFinalError(refineFrame(t, f, withoutShading)).Normal)
}

func TestUnitAndExposureDoNotMatter(t *testing.T) {
	for _, world := range []scene.World{scene.Painted(), scene.Table()} {
		f := observeScene(world)
		f.Truth = nil
		far, dim, usual := *f, *f, refineFrame(t, f)
		far.Depth, dim.Image = scaleValues(f.Depth, 10), scaleValues(f.Image, 0.25)
		expectAtMost(t, "ten times the depth", measureMeanAngle(t, usual, refineFrame(t, &far)), 0.1)
		expectAtMost(t, "a quarter of the image", measureMeanAngle(t, usual, refineFrame(t, &dim)), 0.1)
	}
}

func TestWithoutLightTheDepthIsStillRefined(t *testing.T) {
	painted := func(v float32) *sfs.Frame {
		f := observeScene(scene.Sphere(scene.DefaultLight))
		f.Image = mapValues(f.Image, func(int, int, int, float32) float32 { return v })
		return f
	}
	for _, c := range []struct {
		frame *sfs.Frame
		cause string
	}{
		{painted(0), "black"},
		{painted(float32(math.NaN())), "black"},
		{painted(1), "no shading"},
		{observeScene(scene.Poster()), "faces one way"},
		{observeScene(scene.Step()), "faces one way"},
		{scene.Sensor{Blur: 2, Noise: 1, Grain: 1.5, Step: 3}.Observe(scene.Poster().Frame(2*sceneWidth, 2*sceneHeight), 1), "cannot be fitted"},
	} {
		s := refineFrame(t, c.frame)
		if len(s.Notes) != 1 || !strings.Contains(s.Notes[0], c.cause) {
			t.Errorf("the notes %q do not say %q", s.Notes, c.cause)
		}
		expectAtMost(t, c.cause, getFinalError(s).Normal, s.Records[0].Error.Normal)
		depth := readLayer(t, s, sfs.DepthLayer)
		for _, l := range []*sfs.Layer{sfs.NormalsLayer, sfs.ShadingLayer, sfs.AlbedoLayer, sfs.TrustLayer, sfs.GradientLayer} {
			for i, v := range readLayer(t, s, l).Values {
				if depth.Values[i%len(depth.Values)] > 0 && !(math.Abs(float64(v)) < math.MaxFloat32) {
					t.Fatalf("%s: the %s layer holds %g", c.cause, l.Name, v)
				}
			}
		}
	}
}

func TestEmptyMaskIsAnError(t *testing.T) {
	f := observeScene(scene.Bumpy())
	f.Mask = sfs.NewMap(sceneWidth, sceneHeight, 1)
	if _, err := sfs.Refine(t.Context(), f, sfs.DefaultOptions(), sfs.CPU()); err == nil || !strings.Contains(err.Error(), "mask") {
		t.Errorf("the error is %v", err)
	}
}

func TestFlyingPixelsDoNotMoveTheirNeighbours(t *testing.T) {
	f := observeScene(scene.Step())
	near, far, random := f.Depth.At(0, 0, 0), f.Depth.At(sceneWidth-1, 0, 0), rand.New(rand.NewPCG(1, 1))
	edge := slices.IndexFunc(f.Depth.Values, func(z float32) bool { return z > (near+far)/2 })
	for y := range sceneHeight {
		f.Depth.Set(edge, y, 0, near+(far-near)*(0.2+0.6*random.Float32()))
	}
	before := readLayer(t, refineFrame(t, f), sfs.DepthLayer)
	f.Depth = mapValues(f.Depth, func(x, _, _ int, z float32) float32 {
		if x == edge {
			return 0
		}
		return z
	})
	var worst float64
	for i, z := range readLayer(t, refineFrame(t, f), sfs.DepthLayer).Values {
		if z > 0 {
			worst = max(worst, math.Abs(float64((z-before.Values[i])/z))*f.Camera.Fx)
		}
	}
	expectAtMost(t, "the flying pixels' pull, in footprints", worst, 0.25)
}

func TestClippedAndUnknownPixelsAreNotTrusted(t *testing.T) {
	for name, corrupt := range map[string]func(v float32) float32{
		"clipped": func(v float32) float32 { return min(v, 0.5) },
		"unknown": func(v float32) float32 { return v + 0*float32(math.Sqrt(float64(0.5-v))) }, // NaN above 0.5
	} {
		f := observeScene(scene.Bumpy())
		whole := f.Image
		f.Image = mapValues(whole, func(_, _, _ int, v float32) float32 { return corrupt(v) })
		s := refineFrame(t, f)
		for i, trust := range readLayer(t, s, sfs.TrustLayer).Values {
			if whole.Values[i] > 0.5 && trust > 0 {
				t.Fatalf("%s pixel %d has the trust %g", name, i, trust)
			}
		}
		expectAtMost(t, name, getFinalError(s).Normal, 0.8*getFinalError(refineFrame(t, f, withoutShading)).Normal)
	}
}

func TestKnownLightAndAlbedoAreUsed(t *testing.T) {
	world := scene.Painted()
	shot := world.Render(sceneWidth, sceneHeight, scene.Camera(sceneWidth, sceneHeight), world.Pose)
	f := scene.DefaultSensor.Observe(shot.Frame, 1)
	unaided := getFinalError(refineFrame(t, f)).Normal

	lit := refineFrame(t, f, func(o *sfs.Options) { o.Light = &world.Light })
	if lit.Light != world.Light {
		t.Errorf("the given light became %v", lit.Light)
	}
	expectAtMost(t, "with the light", getFinalError(lit).Normal, 1.05*unaided)
	f.Albedo = shot.Albedo
	expectAtMost(t, "with the albedo", getFinalError(refineFrame(t, f)).Normal, 0.95*unaided)
}

func TestExactDepthIsNotDeblurred(t *testing.T) {
	expectAtMost(t, "normal error", getFinalError(refineFrame(t, scene.Bumpy().Frame(sceneWidth, sceneHeight))).Normal, 1)
}

func TestTemporalTermReducesFlickerAndFollowsMotion(t *testing.T) {
	exact := scene.Table().Frame(sceneWidth, sceneHeight)
	exact.Truth = exact.Depth
	var last *sfs.Snapshot
	flicker := func(carry bool) (sum float64) {
		last = nil
		for seed := range uint64(6) {
			f := scene.DefaultSensor.Observe(exact, seed)
			if f.Truth = nil; carry && last != nil {
				f.Previous, f.PreviousLight = readLayer(t, last, sfs.DepthLayer), &last.Light
			}
			s := refineFrame(t, f)
			if seed > 1 {
				sum += measureMeanAngle(t, last, s)
			}
			last = s
		}
		return sum
	}
	expectAtMost(t, "flicker", flicker(true), 0.5*flicker(false))

	// Everything has come 5 footprints nearer.
	f := scene.DefaultSensor.Observe(exact, 9)
	fresh := getFinalError(refineFrame(t, f)).Depth
	f.Previous = scaleValues(exact.Depth, float32(1+5/f.Camera.Fx))
	expectAtMost(t, "depth error after a change", getFinalError(refineFrame(t, f)).Depth, 1.1*fresh)
}

func TestSlopeAtTheBorderIsKept(t *testing.T) {
	const width, height, margin = 160, 120, 20
	wall := scene.World{Solids: []scene.Solid{{Shape: scene.Wall(r3.Vec{Z: 1}, r3.Vec{Y: -1, Z: -1}), Paint: scene.Plain(1, 1, 1)}}}
	whole := scene.Sensor{Blur: 2.5, Noise: 0.1}.Observe(wall.Frame(width, height), 1)
	crop := func(m *sfs.Map) *sfs.Map {
		return mapValues(sfs.NewMap(width, height-2*margin, m.Channels), func(x, y, c int, _ float32) float32 { return m.At(x, y+margin, c) })
	}
	cropped := &sfs.Frame{Depth: crop(whole.Depth), Image: crop(whole.Image), Truth: crop(whole.Truth), Camera: whole.Camera}
	cropped.Camera.Cy -= margin
	expectAtMost(t, "where the blur ended at the border", getFinalError(refineFrame(t, whole)).Depth, 0.15)
	expectAtMost(t, "where the sensor saw beyond it", getFinalError(refineFrame(t, cropped)).Depth, 0.15)
}
