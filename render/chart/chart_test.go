package chart

import (
	"bytes"
	"encoding/xml"
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lucasb-eyer/go-colorful"
	"pgregory.net/rapid"

	"github.com/chiaro/chiaro/assets"
	"github.com/chiaro/chiaro/sfs"
)

func TestTickValues(t *testing.T) {
	for expected, s := range map[string]Scale{
		"-0.2 -0.1 0 0.1 0.2 0.3": {Range: Range{-0.25, 0.3}},
		"0 1e-5 2e-5 3e-5 4e-5":   {Range: Range{0, 4.2e-5}},
		"1 3 10 30 100":           {Range{0.9, 120}, true},
		"1e-6 0.001 1 1000 1e6":   {Range{1e-6, 1e7}, true},
		"120 140 160 180 200":     {Range{117, 205}, true},
	} {
		var labels []string
		for _, tick := range s.Ticks(6) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != expected {
			t.Errorf("%v: got %q, expected %q", s, got, expected)
		}
	}
}

func TestTickLabelsMatchPositions(t *testing.T) {
	value := rapid.Custom(func(t *rapid.T) float64 {
		return float64(rapid.IntRange(-999, 999).Draw(t, "digits")) * math.Pow10(rapid.IntRange(-12, 12).Draw(t, "exponent"))
	})
	rapid.Check(t, func(t *rapid.T) {
		values := append(rapid.SliceOfN(value, 0, 3).Draw(t, "values"), math.NaN(), math.Inf(1))
		s, n := NewScale(rapid.Bool().Draw(t, "log"), values), rapid.IntRange(3, 12).Draw(t, "n")
		ticks := s.Ticks(n)
		if s.Max-s.Min > 1e-9*math.Abs(s.Max) && (len(ticks) == 0 || len(ticks) > n) {
			t.Fatalf("%v has the ticks %v", s, ticks)
		}
		for _, tick := range ticks {
			v, err := strconv.ParseFloat(tick.Label, 64)
			if err != nil || v != tick.Value || tick.Position < 0 || tick.Position > 1 || math.Abs(s.Value(tick.Position)-v) > 1e-9*(math.Abs(s.Max)+math.Abs(s.Min)) {
				t.Fatalf("%v has the tick %v", s, tick)
			}
		}
	})
}

func TestAutomaticRangeExcludesOutliers(t *testing.T) {
	ramp := func(from, to float32, more ...float32) *sfs.Map {
		for i := range 1001 {
			more = append(more, from+(to-from)*float32(i)/1000)
		}
		return &sfs.Map{Width: len(more), Height: 1, Channels: 1, Values: more}
	}
	nan := float32(math.NaN())
	for _, c := range []struct {
		layer    *sfs.Layer
		values   *sfs.Map
		expected Range
	}{
		{sfs.DepthLayer, ramp(1, 2, slices.Repeat([]float32{0, 1e10, 1e10}, 3000)...), Range{1.01, 1.99}},
		{sfs.DepthLayer, ramp(2, 2), Range{1.999, 2.001}},
		{sfs.DepthLayer, ramp(0, 0), Range{0, 1}},
		{sfs.DifferenceLayer, ramp(-1, 3, 900, nan), Range{-2.96, 2.96}},
		{sfs.StepLayer, ramp(0, 0), Range{-1, 1}},
		{sfs.ResidualLayer("fit"), ramp(0, 0, 5), Range{0, 5}},
		{sfs.ImageLayer, ramp(0, 0.5), Range{0, 1}},
		{sfs.ImageLayer, ramp(0, 0.01), Range{0, 0.0109}},
	} {
		got := NewLegend(c.layer, NewValues(c.layer, c.values), Range{}).Range
		if math.Abs(got.Min-c.expected.Min)+math.Abs(got.Max-c.expected.Max) > 0.005*(c.expected.Max-c.expected.Min) {
			t.Errorf("%s: got %v, expected %v", c.layer.Name, got, c.expected)
		}
	}
	expected := make([]int, Bins)
	expected[0], expected[Bins/2], expected[Bins-1] = 1, 2, 1
	if got := NewLegend(sfs.StepLayer, Values{-1, 0, 1, 1, 2, 3}, Range{0, 2}).Histogram; !slices.Equal(got, expected) {
		t.Errorf("the histogram is %v", got)
	}
}

