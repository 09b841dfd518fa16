package input

import (
	"cmp"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/energy/wu"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
)

// roundingTolerance of the finest unit is the rounding error of a float32 near one metre.
const roundingTolerance = 0.004

// Holes marked in each way, and one scene in each unit, give the same depth.
func TestDepthFormatsYieldTheSameDepth(t *testing.T) {
	testkit.Need(t, "exrmultiview", "tiffcp", "pamtopng")
	directory := t.TempDir()
	// Wide enough for PIZ's modular wavelet, and of a size that no strip or tile divides.
	testkit.Run(t, testkit.Python(t, "numpy,PIL"), "testdata/write_formats.py", directory, "701", "45")
	image := filepath.Join(directory, "image.png")
	expected := mustLoad(t, Spec{Depth: filepath.Join(directory, "scene.npy"), Image: image}).Frame.Depth

	for _, kind := range []struct {
		prefix, unit string
		precision    float64
	}{
		{"m", "", 0}, {"half", "", 0.0005}, {"mm", "", 0.0005}, {"tum", "1/5000", 0.0001}, {"d405", "0.1 mm", 0.00005},
		{"fraction", "65.535", 0.0005},
	} {
		paths, _ := filepath.Glob(filepath.Join(directory, kind.prefix+`[.\-]*`))
		if len(paths) == 0 {
			t.Errorf("no file of the kind %s was written", kind.prefix)
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) {
				got := mustLoad(t, Spec{Depth: path, Image: image, DepthUnit: kind.unit}).Frame.Depth
				if !got.SameSize(expected) {
					t.Fatalf("the size is %s", sizeOf(got))
				}
				for i, z := range expected.Values {
					if !(math.Abs(float64(got.Values[i]-z)) <= kind.precision*(1+roundingTolerance)) {
						t.Fatalf("pixel %d is %v, not %v", i, got.Values[i], z)
					}
				}
			})
		}
	}
}

func TestPublishedFramesLoadAndRefine(t *testing.T) {
	for _, c := range []struct {
		name, unit string
		median, fx float64
		camera     Source
	}{
		{"lucy", "", 0.522, 525, Assumed}, {"augustus", "", 0.609, 574.053, FromFile}, {"minion", "", 0.607, 460.782, FromFile},
		{"7scenes", "", 1.975, 585, FromFile}, {"linemod", "", 1.123, 572.411, FromFile}, {"realsense-exr", "", 0.599, 921, FromFile},
		{"iphone", "", 2.654, 210, Assumed}, {"primesense-npy", "", 0.727, 525, FromFile}, {"redwood", "", 1.861, 525, FromFile},
		{"tiff", "", 0.340, 525, Assumed}, {"tum", "0.0002", 2.415, 525, Assumed},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := mustLoad(t, Spec{Folder: testkit.Data(t, "frames/"+c.name), DepthUnit: c.unit})
			r := l.Report
			t.Log("\n" + r.String())
			if math.Abs(r.MedianDepth-c.median) > 0.0006 || math.Abs(r.Camera.Value.Fx-c.fx) > 0.001 || r.Camera.Source != c.camera {
				t.Errorf("expected a median of %v m and fx %v %s", c.median, c.fx, c.camera)
			}
			if c.name == "minion" && math.Abs(r.MaskedMedian-0.453) > 0.0006 {
				t.Error("expected a masked median of 0.453 m")
			}
			if got, expected := refinedMedian(t, l.Frame), cmp.Or(r.MaskedMedian, r.MedianDepth); math.Abs(got/expected-1) > 0.02 {
				t.Errorf("the refined median is %v m", got)
			}
		})
	}
	tum := mustLoad(t, Spec{Folder: testkit.Data(t, "frames/tum")}).Report
	if !strings.Contains(tum.String(), "TUM's is 0.0002") {
		t.Errorf("no hint at the unit in\n%s", tum)
	}
}

func refinedMedian(t *testing.T, frame *sfs.Frame) float64 {
	o := sfs.DefaultOptions()
	o.Iterations, o.MaxSize = 20, 640
	snapshot, err := sfs.Refine(t.Context(), frame, o, sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Release()
	depth, err := snapshot.Read(sfs.DepthLayer)
	if err != nil {
		t.Fatal(err)
	}
	median, _ := quantile(depth.Values, 0.5)
	return median
}

func TestLoadOptInputSet(t *testing.T) {
	l := mustLoad(t, Spec{Folder: testkit.Data(t, "opt")})
	if set := wu.InputSetOf(l.Frame); l.Report.ValidPixels != 192162 || set.Fit != 100 || set.Shading != 1 || set.Edges.Channels != 2 || !set.Edges.SameSize(l.Frame.Depth) {
		t.Errorf("got %d valid pixels and the weights %v, %v", l.Report.ValidPixels, set.Fit, set.Shading)
	}
}

func mustLoad(t testing.TB, s Spec) *Loaded {
	t.Helper()
	l, err := Load(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return l
}
