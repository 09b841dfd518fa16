package input

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/color"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/layout"
)

func TestLoadPNGPairWithDefaults(t *testing.T) {
	s := newFixture(t)
	l := mustLoad(t, Spec{Depth: s.writeDepth("a.png", 64, 48), Image: s.writeGrey("b.png", 64, 48)})
	for _, expected := range []string{
		"Median distance  1.000 m", "1 mm a count (assumed: integer depth; see --depth-unit)",
		"fx 52.5, fy 52.5, cx 31.5, cy 23.5 (assumed: no camera file", "srgb (assumed",
	} {
		if !strings.Contains(l.Report.String(), expected) {
			t.Errorf("%q is not in\n%s", expected, l.Report)
		}
	}
	for _, line := range l.Report.Lines() {
		if line.Source != "" && !slices.ContainsFunc(Fields, func(f Field) bool { return f.Name == line.Field }) {
			t.Errorf("no field changes %q", line.Label)
		}
	}
	snapshot, err := sfs.Refine(t.Context(), l.Frame, sfs.DefaultOptions(), sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Release()
	if z, err := snapshot.Probe(30, 20, sfs.DepthLayer); err != nil || math.Abs(float64(z[0])-1) > 1e-4 {
		t.Errorf("the wall is at %v: %v", z, err)
	}
}

func TestLoadErrorsNameFileAndCause(t *testing.T) {
	s := newFixture(t)
	good := Spec{Depth: s.writeDepth("depth.png", 8, 6), Image: s.writeGrey("image.png", 8, 6)}
	jet := image.NewRGBA(image.Rect(0, 0, 8, 6))
	copy(jet.Pix, bytes.Repeat([]byte{255, 40, 0, 255}, 48))
	for _, c := range []struct {
		spec     Spec
		expected string
	}{
		{Spec{Depth: s.writePNG("jet.png", jet)}, "jet.png is a colour picture, not a depth map; save the depth itself, as 16-bit"},
		{Spec{Depth: s.writeGrey("eight.png", 8, 6)}, "eight.png has only 8 bits a pixel, so it is a picture of depth; save the depth itself, as 16-bit"},
		{Spec{Depth: s.writeText("notes.png", "hello there")}, "notes.png: it is not a PNG"},
		{Spec{Image: s.directory}, "it is a directory"},
		{Spec{Mask: "absent.png"}, "absent.png: no such file"},
		{Spec{Truth: s.writeGrey("truth.png", 8, 6)}, "truth.png has only 8 bits"},
		{Spec{Camera: "525,525,320"}, "--camera 525,525,320: it has 3 numbers"},
		{Spec{Camera: "0,525,320,240"}, "not a camera in pixels"},
		{Spec{Camera: s.writeText("k.txt", "9,9,4,3") + "#left"}, `no camera called "left"`},
		{Spec{Camera: "9,9,4,3", CameraSize: "big"}, "--camera-size must be"},
		{Spec{DepthUnit: "5000"}, "for 5000 counts per metre give 0.0002"},
		{Spec{DepthUnit: "-1"}, "--depth-unit must be"},
		{Spec{DepthUnit: "1/0"}, "--depth-unit must be"},
		{Spec{DepthKind: "disparity"}, "needs a Middlebury calib.txt"},
		{Spec{DepthChannel: "Z"}, "no named channels"},
		{Spec{Transfer: "gamma"}, "--transfer must be"},
		{Spec{Exposure: "0"}, "--exposure must be"},
		{Spec{Invalid: "some"}, "--invalid must be"},
		{Spec{Opt: "default"}, "--opt cannot be given with"},
	} {
		if _, err := Load(t.Context(), c.spec.WithDefaults(good)); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%v gave %v, not %q", c.spec.Args(), err, c.expected)
		}
	}
	for spec, expected := range map[Spec]string{{Image: good.Image}: "--depth", {DepthUnit: "mm"}: "none are named"} {
		if _, err := Load(t.Context(), spec); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%v gave %v, not %q", spec.Args(), err, expected)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Load(cancelled, good); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled load gave %v", err)
	}
}

func TestInvalidMarkersAreReportedAndConfigurable(t *testing.T) {
	s := newFixture(t)
	depth := &sfs.Map{Width: 7, Height: 1, Channels: 1, Values: []float32{1, 2, 3, 1e10, 1e10, 1e10, 1000}}
	spec := Spec{Depth: s.writeNPY("depth.npy", depth), Image: s.writeGrey("image.png", 7, 1), DepthUnit: "m"}
	for invalid, expected := range map[string][]string{"": {"huge"}, "1000": {"1000", "huge"}, None: nil} {
		spec.Invalid = invalid
		if r := mustLoad(t, spec).Report; !slices.Equal(r.Invalid.Value, expected) || invalid != None && r.MedianDepth != 2 {
			t.Errorf("--invalid %q gave %v and a median of %v", invalid, r.Invalid.Value, r.MedianDepth)
		}
	}
}

func TestRayLengthsConvertToZ(t *testing.T) {
	s := newFixture(t)
	rays := generateMap(40, 30, func(x, y float64) float64 { return 2 * math.Sqrt(1+(x-19)*(x-19)/900+(y-15)*(y-15)/400) })
	spec := Spec{Depth: s.writeNPY("depth.npy", rays), Image: s.writeGrey("image.png", 40, 30), Camera: "30,20,19,15", DepthKind: RayLength}
	if z := mustLoad(t, spec).Frame.Depth.Values; slices.Min(z) < 1.99999 || slices.Max(z) > 2.00001 {
		t.Errorf("the wall runs from %v to %v", slices.Min(z), slices.Max(z))
	}
}

