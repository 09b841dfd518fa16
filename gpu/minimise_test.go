//go:build cuda

package gpu

import (
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/conformance"
	"github.com/chiaro/chiaro/sfs/scene"
)

// launchCounter records the evaluations of the last launch of each job.
type launchCounter struct {
	*backend
	maxEvaluations *int
}

type launchCountingDevice struct {
	*device
	maxEvaluations *int
}

func (c launchCounter) Open(layout compute.Layout, tiles []compute.RowTile) (compute.Device, error) {
	d, err := c.backend.Open(layout, tiles)
	if err != nil {
		return nil, err
	}
	return launchCountingDevice{d.(*device), c.maxEvaluations}, nil
}

func (d launchCountingDevice) Minimise(j *compute.Job) error {
	err := d.device.Minimise(j)
	if len(j.Records) > 0 && j.State.Status == compute.Running {
		lineSearch := j.Records[len(j.Records)-1].BacktrackCount + 1
		*d.maxEvaluations = max(*d.maxEvaluations, int(d.report.Values[0].evaluation_count)-int(lineSearch))
	}
	return err
}

func TestLaunchesStayWithinTheirBudget(t *testing.T) {
	requireGPU(t)
	const tileCount, budget = 3 * 48, 7
	f := scene.DefaultSensor.Observe(scene.Bumpy().Frame(96, 48), 1)
	for _, method := range []sfs.Method{sfs.LBFGS, sfs.GaussNewton} {
		o := sfs.DefaultOptions()
		o.Energy, o.Solver, o.Iterations, o.LinearIterations = sfs.Wu, method, 12, 150
		if method == sfs.GaussNewton {
			o.Iterations = 2
		}
		var depths [][]float32
		var evaluations [2]int
		for i, maxLaunchTiles := range []int{defaultMaxLaunchTiles, budget * tileCount} {
			b := must(newBackend(loadEmbeddedCode))(t)
			b.maxLaunchTiles = maxLaunchTiles
			s := must(sfs.Refine(t.Context(), f, o, launchCounter{b, &evaluations[i]}))(t)
			depths = append(depths, must(s.Read(sfs.DepthLayer))(t).Values)
			s.Release()
		}
		if evaluations[0] <= budget+1 || evaluations[1] > budget+1 {
			t.Errorf("%s: a launch took %d evaluations without a budget, and %d with a budget of %d", method, evaluations[0], evaluations[1], budget)
		}
		if !slices.Equal(depths[0], depths[1]) {
			t.Errorf("%s: splitting the job into launches changes the depth", method)
		}
	}
}

// BenchmarkEdits edits users' terms; run it with -benchtime 1000x.
func BenchmarkEdits(b *testing.B) {
	backend := requireGPU(b)
	conformance.SoakEdits(b, backend, func() int64 {
		free, err := backend.context.FreeMemory()
		if err != nil {
			b.Fatal(err)
		}
		return -free
	})
}