func TestColourMapLightnessIsUniform(t *testing.T) {
	for name, c := range map[string]struct {
		colours  *assets.Colours
		from, to int
	}{
		"sequential": {assets.Sequential(), 0, 255}, "heat": {assets.Heat(), 0, 255},
		"cool": {assets.Diverging(), 0, 127}, "warm": {assets.Diverging(), 255, 128},
	} {
		lightness := func(i int) float64 {
			colour, _ := colorful.MakeColor(c.colours[i])
			l, _, _ := colour.OkLab()
			return l
		}
		dark, light := lightness(c.from), lightness(c.to)
		for i := min(c.from, c.to); i <= max(c.from, c.to); i++ {
			if expected := dark + (light-dark)*float64(i-c.from)/float64(c.to-c.from); math.Abs(lightness(i)-expected) > 0.01 || light-dark < 0.5 {
				t.Fatalf("%s: entry %d has the lightness %.3f, expected %.3f", name, i, lightness(i), expected)
			}
		}
	}
}

func TestLightSphereDirection(t *testing.T) {
	sphere := LightSphere(sfs.Light{0: 0.3, 3: 0.7}, 64)
	right, left := sphere.RGBAAt(61, 32), sphere.RGBAAt(3, 32)
	if right.R < 245 || left.B < 2*left.R || sphere.RGBAAt(32, 10) != sphere.RGBAAt(32, 53) || sphere.RGBAAt(1, 1).A != 0 {
		t.Errorf("right %v, left %v, corner %v", right, left, sphere.RGBAAt(1, 1))
	}
}

func newTerms(fit, shading float64) []sfs.TermEnergy {
	return []sfs.TermEnergy{{Name: "fit", Energy: fit}, {Name: "smooth"}, {Name: "shading", Energy: shading}, {Name: "temporal"}}
}

var run = []sfs.Record{
	{Energy: 100, Terms: newTerms(0, 100), Error: &sfs.Accuracy{Normal: 9, Depth: 1}},
	{Energy: 10, Terms: newTerms(1, 9), Step: 0.1, BacktrackCount: 2, OuterIteration: 1, Error: &sfs.Accuracy{Normal: 5, Depth: 0.5}},
}

func TestWriteCSV(t *testing.T) {
	var b strings.Builder
	const expected = `iteration,round,halvings,energy,fit,smooth,shading,temporal,step_footprints,normal_error_degrees,depth_error_footprints
0,0,0,100,0,0,100,0,0,9,1
1,1,2,10,1,0,9,0,0.1,5,0.5
`
	if err := WriteCSV(&b, run); err != nil || b.String() != expected {
		t.Errorf("got %s, %v", b.String(), err)
	}
}

func TestWriteSVGCoordinatesAndEscaping(t *testing.T) {
	plots := Curves(run)
	plots[0].Title = `<a> & "b"`
	var b bytes.Buffer
	if err := WriteSVG(&b, append(plots, Curves(nil)...)); err != nil {
		t.Fatal(err)
	}
	// The total falls from 100 to 10, on a logarithmic axis from 1 to 100.
	if !strings.Contains(b.String(), `d="M70.00 36.00L590.00 134.00"`) || strings.Contains(b.String(), "NaN") || strings.Contains(b.String(), "temporal") {
		t.Errorf("got %s", b.String())
	}
	var parsed struct {
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(b.Bytes(), &parsed); err != nil || parsed.Texts[0] != plots[0].Title {
		t.Errorf("got %v, %v", parsed.Texts, err)
	}
}

func TestQuantisePreservesGreyLevels(t *testing.T) {
	picture := image.NewRGBA(image.Rect(0, 0, 256, 2))
	for i := range 512 {
		picture.SetRGBA(i%256, i/256, color.RGBA{uint8(i), uint8(i), uint8(i), 0xff})
	}
	got := quantise(picture)
	for x := range 256 {
		if got.At(x, 1) != picture.At(x, 1) {
			t.Fatalf("grey %d became %v", x, got.At(x, 1))
		}
	}
}
