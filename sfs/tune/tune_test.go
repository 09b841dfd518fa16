package tune_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/sfs/tune"
)

func parseAxis(name, text string) (tune.Axis, error) {
	setting, _ := sfs.FindSetting(name)
	return tune.ParseAxis(setting, text)
}

// newStudy sweeps two small frames under the Wu energy. Each axis is NAME=VALUES.
func newStudy(t *testing.T, axes ...string) tune.Study {
	study := tune.Study{Options: sfs.DefaultOptions(), Backend: sfs.CPU()}
	study.Options.Energy = sfs.Wu
	study.Frames = tune.Frames{Count: 2, Load: func(_ context.Context, index int) (*sfs.Frame, error) {
		return scene.DefaultSensor.Observe(scene.Bumpy().Frame(96, 72), uint64(index)), nil
	}}
	for _, text := range axes {
		name, values, _ := strings.Cut(text, "=")
		axis, err := parseAxis(name, values)
		if err != nil {
			t.Fatal(err)
		}
		study.Axes = append(study.Axes, axis)
	}
	return study
}

func TestParseAxis(t *testing.T) {
	for _, c := range []struct {
		name, text string
		expected   []float64
		message    string
	}{
		{"shading-weight", "0.1:10", []float64{0.1, 0.316, 1, 3.16, 10}, ""},
		{"shading-weight", "0:2:3", []float64{0, 1, 2}, ""},
		{"image-shift-x", "-3:3:3", []float64{-3, 0, 3}, ""},
		{"image-scale", "1:1.004:5", []float64{1, 1.001, 1.002, 1.003, 1.004}, ""},
		{"iterations", "1:3:9", []float64{1, 2, 3}, ""},
		{"wu-fit", "2, 0.5,2", []float64{0.5, 2}, ""},
		{"wu-fit", "2:1", nil, "must increase"},
		{"wu-fit", "1:1e9", nil, "from 0 to 10"},
		{"wu-fit", "NaN", nil, "from 0 to 10"},
		{"wu-fit", "1:2:999", nil, "2 to 64"},
		{"wu-fit", "1:2:2.5", nil, "integer COUNT"},
		{"wu-fit", "1;2", nil, "not a number"},
		{"solver", "1,2", nil, "cannot be swept"},
	} {
		axis, err := parseAxis(c.name, c.text)
		if !slices.Equal(axis.Values, c.expected) || c.message != "" && (err == nil || !strings.Contains(err.Error(), c.message)) {
			t.Errorf("%s=%s gives %v, %v; expected %v, %q", c.name, c.text, axis.Values, err, c.expected, c.message)
		}
	}
}

func TestEveryNumericSettingHasADefaultAxis(t *testing.T) {
	options := sfs.DefaultOptions()
	for _, setting := range options.AllSettings() {
		if axis, err := tune.NewDefaultAxis(setting, options); (err == nil) != (setting.Choices == nil) || err == nil && len(axis.Values) < 2 {
			t.Errorf("%s: %v, %v", setting.Name, axis.Values, err)
		}
	}
}

func TestSweepAveragesIndependentSolves(t *testing.T) {
	study := newStudy(t, "shading-weight=0,2", "wu-smooth=0.01:0.1:3")
	points, err := study.Sweep(t.Context())
	if err != nil || len(points) != 6 || !slices.Equal(points[4].Values, []float64{2, 0.0316}) {
		t.Fatalf("got %v, %v", points, err)
	}
	options, expected := study.Options, 0.0
	if err := errors.Join(options.Set("shading-weight", "2"), options.Set("wu-smooth", "0.0316")); err != nil {
		t.Fatal(err)
	}
	for index := range study.Frames.Count {
		frame, _ := study.Frames.Load(t.Context(), index)
		result, err := sfs.Refine(t.Context(), frame, options, sfs.CPU())
		if err != nil {
			t.Fatal(err)
		}
		result.Release()
		expected += result.Accuracy().Normal / 2
	}
	if points[4].Options != options || math.Abs(points[4].Error.Normal-expected) > 1e-12 {
		t.Errorf("the mean error is %g, expected %g", points[4].Error.Normal, expected)
	}
}

func TestSearchMatchesADenseSweep(t *testing.T) {
	coarse, dense := newStudy(t, "smooth-weight=0.01:100:3"), newStudy(t, "smooth-weight=0.01:100:17")
	searched, err := coarse.Search(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	swept, err := dense.Sweep(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	errorOfBest := func(points []tune.Point) float64 { return points[coarse.FindBest(points)].Error.Normal }
	if found, grid := errorOfBest(searched), errorOfBest(searched[:3]); len(searched) > 9 || found >= grid || found > 1.02*errorOfBest(swept) {
		t.Errorf("%d points reach %.3f°; the grid alone %.3f°, and a dense sweep %.3f°", len(searched), found, grid, errorOfBest(swept))
	}
}

func TestStudyWithoutTruthSweepsButCannotSearch(t *testing.T) {
	study := newStudy(t, "fit-weight=1,2")
	frame, _ := study.Frames.Load(t.Context(), 0)
	frame.Truth, study.Frames = nil, tune.SingleFrame(frame)
	if points, err := study.Sweep(t.Context()); err != nil || study.FindBest(points) != -1 || !(points[1].Energy > points[0].Energy) {
		t.Errorf("the sweep gives %v, %v", points, err)
	}
	if _, err := study.Search(t.Context()); !errors.Is(err, tune.ErrNoTruth) {
		t.Errorf("the search gives %v", err)
	}
}

func TestSweepStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	study, solveCount := newStudy(t, "fit-weight=1,2,3"), 0
	study.OnResult = func(tune.Point, int, *sfs.Snapshot) error {
		solveCount++
		cancel()
		return nil
	}
	if _, err := study.Sweep(ctx); !errors.Is(err, context.Canceled) || solveCount != 1 {
		t.Errorf("got %v after %d solves", err, solveCount)
	}
}
