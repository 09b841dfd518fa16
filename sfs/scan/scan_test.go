package scan

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/sfs/sequence"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
	"github.com/chiaro/chiaro/sfs/tracking"
)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRawSettings(voxel float64) Settings {
	return Settings{Grid: fusion.Grid{VoxelSize: voxel}, Raw: true, Options: sfs.DefaultOptions(), Backend: sfs.CPU()}
}

func runScan(t testing.TB, frames Source, settings Settings) *Model {
	t.Helper()
	m := new(Model)
	t.Cleanup(m.Close)
	requireNoError(t, m.Run(t.Context(), frames, settings, func(FrameEvent) {}))
	return m
}

func extractMesh(t testing.TB, m *Model) *export.Mesh {
	t.Helper()
	mesh, err := m.Mesh()
	requireNoError(t, err)
	return mesh
}

func TestLostFrameIsSkipped(t *testing.T) {
	frames := st.TableFrames(6)
	unrelated := st.RenderFrames(scene.Bumpy(), scene.Sensor{}, 128, 96, []pose.Pose{pose.Identity()})[0]
	blank := st.RenderFrames(scene.World{}, scene.Sensor{}, 128, 96, []pose.Pose{pose.Identity()})[0]
	unrelated.Pose, blank.Pose = nil, nil
	settings := newRawSettings(0.012)
	settings.Track = true
	clean, disturbed := runScan(t, frames, settings), runScan(t, slices.Concat(st.Frames{blank}, frames[:3], st.Frames{unrelated}, frames[3:]), settings)
	if o := disturbed.FrameResults(); o[0].SkipReason == nil || !errors.Is(o[4].SkipReason, tracking.ErrLost) {
		t.Errorf("the blank frame gives %v and the stranger %v", o[0].SkipReason, o[4].SkipReason)
	}
	if a, b := len(extractMesh(t, clean).Faces), len(extractMesh(t, disturbed).Faces); max(a-b, b-a) > a/100 {
		t.Errorf("the mesh has %d faces with the skipped frames, and %d without", b, a)
	}
	if pathError, ok := disturbed.MeasurePathError(); !ok || pathError > 0.003 || !strings.HasPrefix(disturbed.Summary(), "Fused 6 of 8 frames (5 tracked)") {
		t.Error(disturbed.Summary())
	}
}

func TestFramesWithoutAPoseAreTracked(t *testing.T) {
	frames := st.TableFrames(4)
	expected := *frames[2].Pose
	frames[0].Pose, frames[2].Pose = nil, nil
	o := runScan(t, frames, newRawSettings(0.012)).FrameResults()
	if !errors.Is(o[0].SkipReason, errNoPose) || o[1].Tracked || !o[2].Tracked || o[3].Tracked || o[2].Pose.Inverse().Mul(expected).TranslationNorm() > 0.005 {
		t.Errorf("with poses for frames 1 and 3: %+v", o)
	}
	frames[1].Pose, frames[3].Pose = nil, nil
	if o := runScan(t, frames, newRawSettings(0.012)).FrameResults(); o[0].Pose != pose.Identity() || !o[3].Tracked || o[3].SkipReason != nil {
		t.Errorf("without poses: %+v", o)
	}
}

func TestTrajectoryRoundTrip(t *testing.T) {
	frames := st.TableFrames(3)
	directory := frames.Write(t)
	st.WriteFiles(t, st.TextFile(filepath.Join(directory, "frame-000001.depth.png"), "cut off"))
	s, err := sequence.Open(input.Spec{Folder: directory})
	requireNoError(t, err)
	path := filepath.Join(t.TempDir(), "trajectory.txt")
	st.WriteFiles(t, runScan(t, s, newRawSettings(0.02)).TrajectoryFile(path, s))
	requireNoError(t, s.ReadPoses(path))
	last, err := s.Load(t.Context(), 2)
	requireNoError(t, err)
	text, err := os.ReadFile(path)
	requireNoError(t, err)
	if d := last.Pose.Inverse().Mul(*frames[2].Pose); d.TranslationNorm()+d.RotationAngle() > 1e-5 || !strings.Contains(string(text), "\n# skipped 1: ") {
		t.Errorf("the trajectory is\n%s", text)
	}
}

func TestRawFusionAppliesMaskAndDepthRange(t *testing.T) {
	frames := st.RenderFrames(scene.Step(), scene.Sensor{}, 64, 48, []pose.Pose{pose.Identity()})
	frames[0].Frame.Mask = &sfs.Map{Width: 1, Height: 2, Channels: 1, Values: []float32{0, 1}}
	settings := newRawSettings(0.02)
	settings.Options.MaxDepth = 1
	for _, p := range extractMesh(t, runScan(t, frames, settings)).Positions {
		if p[1] < 0 || p[2] > 1 {
			t.Fatalf("%v is masked or too far", p)
		}
	}
}

func TestMemoryLimitErrorSuggestsVoxelSize(t *testing.T) {
	frames := st.TableFrames(12)
	for _, settings := range []Settings{newRawSettings(1e-5), newRawSettings(0.005), {Grid: fusion.Grid{VoxelSize: 0.002}, Track: true, Options: sfs.DefaultOptions(), Backend: sfs.CPU()}} {
		settings.Grid.MemoryLimit, settings.Options.Iterations = 6<<20, 5
		var m Model
		limitErr, ok := errors.AsType[*MemoryLimitError](m.Run(t.Context(), frames, settings, func(FrameEvent) {}))
		if m.Close(); !ok || limitErr.VoxelSize > 0.02 {
			t.Fatalf("voxels of %g m give %v", settings.Grid.VoxelSize, limitErr)
		}
		settings.Grid.VoxelSize = limitErr.VoxelSize
		runScan(t, frames, settings)
	}
}

func measureHeapBytes() int64 {
	runtime.GC()
	runtime.GC() // the first leaves what pools held
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// A frame takes 300 kB here, so retaining one in ten exceeds the bound.
func TestFramesAreNotRetained(t *testing.T) {
	s, err := sequence.Open(input.Spec{Folder: st.TableFrames(2).Write(t)})
	requireNoError(t, err)
	measureRetained := func(repeats int) int64 {
		long := *s
		long.Entries = slices.Repeat(s.Entries, repeats)
		before := measureHeapBytes()
		m := runScan(t, &long, newRawSettings(0.02))
		defer m.Close()
		return measureHeapBytes() - before
	}
	if short, long := measureRetained(5), measureRetained(55); long-short > 1<<20 {
		t.Errorf("10 frames leave %d bytes, and 110 leave %d", short, long)
	}
}
