package batch

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/sequence"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openSequence(t *testing.T, spec input.Spec) *sequence.Sequence {
	s, err := sequence.Open(spec)
	requireNoError(t, err)
	return s
}

func newJob(t *testing.T, directory string) Job {
	j := Job{
		Sequence: openSequence(t, input.Spec{Folder: directory}), Options: sfs.DefaultOptions(), ExportOptions: export.DefaultOptions(),
		Backend: sfs.CPU(), OutputDirectory: t.TempDir(),
	}
	j.Options.Iterations = 4
	return j
}

// runJob returns a letter for each frame: r for refined, k for kept from an earlier run, f for failed.
func runJob(t *testing.T, j Job) (letters string) {
	t.Helper()
	requireNoError(t, j.Run(t.Context(), func(result FrameResult) {
		switch {
		case result.Reused:
			letters += "k"
		case result.Err != nil:
			letters += "f"
		default:
			letters += "r"
		}
	}))
	return letters
}

func expectLetters(t *testing.T, j Job, expected, situation string) {
	t.Helper()
	if actual := runJob(t, j); actual != expected {
		t.Errorf("%s: the frames are %s, expected %s", situation, actual, expected)
	}
}

func expectRefusal(t *testing.T, j Job, expected string) {
	t.Helper()
	before := st.ReadResults(t, j.OutputDirectory)
	err := j.Run(t.Context(), func(FrameResult) { t.Error("a frame was processed") })
	if err == nil || !strings.Contains(err.Error(), expected) || !strings.Contains(err.Error(), "--overwrite") {
		t.Errorf("got %v, expected %q and --overwrite", err, expected)
	}
	if !maps.Equal(st.ReadResults(t, j.OutputDirectory), before) {
		t.Error("a refused batch changed the output directory")
	}
}

