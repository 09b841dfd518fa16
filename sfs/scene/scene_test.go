package scene

import (
	"context"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/pose"
)

func TestSphereHasItsRadiusAndShadingFromAnyPose(t *testing.T) {
	centre := r3.Vec{Z: 1}
	for _, from := range []pose.Pose{pose.Identity(), pose.LookAt([3]float64{0.8, -0.4, 1.5}, [3]float64{0, 0, 1}, [3]float64{0, -1, 0})} {
		frame := Sphere(DefaultLight).Render(61, 47, Camera(61, 47), from).Frame
		observed := 0
		for i, z := range frame.Truth.Values {
			if z == 0 {
				continue
			}
			observed++
			p := from.Apply(frame.Camera.Point(float64(i%61), float64(i/61), float64(z)))
			n := r3.Scale(1/0.33, r3.Sub(r3.Vec{X: p[0], Y: p[1], Z: p[2]}, centre))
			if math.Abs(r3.Norm(n)-1) > 1e-5 || math.Abs(DefaultLight.Shade(n.X, n.Y, n.Z)-float64(frame.Image.Values[i])) > 1e-4 {
				t.Fatalf("pixel %d: radius is off by %g, image %g", i, r3.Norm(n)-1, frame.Image.Values[i])
			}
		}
		if observed < 800 {
			t.Errorf("only %d pixels see the sphere", observed)
		}
	}
}

func TestEverySolidIsVisibleAtAnySize(t *testing.T) {
	for name, w := range map[string]World{"spheres": Spheres(DefaultLight), "poster": Poster(), "painted": Painted(), "step": Step(), "table": Table()} {
		labels := w.Render(64, 48, Camera(64, 48), w.Pose).Labels
		for i := range w.Solids {
			if !slices.Contains(labels, i+1) {
				t.Errorf("%s: solid %d is not seen", name, i)
			}
		}
		for _, size := range [][2]int{{1, 1}, {1, 9}, {9, 1}} {
			frame := DefaultSensor.Observe(w.Frame(size[0], size[1]), 1)
			if slices.ContainsFunc(slices.Concat(frame.Depth.Values, frame.Image.Values), func(v float32) bool { return !(v >= 0) }) {
				t.Errorf("%s at %v has a value that is negative or NaN", name, size)
			}
		}
	}
}

func TestSensorKeepsStepsAndHasItsNoise(t *testing.T) {
	frame := Step().Frame(96, 72)
	frame.Truth.Values[100] = 0
	depth := Sensor{Blur: 3, Noise: 0.5, Grain: 1}.Measure(frame.Truth, frame.Camera, 7)
	var squares float64
	for i, z := range frame.Truth.Values {
		if z > 0 {
			squares += math.Pow(float64((depth.Values[i]-z)/z)*frame.Camera.Fx, 2)
		}
	}
	if rms := math.Sqrt(squares / (96 * 72)); math.Abs(rms-0.5) > 0.01 || depth.Values[100] != 0 {
		t.Errorf("error is %g footprints, expected 0.5; the hole holds %g", rms, depth.Values[100])
	}
}

func TestSensorBlurHasItsWidth(t *testing.T) {
	truth := sfs.NewMap(41, 41, 1)
	for i := range truth.Values {
		truth.Values[i] = 1
	}
	truth.Set(20, 20, 0, 1.1)
	var variance float64
	for i, z := range (Sensor{Blur: 2.5}).Measure(truth, Camera(41, 41), 0).Values {
		variance += float64(z-1) / 0.1 * math.Pow(float64(i%41-20), 2)
	}
	if math.Abs(math.Sqrt(variance)-2.5) > 0.02 {
		t.Errorf("blur is %g, expected 2.5", math.Sqrt(variance))
	}
}

func TestSampleIsDeterministic(t *testing.T) {
	if !reflect.DeepEqual(Sample(), Sample()) {
		t.Error("two samples differ")
	}
}

func BenchmarkSample(b *testing.B) {
	for b.Loop() {
		Sample()
	}
}

// computeLegibility is the correlation between the curvature of a depth and the true one, across the
// sample's two small lines of text.
func computeLegibility(depth, truth *sfs.Map) float64 {
	var observed, actual []float64
	for y := 322; y < 384; y++ {
		for x := 150; x < 490; x++ {
			bend := func(m *sfs.Map) float64 { return float64(m.At(x+2, y, 0) - 2*m.At(x, y, 0) + m.At(x-2, y, 0)) }
			observed, actual = append(observed, bend(depth)), append(actual, bend(truth))
		}
	}
	return stat.Correlation(observed, actual, nil)
}

func TestRefinementRecoversTheSampleInscription(t *testing.T) {
	frame := Sample()
	snapshot, err := sfs.Refine(context.Background(), frame, sfs.DefaultOptions(), sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Release()
	refined, err := snapshot.Read(sfs.DepthLayer)
	if err != nil {
		t.Fatal(err)
	}
	before, after := computeLegibility(frame.Depth, frame.Truth), computeLegibility(refined, frame.Truth)
	if t.Logf("the lettering's correlation goes from %.2f to %.2f", before, after); before > 0.2 || after < 0.8 {
		t.Fail()
	}
}
