package session_test

import (
	"image"
	"math"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/session"
)

func TestTraceReadsEveryIteration(t *testing.T) {
	const x, y = 32, 24
	values, err := session.TracePixel(t.Context(), newJob(1), sfs.CPU(), sfs.DepthLayer, image.Pt(x, y), image.Pt(64, 48), 40, func(int) {})
	if err != nil || len(values) != 1 || len(values[0]) != 41 {
		t.Fatalf("got %v, %v", values, err)
	}
	for _, k := range []int{0, 7, 40} {
		if expected := solveDirectly(t, newJob(1), k)[y*64+x]; float32(values[0][k]) != expected {
			t.Errorf("iteration %d has %v, not %v", k, values[0][k], expected)
		}
	}
}

func TestRoundForDisplayKeepsThreeDigits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := math.Pow(10, rapid.Float64Range(-9, 12).Draw(t, "exponent"))
		r := session.RoundForDisplay(v)
		if len(strconv.FormatFloat(r, 'e', -1, 64)) > len("1.23e+00") || math.Abs(r/v-1) > 0.00501 {
			t.Fatalf("%v became %v", v, r)
		}
	})
}

func TestDifferencesAndFlags(t *testing.T) {
	a, b := newJob(1), newJob(2.5)
	masked := *b.Frame
	masked.Mask = session.NewSelectionMask(b.Frame)
	clear(masked.Mask.Values[:len(masked.Mask.Values)/4])
	b.Frame, b.Options.Light = &masked, &sfs.Light{-0.5, 1e-7}
	expected := []session.Difference{
		{Label: "Mask", From: "none", To: "75%"}, {Label: "Shading", From: "1", To: "2.5"}, {Label: "Light", From: "fitted", To: "fixed"},
	}
	if actual := session.ListDifferences(a, b); !slices.Equal(actual, expected) {
		t.Errorf("the differences are %v", actual)
	}
	twin := masked
	twin.Mask = session.NewSelectionMask(&masked)
	if actual := session.ListDifferences(b, session.Job{Frame: &twin, Options: b.Options}); actual != nil {
		t.Errorf("equal masks differ: %v", actual)
	}
	flags := []string{"--shading-weight", "2.5", "--iterations", "70", "--light", "-0.5,1e-07,0,0,0,0,0,0,0"}
	if actual := session.FormatFlags(b.Options); !slices.Equal(actual, flags) {
		t.Errorf("the flags are %q", actual)
	}
}

func TestStrokeCoversACapsule(t *testing.T) {
	m := sfs.NewMap(100, 60, 1)
	session.DrawStroke(m, [2]float64{20, 20}, [2]float64{60, 40}, 8, 1)
	session.DrawStroke(m, [2]float64{-1e9, -50}, [2]float64{1e9, -50}, 8, 1) // outside
	var area float64
	for _, v := range m.Values {
		area += float64(v)
	}
	const expected = 897.0 // the whole points within 8 of the segment, as numpy counts them
	if area != expected || m.At(40, 30, 0) != 1 {
		t.Errorf("the stroke covers %g pixels, not %g", area, expected)
	}
}

func TestFindWorstRegionIgnoresAnOutlierPixel(t *testing.T) {
	m := sfs.NewMap(200, 160, 1)
	if _, ok := session.FindWorstRegion(m); ok {
		t.Error("zeros have a worst region")
	}
	session.DrawStroke(m, [2]float64{150, 40}, [2]float64{150, 40}, 5, -1)
	m.Set(151, 41, 0, -1.5)
	m.Set(10, 10, 0, 4)
	m.Set(150, 39, 0, float32(math.NaN()))
	if at, _ := session.FindWorstRegion(m); at != image.Pt(151, 41) {
		t.Errorf("the worst is at %v", at)
	}
}

func TestSampleProfileGivesNaNInHoles(t *testing.T) {
	m := &sfs.Map{Width: 3, Height: 3, Channels: 1, Values: []float32{1, 9, 9, 9, 0, 9, 9, 9, 3}}
	at, z := session.SampleProfile(m, image.Pt(2, 2), image.Pt(-1, -1))
	if len(z) != 4 || z[0] != 3 || !math.IsNaN(z[1]) || z[2] != 1 || !math.IsNaN(z[3]) || math.Abs(at[2]-2*math.Sqrt2) > 1e-12 {
		t.Errorf("the profile is %v at %v", z, at)
	}
}