func TestMiddleburyDisparityAtHalfSize(t *testing.T) {
	s := newFixture(t)
	disparity := generateMap(40, 30, constant(20))
	disparity.Values[0] = float32(math.Inf(1))
	s.write("disp0.pfm", func(w io.Writer) error { return format.WritePFM(w, disparity) })
	s.writeGrey("im0.png", 80, 60)
	s.writeGrey("im1.png", 80, 60)
	s.writeText("calib.txt", "cam0=[100 0 39.5; 0 100 29.5; 0 0 1]\ncam1=[100 0 49.5; 0 100 29.5; 0 0 1]\ndoffs=10\nbaseline=200\nwidth=80\nheight=60\n")
	l := mustLoad(t, Spec{Folder: s.directory})
	// 200 mm * 100 px / (40 px + 10 px)
	if z := l.Frame.Depth.Values; z[0] != 0 || math.Abs(float64(z[1])-0.4) > 1e-6 || l.Frame.Camera.Cx != 19.5 || layout.Stem(l.Spec.Image) != "im0" {
		t.Errorf("got the depths %v from %v and\n%s", z[:2], l.Spec.Args(), l.Report)
	}
}

func TestImagesAreLinearised(t *testing.T) {
	s := newFixture(t)
	deep := func(v uint16) image.Image {
		pixels := image.NewGray16(image.Rect(0, 0, 1, 1))
		pixels.SetGray16(0, 0, color.Gray16{Y: v})
		return pixels
	}
	const midGrey = 0.2158605
	for _, c := range []struct {
		spec     Spec
		expected float64
	}{
		{Spec{Image: s.writeGrey("8.png", 1, 1)}, midGrey},
		{Spec{Image: s.writeGrey("8.png", 1, 1), Transfer: "linear"}, 128.0 / 255},
		{Spec{Image: s.writePNG("16.png", deep(128*257))}, 128.0 / 255},
		{Spec{Image: s.writePNG("16.png", deep(128*257)), Transfer: "sRGB"}, midGrey},
		{Spec{Image: s.writePNG("infrared.png", deep(600))}, 0.8},
		{Spec{Image: s.writePNG("infrared.png", deep(600)), Exposure: "2"}, 1200.0 / 65535},
		{Spec{Image: s.writeText("10.pgm", "P2 1 1 1023 341 ")}, 1.0 / 3},
		{Spec{Image: s.writeNPY("float.npy", generateMap(1, 1, constant(0.25)))}, 0.25},
		{Spec{Image: s.writeNPY("bytes.npy", generateMap(1, 1, constant(128)))}, midGrey},
		{Spec{Image: s.writeNPY("radiance.npy", generateMap(1, 1, constant(900.5)))}, 0.8},
		{Spec{Image: s.writePNG("palette.png", &image.Paletted{Pix: []byte{0}, Stride: 1, Rect: image.Rect(0, 0, 1, 1), Palette: color.Palette{color.Gray{Y: 128}}})}, midGrey},
	} {
		c.spec.Depth = s.writeDepth("depth.png", 1, 1)
		if got := mustLoad(t, c.spec).Frame.Image.Values[0]; math.Abs(float64(got)-c.expected) > 1e-6 {
			t.Errorf("%v gave %v, not %v", c.spec.Args(), got, c.expected)
		}
	}
}

func TestTransparencyInImagesAndMasks(t *testing.T) {
	s := newFixture(t)
	cutOut := s.writePNG("cut.png", &image.NRGBA{Pix: []byte{0, 0, 0, 0, 0, 0, 0, 255}, Stride: 8, Rect: image.Rect(0, 0, 2, 1)})
	f := mustLoad(t, Spec{Depth: s.writeDepth("depth.png", 2, 1), Image: cutOut, Mask: cutOut}).Frame
	if f.Image.Channels != 3 || !math.IsNaN(float64(f.Image.Values[0])) || f.Image.Values[1] != 0 || !slices.Equal(f.Mask.Values, []float32{0, 1}) {
		t.Errorf("got the image %v and the mask %v", f.Image.Values, f.Mask.Values)
	}
}

func TestSampleAcceptsMask(t *testing.T) {
	l := mustLoad(t, Spec{Selection: newFixture(t).writeGrey("selection.png", 4, 3)})
	if l.Frame.Truth == nil || l.Frame.Mask.Width != 4 || l.Report.MaskedMedian != l.Report.MedianDepth || !l.Spec.IsSample() {
		t.Errorf("got\n%s", l.Report)
	}
}

func TestEveryFieldHasItsFlagAndKey(t *testing.T) {
	spec := Spec{}
	for _, f := range Fields {
		*f.Value(&spec) = f.Name
	}
	var keys map[string]string
	if text, err := json.Marshal(spec); err != nil || json.Unmarshal(text, &keys) != nil {
		t.Fatal(err)
	}
	if expected := reflect.TypeFor[Spec]().NumField() - 1; len(keys) != expected || len(spec.Args()) != 2*expected {
		t.Errorf("%d fields have the keys %v and the flags %v", expected, keys, spec.Args())
	}
	for key, value := range keys {
		if key != value {
			t.Errorf("--%s has the key %q", value, key)
		}
	}
}

func TestQuantileMatchesSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values, fraction := rapid.SliceOf(rapid.Float32()).Draw(t, "values"), rapid.Float64Range(0, 1).Draw(t, "fraction")
		sorted := slices.Sorted(slices.Values(filter(values, isPositive)))
		got, n := quantile(values, fraction)
		if n != len(sorted) || n > 0 && float32(got) != sorted[int(fraction*float64(n-1))] {
			t.Fatalf("got %v of %d", got, n)
		}
	})
}