// readTable returns the rows of batch.csv by column name.
func readTable(t *testing.T, j Job) (rows []map[string]string) {
	text, err := os.ReadFile(j.tablePath())
	requireNoError(t, err)
	lines, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	requireNoError(t, err)
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, column := range lines[0] {
			row[column] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestFrameIsRefinedIndependently(t *testing.T) {
	j := newJob(t, st.TableFrames(3).Write(t))
	runJob(t, j)
	frame, err := j.Sequence.Load(t.Context(), 2)
	requireNoError(t, err)
	snapshot, err := sfs.Refine(t.Context(), frame.Frame, j.Options, j.Backend)
	requireNoError(t, err)
	defer snapshot.Release()
	alone := filepath.Join(t.TempDir(), "frame")
	requireNoError(t, export.Result{Snapshot: snapshot, Input: frame.Loaded, Options: j.ExportOptions}.WriteDirectory(t.Context(), alone))
	if !maps.Equal(st.ReadResults(t, j.frameDirectory(2)), st.ReadResults(t, alone)) {
		t.Error("the last frame of a batch differs from the same frame refined alone")
	}
}

func TestShardedAndResumedRunsEqualSingleRun(t *testing.T) {
	directory := st.TableFrames(11).Write(t)
	single := newJob(t, directory)
	runJob(t, single)
	expected := st.ReadResults(t, single.OutputDirectory)

	for firstIndex := range 2 {
		sharded := newJob(t, directory)
		var shards sync.WaitGroup
		for i := range 3 {
			j := sharded
			j.Shard = Shard{firstIndex + i, 3}
			shards.Go(func() {
				if err := j.Run(t.Context(), func(FrameResult) {}); err != nil {
					t.Error(err)
				}
			})
		}
		if shards.Wait(); !maps.Equal(st.ReadResults(t, sharded.OutputDirectory), expected) {
			t.Errorf("shards numbered from %d differ from a single run", firstIndex)
		}
	}

	resumed := newJob(t, directory)
	ctx, cancel := context.WithCancel(t.Context())
	if err := resumed.Run(ctx, func(FrameResult) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Fatalf("an interrupted run returned %v", err)
	}
	if letters := runJob(t, resumed); letters[0] != 'k' || !maps.Equal(st.ReadResults(t, resumed.OutputDirectory), expected) {
		t.Errorf("a resumed run (%s) differs from a single run", letters)
	}
}

func TestOnlyChangedFramesAreRefinedAgain(t *testing.T) {
	frames := st.TableFrames(4)
	directory := frames.Write(t)
	j := newJob(t, directory)
	runJob(t, j)
	requireNoError(t, os.Remove(filepath.Join(j.frameDirectory(0), "mesh.ply")))
	st.WriteFiles(t, st.DepthFile(filepath.Join(directory, "frame-000001.depth.png"), frames[0].Frame.Depth, 1000), st.TextFile(j.recordPath(j.frameName(2)), "{"))
	expectLetters(t, j, "rrrk", "after a deleted result, a new input and a truncated record")
	j.ExportOptions.Also = []string{"depth.png"}
	expectLetters(t, j, "rrrr", "with another output")

	copied := filepath.Join(t.TempDir(), "copy")
	requireNoError(t, os.CopyFS(copied, os.DirFS(directory)))
	j.Sequence = openSequence(t, input.Spec{Folder: copied})
	expectLetters(t, j, "kkkk", "on a copy of the data set")
}

func TestEditedCameraInvalidatesResults(t *testing.T) {
	directory, rig := st.TableFrames(2).Write(t), filepath.Join(t.TempDir(), "rig.json")
	for _, suffix := range []string{"#a", ""} {
		j := newJob(t, directory)
		for _, fx := range []string{"110", "111"} {
			camera := `{"fx": ` + fx + `, "fy": 110, "cx": 64, "cy": 48}`
			if suffix != "" {
				camera = `{"a": ` + camera + `, "b": {"fx": 90, "fy": 90, "cx": 64, "cy": 48}}`
			}
			previous, statErr := os.Stat(rig)
			if st.WriteFiles(t, st.TextFile(rig, camera)); statErr == nil { // neither the size nor the time tells of the edit
				requireNoError(t, os.Chtimes(rig, previous.ModTime(), previous.ModTime()))
			}
			j.Sequence = openSequence(t, input.Spec{Folder: directory, Camera: rig + suffix})
			expectLetters(t, j, "rr", "rig.json"+suffix+" with fx "+fx)
		}
		expectLetters(t, j, "kk", "with the camera unchanged")
	}
}

func TestAnotherBatchIsRefused(t *testing.T) {
	directory := st.TableFrames(3).Write(t)
	first := newJob(t, directory)
	runJob(t, first)

	otherSettings, otherFlags, otherDataset := first, first, first
	otherSettings.Options.SetWeight("shading", 2)
	expectRefusal(t, otherSettings, "shading-weight was 1 and is 2")
	otherFlags.Shard, otherFlags.Sequence = Shard{1, 2}, openSequence(t, input.Spec{Folder: directory, DepthUnit: "0.0002"})
	expectRefusal(t, otherFlags, "other input or export flags")
	otherDataset.Sequence = openSequence(t, input.Spec{Folder: st.TableFrames(2).Write(t)})
	expectRefusal(t, otherDataset, "another data set")

	otherSettings.Overwrite, otherSettings.Shard = true, Shard{1, 2}
	expectLetters(t, otherSettings, "rr", "with Overwrite")
	if len(readTable(t, first)) != 2 || exists(filepath.Join(first.frameDirectory(1), "depth.npy")) {
		t.Error("a frame of the replaced batch remains")
	}
	otherSettings.Overwrite, otherSettings.Shard = false, Shard{}
	expectLetters(t, otherSettings, "krk", "after that shard")

	for index := range 3 {
		requireNoError(t, os.RemoveAll(first.frameDirectory(index)))
	}
	expectLetters(t, first, "rrr", "after the user has deleted the other batch's results")
}

func TestRunningBatchStopsWhenSuperseded(t *testing.T) {
	j := newJob(t, st.TableFrames(24).Write(t))
	other := j
	other.Options.Iterations++
	err := j.Run(t.Context(), func(FrameResult) { requireNoError(t, other.claimDirectory(t.Context(), false)) })
	if !errors.Is(err, errSuperseded) {
		t.Errorf("got %v", err)
	}
}

func TestUserFilesAreListedBeforeSolving(t *testing.T) {
	j := newJob(t, st.TableFrames(2).Write(t))
	mesh := filepath.Join(j.frameDirectory(1), "mesh.ply")
	st.WriteFiles(t, st.TextFile(mesh, "mine"), st.TextFile(j.tablePath(), "mine"))
	expectRefusal(t, j, mesh+", "+j.tablePath())
	j.Overwrite = true
	expectLetters(t, j, "rr", "with Overwrite")
}

func TestBadFrameIsListedAndRetried(t *testing.T) {
	frames := st.TableFrames(3)
	directory := frames.Write(t)
	st.WriteFiles(t, st.DepthFile(filepath.Join(directory, `=a,"b".depth.png`), frames[0].Frame.Depth, 1000), st.ImageFile(filepath.Join(directory, `=a,"b".color.png`), frames[0].Frame.Image))
	j := newJob(t, directory)
	runJob(t, j)
	bad := filepath.Join(directory, "frame-000001.depth.png")
	st.WriteFiles(t, st.TextFile(bad, "truncated"))
	expectLetters(t, j, "kkfk", "with a truncated depth")
	rows := readTable(t, j)
	if len(rows) != 4 || rows[0]["frame"] != `'=a,"b"` || rows[1]["energy"] == "" || rows[2]["status"] != "failed" || !strings.Contains(rows[2]["error"], bad) {
		t.Errorf("the table is %q", rows)
	}
	if exists(filepath.Join(j.frameDirectory(2), "depth.npy")) {
		t.Error("the failed frame keeps the result of its previous input")
	}
	st.WriteFiles(t, st.DepthFile(bad, frames[1].Frame.Depth, 1000))
	if expectLetters(t, j, "kkrk", "with the depth restored"); readTable(t, j)[2]["status"] != "ok" {
		t.Error("the table still lists the failure")
	}
}

func TestFirstErrorIsThatOfSensorDepth(t *testing.T) {
	frames := st.TableFrames(3)
	directory := frames.Write(t)
	// Frame 0's input equals its truth, and frame 1's is 1/1.02 of it, which leaves the normals equal.
	st.WriteFiles(t, st.DepthFile(filepath.Join(directory, "frame-000000.truth.png"), frames[0].Frame.Depth, 1000))
	loaded, err := openSequence(t, input.Spec{Folder: directory}).Load(t.Context(), 1)
	requireNoError(t, err)
	for i := range loaded.Frame.Depth.Values {
		loaded.Frame.Depth.Values[i] *= 1.02
	}
	st.WriteFiles(t, export.File{Path: filepath.Join(directory, "frame-000001.truth.npy"), Write: func(w io.Writer) error { return format.WriteNPY(w, loaded.Frame.Depth) }})
	j := newJob(t, directory)
	runJob(t, j)
	rows := readTable(t, j)
	parse := func(row int, column string) float64 {
		value, err := strconv.ParseFloat(rows[row][column], 64)
		requireNoError(t, err)
		return value
	}
	expected := loaded.Frame.Camera.Fx * 0.02 / 1.02
	if parse(0, "first_normal_degrees") != 0 || parse(0, "first_depth_footprints") != 0 || parse(1, "first_normal_degrees") > 0.01 ||
		math.Abs(parse(1, "first_depth_footprints")-expected) > 1e-3 || rows[2]["first_normal_degrees"] != "" {
		t.Errorf("the table is %q", rows)
	}
	means, frameCount := j.ComputeMeans()
	if frameCount != 2 || math.Abs(means.Rows[0].RMSEFootprints-expected/2) > 1e-3 ||
		math.Abs(means.Rows[1].NormalMean-(parse(0, "normal_degrees")+parse(1, "normal_degrees"))/2) > 1e-4 {
		t.Errorf("the means over %d frames are %+v", frameCount, means.Rows)
	}
}

func TestParseShard(t *testing.T) {
	for _, text := range []string{"", "1", "3/2", "-1/2", "0/0", "a/b", "1/2/3"} {
		if _, err := ParseShard(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
	if s, err := ParseShard("1/3"); err != nil || !slices.Equal(s.FrameIndices(7), []int{0, 3, 6}) {
		t.Errorf("1/3 of seven frames is %v (%v)", s.FrameIndices(7), err)
	}
}

// The camera and the unit of a BOP frame come from a file that its spec does not name.
func TestEditedLayoutFileInvalidatesResults(t *testing.T) {
	frame, directory := st.TableFrames(1)[0].Frame, t.TempDir()
	st.WriteFiles(t, st.DepthFile(filepath.Join(directory, "depth/000000.png"), frame.Depth, 1000), st.ImageFile(filepath.Join(directory, "rgb/000000.png"), frame.Image))
	outputDirectory := t.TempDir()
	for _, step := range [][2]string{{"1.0", "r"}, {"1.0", "k"}, {"0.5", "r"}} {
		st.WriteFiles(t, st.TextFile(filepath.Join(directory, "scene_camera.json"), `{"0": {"cam_K": [110, 0, 64, 0, 110, 48, 0, 0, 1], "depth_scale": `+step[0]+`}}`))
		j := newJob(t, directory)
		j.OutputDirectory = outputDirectory
		expectLetters(t, j, step[1], "with depth_scale "+step[0])
	}
}
