package cli

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/fusion/voxel"
	"github.com/chiaro/chiaro/sfs/scan"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
)

// With this variable set, the test binary is the program.
const runAsProgramVariable = "CHIARO_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(runAsProgramVariable) != "" {
		os.Exit(Main(Frontend{}))
	}
	os.Exit(m.Run())
}

func newProcess(t testing.TB, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Env = append(os.Environ(), runAsProgramVariable+"=1", "PARALLEL_HOME="+t.TempDir())
	return cmd
}

func expectOutput(t *testing.T, expectedStatus int, expected string, args ...string) {
	t.Helper()
	if status, stdout, stderr := runCommand(t.Context(), args...); status != expectedStatus || !strings.Contains(stdout+stderr, expected) {
		t.Fatalf("%q ends with %d, expected %d and %q:\n%s%s", args, status, expectedStatus, expected, stdout, stderr)
	}
}

// runReferenceBatch returns the arguments of a batch, which end in --out, and its results.
func runReferenceBatch(t *testing.T) ([]string, map[string]string) {
	args, out := []string{"batch", st.TableFrames(16).Write(t), "--iterations", "4", "--out"}, t.TempDir()
	expectOutput(t, 0, "Refined 16 of 16 frames", append(args, out)...)
	return slices.Clip(args), st.ReadResults(t, out)
}

func TestBatchUnderGNUParallel(t *testing.T) {
	if _, err := exec.LookPath("parallel"); err != nil {
		t.Skip("skipped: GNU parallel is not installed")
	}
	args, expected := runReferenceBatch(t)
	out := t.TempDir()
	line := slices.Concat([]string{"--quote", "-j3", os.Args[0]}, args, []string{out, "--shard", "{}/3", ":::", "1", "2", "3"})
	if output, err := newProcess(t, "parallel", line...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if !maps.Equal(st.ReadResults(t, out), expected) {
		t.Error("three shards differ from a single run")
	}
}

func TestBatchKilledAndResumed(t *testing.T) {
	args, expected := runReferenceBatch(t)
	out := t.TempDir()
	for _, frame := range []string{"frame-000002", "frame-000006"} { // killed as this one is written
		cmd := newProcess(t, os.Args[0], append(args, out)...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			if _, err := os.Stat(filepath.Join(out, frame)); err == nil {
				break
			}
		}
		_, _ = cmd.Process.Kill(), cmd.Wait() // a fast machine may have finished
	}
	expectOutput(t, 0, "were done before", append(args, out)...)
	if actual := st.ReadResults(t, out); !maps.Equal(actual, expected) {
		t.Errorf("the resumed batch has %d files, the single run %d, and they differ", len(actual), len(expected))
	}
}

func TestBatchTakesSavedSettingsAndListsBadFrames(t *testing.T) {
	directory, out := st.TableFrames(3).Write(t), t.TempDir()
	file := func(name string) string { return filepath.Join(directory, "frame-00000"+name) }
	one, _, depth := runRefine(t, file("2.depth.png"), file("2.color.png"), "--camera", "99,99,64,48", "--iterations", "3", "--smooth-weight", "2")
	st.WriteFiles(t, st.TextFile(file("0.color.png"), "truncated"))
	expectOutput(t, 1, "1 of 3 frames failed (frame-000000)", "batch", directory, "--settings", filepath.Join(one, "run.json"), "--out", out)
	if actual := st.ReadResults(t, out); actual["frame-000002/depth.npy"] != string(depth) || !strings.Contains(actual["batch.csv"], "0.color.png") {
		t.Errorf("the frame differs from that of the settings, or the table is\n%s", actual["batch.csv"])
	}
}

func TestFuseWritesFilesAndReportsSkippedFrames(t *testing.T) {
	directory, out := st.TableFrames(4).Write(t), t.TempDir()
	st.WriteFiles(t, st.DepthFile(filepath.Join(directory, "frame-000002.depth.png"), sfs.NewMap(128, 96, 1), 1))
	expectOutput(t, 0, "frame-000002 is skipped: ", "fuse", directory, "--track", "--iterations", "5", "--also", "points.ply,mesh.glb", "--out", out)
	actual := st.ReadResults(t, out)
	if len(actual) != 5 || !strings.Contains(actual["mesh.ply"], "element face") || strings.Contains(actual["points.ply"], "element face") ||
		!strings.Contains(actual["points.ply"], "property float nx") || !strings.Contains(actual["trajectory.txt"], "\n3 ") {
		t.Errorf("the files are %q, and the trajectory\n%s", slices.Sorted(maps.Keys(actual)), actual["trajectory.txt"])
	}
	poses := filepath.Join(out, "trajectory.txt")
	expectOutput(t, 0, "Fused 3 of 4 frames into", "fuse", directory, "--no-refine", "--poses", poses, "--out", t.TempDir())
	expectOutput(t, 1, "it is an input", "fuse", directory, "--poses", poses, "--out", out)
}

func TestSequenceCommandsRejectInvalidArguments(t *testing.T) {
	directory, out := st.TableFrames(2).Write(t), filepath.Join(t.TempDir(), "out")
	for expected, line := range map[string]string{
		"--shard must be I/N":             "batch . --shard 3/2",
		"needs one DIRECTORY":             "batch",
		"gone: no such file or directory": "batch gone",
		"--depth-unit must be":            "batch . --depth-unit yards",
		"nowhere.json":                    "fuse . --camera nowhere.json",
		"the voxel size must be":          "fuse . --voxel 0",
		"the truncation must be":          "fuse . --truncation 0.04",
		"--memory must be":                "fuse . --memory 2",
		"--also takes":                    "fuse . --also depth.png",
		"it would with --voxel 0.0":       "fuse . --no-refine --voxel 0.0001 --memory 10MB",
		"the model has no surface":        "fuse . --no-refine --voxel 10",
		"no frame could be fused":         "fuse . --max-depth 0.01",
		"has 1 poses for 2 frames":        "fuse . --poses frame-000000.pose.txt",
	} {
		t.Chdir(directory)
		expectOutput(t, 1, expected, append(strings.Fields(line), "--out", out)...)
		if _, err := os.Stat(out); err == nil {
			t.Fatalf("%s has left an output", line)
		}
	}
}

// failingStore is a back end whose volumes cannot be made.
type failingStore struct{ sfs.Backend }

func (failingStore) NewStore() (voxel.Store, error) {
	return nil, fmt.Errorf("%w: no memory", sfs.ErrBackend)
}

func TestFuseFallsBackToCPU(t *testing.T) {
	var output bytes.Buffer
	cmd := &cobra.Command{}
	cmd.SetContext(t.Context())
	cmd.SetOut(&output)
	cmd.SetErr(&output)
	flags := addSequenceFlags(cmd, "")
	flags.out = t.TempDir()
	j, err := flags.open(cmd, []string{st.TableFrames(2).Write(t)})
	if err != nil {
		t.Fatal(err)
	}
	var model scan.Model
	defer model.Close()
	j.Choice = gpu.Choice{Backend: failingStore{sfs.CPU()}}
	if _, err := j.fuse(&model, scan.Settings{Raw: true}); !errors.Is(err, sfs.ErrBackend) {
		t.Errorf("a back end that was asked for gives %v", err)
	}
	j.Auto = true
	if _, err := j.fuse(&model, scan.Settings{Raw: true}); err != nil || !strings.Contains(output.String(), "Using the CPU") || len(model.FrameResults()) != 2 {
		t.Errorf("auto gives %v and says\n%s", err, &output)
	}
}
