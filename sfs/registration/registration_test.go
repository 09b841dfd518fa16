package registration_test

import (
	"math"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
	"github.com/chiaro/chiaro/sfs/registration"
	"github.com/chiaro/chiaro/sfs/scene"
)

// misregister returns a copy of the frame whose image is off by the transform.
func misregister(f *sfs.Frame, t registration.Transform) *sfs.Frame {
	frame, inverse := *f, registration.Transform{ShiftX: -t.ShiftX / t.Scale, ShiftY: -t.ShiftY / t.Scale, Scale: 1 / t.Scale}
	frame.Image = inverse.Align(f.Image, f.Depth.Width, f.Depth.Height)
	return &frame
}

func refine(t *testing.T, f *sfs.Frame, change func(*sfs.Options)) *sfs.Snapshot {
	t.Helper()
	options := sfs.DefaultOptions()
	change(&options)
	snapshot, err := sfs.Refine(t.Context(), f, options, sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	snapshot.Release()
	return snapshot
}

func TestAlignMovesARampByTheTransform(t *testing.T) {
	ramp := sfs.NewMap(40, 20, 2) // twice the depth's size
	for y := range ramp.Height {
		for x := range ramp.Width {
			ramp.Set(x, y, 0, float32(x))
			ramp.Set(x, y, 1, float32(y))
		}
	}
	transform := registration.Transform{ShiftX: 1.3, ShiftY: -2, Scale: 0.9}
	aligned, coverage := transform.Align(ramp, 20, 10), transform.ComputeCoverage(40, 20, 20, 10)
	x, y := float64(aligned.At(30, 12, 0)), float64(aligned.At(30, 12, 1))
	if math.Abs(x-(19.5+0.9*10.5+2.6)) > 1e-4 || math.Abs(y-(9.5+0.9*2.5-4)) > 1e-4 {
		t.Errorf("pixel (30, 12) was read from (%g, %g)", x, y)
	}
	if coverage.At(30, 12, 0) != 1 || coverage.At(30, 0, 0) != 0 {
		t.Errorf("coverage is %g inside the image and %g above it", coverage.At(30, 12, 0), coverage.At(30, 0, 0))
	}
}

func TestEstimateRecoversShiftAndScale(t *testing.T) {
	largerImage := scene.DefaultSensor.Observe(scene.Bumpy().Frame(240, 180), 1)
	largerImage.Image = scene.Bumpy().Frame(480, 360).Image
	for name, aligned := range map[string]*sfs.Frame{"sample": scene.Sample(), "larger image": largerImage} {
		for _, expected := range []registration.Transform{{Scale: 1}, {ShiftX: 5, Scale: 1}, {ShiftX: -3.5, ShiftY: 4, Scale: 1}, {ShiftX: -6, ShiftY: 2, Scale: 0.9}, {Scale: 1.06}} {
			f := misregister(aligned, expected)
			actual := registration.Estimate(f.Depth, f.Image, f.Camera.Fx)
			if math.Hypot(actual.ShiftX-expected.ShiftX, actual.ShiftY-expected.ShiftY) > 0.7 || math.Abs(actual.Scale-expected.Scale) > 0.006 {
				t.Errorf("%s: estimated %+v, expected %+v", name, actual, expected)
			}
		}
	}
}

func TestEstimateReturnsIdentityWithoutEvidence(t *testing.T) {
	poster, sample := scene.DefaultSensor.Observe(scene.Poster().Frame(240, 180), 1), scene.Sample()
	unknown := sfs.NewMap(8, 8, 1)
	for i := range unknown.Values {
		unknown.Values[i] = float32(math.NaN())
	}
	for name, maps := range map[string][2]*sfs.Map{
		"flat poster":     {poster.Depth, misregister(poster, registration.Transform{ShiftX: 4, ShiftY: -3, Scale: 1}).Image},
		"unrelated image": {sample.Depth, poster.Image},
		"black image":     {sample.Depth, sfs.NewMap(1, 1, 3)},
		"unknown image":   {sample.Depth, unknown},
		"no depth":        {unknown, sample.Image},
		"one row":         {sfs.NewMap(900, 1, 1), sample.Image},
	} {
		if actual := registration.Estimate(maps[0], maps[1], sample.Camera.Fx); actual != registration.Identity() {
			t.Errorf("%s: estimated %+v", name, actual)
		}
	}
}

func TestSolverUndoesMisregistrationUnderAnyMask(t *testing.T) {
	aligned := scene.Sample()
	aligned.Mask = sfs.NewMap(4, 3, 1)
	aligned.Mask.Set(1, 1, 0, 1)
	expected := registration.Transform{ShiftX: 5, ShiftY: -2, Scale: 1.03}
	f := misregister(aligned, expected)
	limit := 1.15 * refine(t, aligned, func(*sfs.Options) {}).Accuracy().Normal

	estimated := refine(t, f, func(*sfs.Options) {})
	if estimated.Registration != registration.Estimate(f.Depth, f.Image, f.Camera.Fx) || len(estimated.Notes) != 1 || estimated.Accuracy().Normal > limit {
		t.Errorf("estimated: %+v, notes %q, error %.2f°, limit %.2f°", estimated.Registration, estimated.Notes, estimated.Accuracy().Normal, limit)
	}
	given := refine(t, f, func(o *sfs.Options) { o.ImageShiftX, o.ImageShiftY, o.ImageScale = 5, -2, 1.03 })
	if given.Registration != expected || len(given.Notes) != 0 || given.Accuracy().Normal > limit {
		t.Errorf("given: %+v, notes %q, error %.2f°, limit %.2f°", given.Registration, given.Notes, given.Accuracy().Normal, limit)
	}
	off := refine(t, f, func(o *sfs.Options) { o.AlignImage = sfs.NoAlign })
	if off.Registration != registration.Identity() || off.Accuracy().Normal < limit {
		t.Errorf("off: %+v, error %.2f°, expected above %.2f°", off.Registration, off.Accuracy().Normal, limit)
	}
}

// The Kinect's colour camera has a focal length of about 525 pixels, and its depth camera of 585.
func TestEstimateFindsTheScaleOfAnUnregisteredKinect(t *testing.T) {
	loaded, err := input.Load(t.Context(), input.Spec{Folder: testkit.Data(t, "frames/7scenes")})
	if err != nil {
		t.Fatal(err)
	}
	f := loaded.Frame
	if actual := registration.Estimate(f.Depth, f.Image, f.Camera.Fx); math.Abs(actual.Scale-525.0/585) > 0.015 {
		t.Errorf("estimated %+v, expected a scale of %.3f", actual, 525.0/585)
	}
}

func BenchmarkEstimate(b *testing.B) {
	for name, f := range map[string]*sfs.Frame{"aligned": scene.Sample(), "shifted": misregister(scene.Sample(), registration.Transform{ShiftX: 5, Scale: 1})} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				registration.Estimate(f.Depth, f.Image, f.Camera.Fx)
			}
		})
	}
}
