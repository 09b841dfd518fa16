//go:build cuda

package gpu

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/batch"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/fusion/conformance"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/scan"
	"github.com/chiaro/chiaro/sfs/segment"
	"github.com/chiaro/chiaro/sfs/sequence"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
)

// must returns a function that fails the test on an error and otherwise hands the value on.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestVolumeConformance(t *testing.T) { conformance.Run(t, requireGPU(t)) }

func TestVolumeOnASmallGPU(t *testing.T) {
	conformance.Run(t, newSmallGPU(t))
}

func TestVolumeBesideTwoSolversAndClustering(t *testing.T) {
	b, frames, o := requireGPU(t), st.TableFrames(4), sfs.DefaultOptions()
	o.Iterations = 18
	var solvers [2]*sfs.Solver
	for i := range solvers {
		solvers[i] = must(sfs.NewSolver(frames[i].Frame, o, b))(t)
		defer solvers[i].Close()
	}
	grid := fusion.Grid{VoxelSize: 0.012}
	volume := must(fusion.NewVolume(grid, b))(t)
	defer volume.Close()
	fuse := func(v *fusion.Volume, i int) {
		f, at := frames[i].Frame, *frames[i].Pose
		view := must(fusion.NewView(f.Depth, f.Image, f.Camera))(t)
		succeed(t, v.Integrate(view, at))
	}
	for i, f := range frames {
		succeed(t, solvers[0].Step(5))
		fuse(volume, i)
		succeed(t, solvers[1].Step(5))
		depth := must(volume.Raycast(fusion.Viewport{Camera: f.Frame.Camera, Width: 128, Height: 96}, *f.Pose))(t).Depth
		object := must(segment.Object(depth, f.Frame.Camera, 64, 52))(t)
		if points, _ := export.TriangulateDepth(depth, f.Frame.Camera, true); slices.Max(object.Values) == 0 || len(points.DownsampleVoxels(0.05).Positions) == 0 {
			t.Error("the raycast has no object, or no points")
		}
	}

	isolated := must(fusion.NewVolume(grid, b))(t)
	defer isolated.Close()
	for i := range frames {
		fuse(isolated, i)
	}
	if !reflect.DeepEqual(must(volume.Extract())(t), must(isolated.Extract())(t)) {
		t.Error("the volume differs from one that was alone")
	}
	for i, solver := range solvers {
		actual, expected := must(solver.Snapshot())(t), must(sfs.Refine(t.Context(), frames[i].Frame, o, b))(t)
		if !slices.Equal(must(actual.Read(sfs.DepthLayer))(t).Values, must(expected.Read(sfs.DepthLayer))(t).Values) {
			t.Errorf("solver %d differs from one that was alone", i)
		}
		if actual.Iteration != o.Iterations {
			t.Errorf("solver %d stopped after %d steps: %s", i, actual.Iteration, actual.Stop)
		}
		actual.Release()
		expected.Release()
	}
}

// Several solvers share the GPU in a batch, and which frames meet there differs from run to run.
func TestShardsEqualAPlainBatch(t *testing.T) {
	job := batch.Job{Options: sfs.DefaultOptions(), ExportOptions: export.DefaultOptions(), Backend: requireGPU(t)}
	job.Sequence = must(sequence.Open(input.Spec{Folder: st.TableFrames(12).Write(t)}))(t)
	results := func(shards int) map[string]string {
		job.OutputDirectory = t.TempDir()
		for i := range shards {
			job.Shard = batch.Shard{Index: i, Count: shards}
			succeed(t, job.Run(t.Context(), func(o batch.FrameResult) { succeed(t, o.Err) }))
		}
		return st.ReadResults(t, job.OutputDirectory)
	}
	if !maps.Equal(results(1), results(5)) {
		t.Error("five shards differ from a plain batch")
	}
}

func runScan(t testing.TB, frames st.Frames, job scan.Settings) (*scan.Model, error) {
	m := new(scan.Model)
	t.Cleanup(m.Close)
	return m, m.Run(t.Context(), frames, job, func(s scan.FrameEvent) { succeed(t, s.SkipReason) })
}

// Each round takes some 10 MB, and a scratch buffer that stayed would be 100 kB.
func TestScansReleaseDeviceMemory(t *testing.T) {
	b, frames := requireGPU(t), st.TableFrames(2)
	job := scan.Settings{Grid: fusion.Grid{VoxelSize: 0.012}, Raw: true, Options: sfs.DefaultOptions(), Backend: b}
	free := func(rounds int) int64 {
		for range rounds {
			model := must(runScan(t, frames, job))(t)
			succeed(t, model.WithVolume(func(v *fusion.Volume) error {
				_, err := v.Raycast(fusion.Viewport{Camera: frames[0].Frame.Camera, Width: 128, Height: 96}, *frames[0].Pose)
				return err
			}))
			model.Close()
		}
		return must(b.context.FreeMemory())(t)
	}
	if before, after := free(3), free(400); after < before {
		t.Errorf("400 scans left %d bytes taken", before-after)
	}
}

func TestVolumeOutOfMemoryFallsBack(t *testing.T) {
	b, frames := requireGPU(t), st.TableFrames(2)
	job := scan.Settings{Grid: fusion.Grid{VoxelSize: 0.004, MemoryLimit: 1 << 30}, Raw: true, Options: sfs.DefaultOptions(), Backend: b}
	must(runScan(t, frames, job))(t).Close()
	release := allocateAllMemory(t, b)
	m, err := runScan(t, frames, job)
	m.Close()
	release()
	if choice := (Choice{Backend: b, Auto: true}); !errors.Is(err, sfs.ErrBackend) || !choice.FallBack(err) {
		t.Errorf("with no memory the error is %v", err)
	}
	must(runScan(t, frames, job))(t)
}
