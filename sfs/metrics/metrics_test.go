package metrics_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/metrics"
	"github.com/chiaro/chiaro/sfs/scene"
)

const width, height = 64, 48

var testCamera = sfs.Camera{Fx: 500, Fy: 400, Cx: 30, Cy: 25}

func newDepth(depthAt func(x, y int) float64) *sfs.Map {
	depth := sfs.NewMap(width, height, 1)
	for i := range depth.Values {
		depth.Values[i] = float32(depthAt(i%width, i/width))
	}
	return depth
}

// newPlane returns the plane through (0, 0, distance) that is rotated about the y axis.
func newPlane(distance, degrees float64) *sfs.Map {
	return newDepth(func(x, _ int) float64 {
		return distance / (1 - math.Tan(degrees*math.Pi/180)*(float64(x)-testCamera.Cx)/testCamera.Fx)
	})
}

func compare(t testing.TB, truth *sfs.Map, camera sfs.Camera, alignment metrics.Alignment, depths ...*sfs.Map) []metrics.Row {
	t.Helper()
	reference, err := metrics.NewReference(truth, camera, nil)
	if err != nil {
		t.Fatal(err)
	}
	var methods []metrics.Method
	for _, depth := range depths {
		methods = append(methods, metrics.Method{Name: "method", Depth: depth})
	}
	rows, err := metrics.Compare(reference, methods, alignment)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func expectScores(t *testing.T, actual metrics.Scores, tolerance float64, expected map[string]float64) {
	t.Helper()
	for key, value := range expected {
		if m, _ := metrics.FindMeasure(key); !(math.Abs(m.Value(actual)-value) <= tolerance) {
			t.Errorf("%s = %v, expected %v", key, m.Value(actual), value)
		}
	}
}

func TestTruthScoresExactlyZero(t *testing.T) {
	frame := scene.Bumpy().Frame(160, 120)
	for _, alignment := range []metrics.Alignment{metrics.NoAlignment, metrics.AlignScale, metrics.AlignMedian, metrics.AlignScaleShift} {
		expectScores(t, compare(t, frame.Truth, frame.Camera, alignment, frame.Truth)[0].Scores, 0, map[string]float64{
			"normal_mean_degrees": 0, "normal_median_degrees": 0, "normal_under_11_25_percent": 100, "mae_mm": 0, "rmse_footprints": 0,
			"abs_rel": 0, "delta1_percent": 100, "coverage_percent": 100,
		})
	}
}

func TestMeasuresOfKnownPlanes(t *testing.T) {
	rows := compare(t, newPlane(2, 0), testCamera, "", newPlane(2, 15), newPlane(2, -25), newPlane(2.6, 0), newPlane(1.2, 0))
	expectScores(t, rows[0].Scores, 0.01, map[string]float64{"normal_mean_degrees": 15, "normal_median_degrees": 15, "normal_under_11_25_percent": 0, "normal_under_22_5_percent": 100})
	expectScores(t, rows[1].Scores, 0.01, map[string]float64{"normal_mean_degrees": 25, "normal_under_22_5_percent": 0, "normal_under_30_percent": 100})
	expectScores(t, rows[2].Scores, 1e-3, map[string]float64{
		"mae_mm": 600, "rmse_mm": 600, "mae_footprints": 150, "rmse_footprints": 150, "abs_rel": 0.3,
		"delta1_percent": 0, "delta2_percent": 100, "pixel_count": (width - 4) * (height - 4),
	})
	expectScores(t, rows[3].Scores, 1e-3, map[string]float64{"abs_rel": 0.4, "delta2_percent": 0, "delta3_percent": 100})
	if !math.IsNaN(rows[0].BoundaryError) {
		t.Errorf("BoundaryError = %v without a discontinuity", rows[0].BoundaryError)
	}
}

func TestBoundaryErrorCountsADisplacedEdge(t *testing.T) {
	newStep := func(column int) *sfs.Map {
		return newDepth(func(x, _ int) float64 { return float64(1 + min(x/column, 1)) })
	}
	// The boundary is 10 columns wide, and one of them is wrong.
	expectScores(t, compare(t, newStep(30), testCamera, "", newStep(31))[0].Scores, 1e-9, map[string]float64{"boundary_error_percent": 10, "normal_mean_degrees": 0, "mae_mm": 0})
}

func TestMethodsAreScoredOverTheSamePixels(t *testing.T) {
	wrongOnTheLeft := newDepth(func(x, _ int) float64 { return float64(2 - min(x/16, 1)) })
	missingOnTheLeft := newDepth(func(x, _ int) float64 { return []float64{math.NaN(), 0, 1, 1}[x/16] })
	rows := compare(t, newPlane(1, 0), testCamera, "", wrongOnTheLeft, missingOnTheLeft)
	for i, coverage := range []float64{100, 50} {
		expectScores(t, rows[i].Scores, 0, map[string]float64{"abs_rel": 0, "normal_mean_degrees": 0, "coverage_percent": coverage, "pixel_count": 29 * (height - 4)})
	}
}

func TestAlignmentRemovesItsTransform(t *testing.T) {
	random, truth := rand.New(rand.NewPCG(1, 2)), newPlane(1.5, 40)
	for range 10 {
		scale, shift := 0.1+5*random.Float64(), 0.5+random.Float64()
		for alignment, transform := range map[metrics.Alignment]func(z float64) float64{
			metrics.AlignScale:      func(z float64) float64 { return scale * z },
			metrics.AlignMedian:     func(z float64) float64 { return scale * z },
			metrics.AlignScaleShift: func(z float64) float64 { return scale*z + shift },
			metrics.AlignInverse:    func(z float64) float64 { return scale/z + shift },
		} {
			depth := newDepth(func(x, y int) float64 { return transform(float64(truth.At(x, y, 0))) })
			original := slices.Clone(depth.Values)
			if row := compare(t, truth, testCamera, alignment, depth)[0]; !(row.AbsRel < 1e-5) || !slices.Equal(depth.Values, original) {
				t.Errorf("%s with scale %v and shift %v: AbsRel = %v, or the depth was modified", alignment, scale, shift, row.AbsRel)
			}
		}
	}
}

func TestSmallerDepthIsInterpolated(t *testing.T) {
	truth := newPlane(1, 30)
	if row := compare(t, truth, testCamera, "", truth.Resize(width/2, height/2))[0]; !(row.NormalMedian < 0.1) || row.Coverage != 100 {
		t.Errorf("NormalMedian = %v and Coverage = %v", row.NormalMedian, row.Coverage)
	}
}

func TestInvalidInputIsAnError(t *testing.T) {
	truth := newPlane(1, 0)
	if _, err := metrics.NewReference(truth, sfs.Camera{}, nil); err == nil {
		t.Error("a zero camera was accepted")
	}
	if _, err := metrics.NewReference(truth, testCamera, sfs.NewMap(4, 3, 1)); err == nil {
		t.Error("an empty mask was accepted")
	}
	reference, _ := metrics.NewReference(truth, testCamera, nil)
	for expected, depth := range map[string]*sfs.Map{"transposed": truth.Resize(height, width), "no valid depth": sfs.NewMap(width, height, 1), "missing": nil} {
		if _, err := metrics.Compare(reference, []metrics.Method{{Name: "mine", Depth: depth}}, ""); err == nil || !strings.Contains(err.Error(), expected) || !strings.HasPrefix(err.Error(), "mine") {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

// The solver scores its iterations on the device, with kernels of its own.
func TestSolverRecordsAgreeWithCompare(t *testing.T) {
	frame, options := scene.DefaultSensor.Observe(scene.Bumpy().Frame(160, 120), 1), sfs.DefaultOptions()
	options.Iterations = 5
	snapshot, err := sfs.Refine(t.Context(), frame, options, sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Release()
	depth, err := snapshot.Read(sfs.DepthLayer)
	if err != nil {
		t.Fatal(err)
	}
	expectScores(t, compare(t, frame.Truth, frame.Camera, "", depth)[0].Scores, 0.01,
		map[string]float64{"normal_mean_degrees": snapshot.Accuracy().Normal, "rmse_footprints": snapshot.Accuracy().Depth})
}

func TestNamesStayTextInEveryFormat(t *testing.T) {
	const name = "=a,b & 50% \"c\"|[d]_\n"
	table := metrics.Table{Measures: metrics.Measures[:2], Rows: []metrics.Row{
		{Name: name, Scores: metrics.Scores{NormalMean: 1.5, NormalMedian: math.NaN()}}, {Name: "other", Scores: metrics.Scores{NormalMean: 2}},
	}}
	encode := func(write func(io.Writer) error) *bytes.Buffer {
		var buffer bytes.Buffer
		if err := write(&buffer); err != nil {
			t.Fatal(err)
		}
		return &buffer
	}
	if lines, err := csv.NewReader(encode(table.WriteCSV)).ReadAll(); err != nil || !slices.Equal(lines[1], []string{"'" + name, "1.5", ""}) {
		t.Errorf("CSV: %q, %v", lines, err)
	}
	var objects []struct {
		Name   string
		Median *float64 `json:"normal_median_degrees"`
	}
	if err := json.Unmarshal(encode(table.WriteJSON).Bytes(), &objects); err != nil || objects[0].Name != name || objects[0].Median != nil || objects[1].Median == nil {
		t.Errorf("JSON: %+v, %v", objects, err)
	}
	for expected, write := range map[string]func(io.Writer) error{
		`| =a,b \& 50% "c"\|\[d\]\_  | **1.50** | - |`:              table.WriteMarkdown,
		`=a,b \& 50\% "c"\textbar{}{[}d]\_  & \textbf{1.50} & - \\`: table.WriteLaTeX,
	} {
		if text := encode(write).String(); !slices.Contains(strings.Split(text, "\n"), expected) {
			t.Errorf("expected the line %s in\n%s", expected, text)
		}
	}
}

func TestMeanSkipsMissingValues(t *testing.T) {
	mean := metrics.ComputeMean([]metrics.Scores{{NormalMean: 1, BoundaryError: math.NaN()}, {NormalMean: 3, BoundaryError: 4}})
	expectScores(t, mean, 0, map[string]float64{"normal_mean_degrees": 2, "boundary_error_percent": 4})
}

func BenchmarkCompare(b *testing.B) {
	frame := scene.Sample()
	for b.Loop() {
		compare(b, frame.Truth, frame.Camera, "", frame.Depth)
	}
}
