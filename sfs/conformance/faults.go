package conformance

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
)

func fill(values []float32, every int, v float64) {
	for i := 0; i < len(values); i += every {
		values[i] = float32(v)
	}
}

// testFaults runs degenerate inputs. Each case ends with a valid result or a clear error.
func testFaults(t *testing.T, backend sfs.Backend, base sfs.Options) {
	const width, height = 45, 30
	weights := func(fit, smooth, shading float64) func(*sfs.Frame, *sfs.Options) {
		return func(_ *sfs.Frame, o *sfs.Options) {
			o.SetWeight("fit", fit)
			o.SetWeight("smooth", smooth)
			o.SetWeight("shading", shading)
		}
	}
	for _, c := range []struct {
		name          string
		corrupt       func(*sfs.Frame, *sfs.Options)
		expectedError string
	}{
		{"no valid pixel", func(f *sfs.Frame, _ *sfs.Options) { fill(f.Depth.Values, 1, math.NaN()) }, "no valid pixel"},
		{"only infinite depth", func(f *sfs.Frame, _ *sfs.Options) { fill(f.Depth.Values, 1, math.Inf(1)) }, "no valid pixel"},
		{"everything masked", func(f *sfs.Frame, _ *sfs.Options) { f.Mask = sfs.NewMap(9, 6, 1) }, "mask"},
		{"nothing in range", func(_ *sfs.Frame, o *sfs.Options) { o.MinDepth = 5 }, "min-depth"},
		{"no focal length", func(f *sfs.Frame, _ *sfs.Options) { f.Camera.Fx = 0 }, "camera"},
		{"a short map", func(f *sfs.Frame, _ *sfs.Options) { f.Image.Values = f.Image.Values[1:] }, "image"},
		{"a NaN weight", weights(1, math.NaN(), 1), "smooth-weight"},
		{"one valid pixel", func(f *sfs.Frame, _ *sfs.Options) { clear(f.Depth.Values[1:]) }, ""},
		{"one valid row", func(f *sfs.Frame, _ *sfs.Options) { clear(f.Depth.Values[width:]) }, ""},
		{"a chequerboard of holes", func(f *sfs.Frame, _ *sfs.Options) { fill(f.Depth.Values[1:], 2, -1) }, ""},
		{"NaN and infinite depth", func(f *sfs.Frame, _ *sfs.Options) {
			fill(f.Depth.Values[1:], 17, math.NaN())
			fill(f.Depth.Values[2:], 19, math.Inf(1))
		}, ""},
		{"depths far apart", func(f *sfs.Frame, _ *sfs.Options) { fill(f.Depth.Values[:200], 1, 5000) }, ""},
		{"NaN and infinite colour", func(f *sfs.Frame, _ *sfs.Options) {
			fill(f.Image.Values, 23, math.NaN())
			fill(f.Image.Values, 29, math.Inf(1))
		}, ""},
		{"only NaN colour", func(f *sfs.Frame, _ *sfs.Options) { fill(f.Image.Values, 1, math.NaN()) }, ""},
		{"a black image", func(f *sfs.Frame, _ *sfs.Options) { clear(f.Image.Values) }, ""},
		{"a one-pixel image", func(f *sfs.Frame, _ *sfs.Options) { f.Image = newIrregularFrame(1, 1, 1).Image }, ""},
		{"a black albedo", func(f *sfs.Frame, _ *sfs.Options) { f.Albedo = sfs.NewMap(3, 2, 3) }, ""},
		{"empty truth and history", func(f *sfs.Frame, _ *sfs.Options) { f.Truth, f.Previous = sfs.NewMap(3, 2, 1), sfs.NewMap(3, 2, 1) }, ""},
		{"no light", func(_ *sfs.Frame, o *sfs.Options) { o.Light = &sfs.Light{} }, ""},
		{"all weights zero", weights(0, 0, 0), ""},
		{"all weights maximal", weights(100, 100, 100), ""},
		{"fit alone", weights(100, 0, 0), ""},
		{"smoothness alone", weights(0, 100, 0), ""},
		{"shading alone", weights(0, 0, 100), ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, o := newIrregularFrame(width, height, 10), base
			c.corrupt(f, &o)
			if c.expectedError == "" {
				s := refine(t, f, o, backend)
				checkInvariants(t, s)
				checkLayers(t, s)
				return
			}
			if _, err := sfs.Refine(t.Context(), f, o, backend); err == nil || !strings.Contains(err.Error(), c.expectedError) || errors.Is(err, sfs.ErrBackend) {
				t.Errorf("the error is %v, which should name %q", err, c.expectedError)
			}
		})
	}
}
