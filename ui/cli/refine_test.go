package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/optimize"
	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/sfs/session"
)

func runCommand(ctx context.Context, args ...string) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	status = Run(ctx, Frontend{}, args, &out, &errs)
	return status, out.String(), errs.String()
}

func runRefine(t *testing.T, args ...string) (directory string, run *export.RunRecord, depth []byte) {
	t.Helper()
	directory = t.TempDir()
	if status, _, stderr := runCommand(t.Context(), append([]string{"refine", "--out", directory}, args...)...); status != 0 {
		t.Fatal(stderr)
	}
	run, err := export.ReadRunRecord(filepath.Join(directory, export.RunFile))
	if err != nil {
		t.Fatal(err)
	}
	if depth, err = os.ReadFile(filepath.Join(directory, "depth.npy")); err != nil {
		t.Fatal(err)
	}
	return directory, run, depth
}

func TestRefineIsReproducibleFromRunRecord(t *testing.T) {
	directory, run, depth := runRefine(t, "--iterations", "5", "--preset", "room", "--shading-weight", "3")
	for _, name := range []string{"mesh.ply", "normals.png", "albedo.png", "shading.png"} {
		if info, err := os.Stat(filepath.Join(directory, name)); err != nil || info.Size() < 1000 {
			t.Errorf("%s: %v", name, err)
		}
	}
	expected := sfs.DefaultOptions()
	sfs.Presets[len(sfs.Presets)-1].Apply(&expected)
	expected.SetWeight("shading", 3)
	if expected.Iterations = 5; run.Settings != expected || len(run.Iterations) != 6 || run.Stop != sfs.IterationLimit {
		t.Errorf("the run has %d records, the stop %q and the settings %+v", len(run.Iterations), run.Stop, run.Settings)
	}
	saved := filepath.Join(directory, export.RunFile)
	if _, _, again := runRefine(t, "--settings", saved); !bytes.Equal(again, depth) {
		t.Error("the saved settings give another depth")
	}
	if _, other, _ := runRefine(t, "--settings", saved, "--iterations", "2"); other.Settings.Iterations != 2 || other.Settings.Weight("shading") != 3 {
		t.Errorf("a flag over saved settings gives %+v", other.Settings)
	}
}

func TestTargetEnergyRaisesIterationLimit(t *testing.T) {
	const steps = 90 // more than the default limit
	_, longer, _ := runRefine(t, "--energy", "wu", "--only", "depth.npy,run.json", "--iterations", fmt.Sprint(steps))
	target := fmt.Sprint(longer.Iterations[steps].Energy)
	_, run, _ := runRefine(t, "--energy", "wu", "--only", "depth.npy,run.json", "--stop-at-energy", target)
	if run.Stop != sfs.TargetReached || len(run.Iterations) != steps+1 {
		t.Errorf("the run ends with %q after %d records", run.Stop, len(run.Iterations))
	}
	// The flags that the window copies give its options back, with any limit and any target.
	for _, iterations := range []int{5, sfs.DefaultOptions().Iterations, run.Settings.Iterations} {
		for _, target := range []float64{0, 3} {
			expected := sfs.DefaultOptions()
			expected.Iterations, expected.StopAtEnergy = iterations, target
			cmd := new(cobra.Command)
			flags := addSettingsFlags(cmd)
			err := cmd.ParseFlags(append([]string{"--stop-at-energy", "0.0"}, session.FormatFlags(expected)...))
			if actual, _, _ := flags.options(); err != nil || actual != expected {
				t.Errorf("%q gives %+v (%v)", session.FormatFlags(expected), actual, err)
			}
		}
	}
}

func TestInvalidArgumentsGetOneLineErrors(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	for expected, args := range map[string][]string{
		"needs --out":               {"refine"},
		"unknown flag: --shading":   {"refine", "--out", out, "--shading", "1"},
		"number from 0 to 100":      {"refine", "--out", out, "--shading-weight", "1,5"},
		"robust or wu":              {"refine", "--out", out, "--energy", "Wu"},
		"--preset must be":          {"refine", "--out", out, "--preset", "best"},
		"backend must be":           {"refine", "--out", out, "--backend", "gpu"},
		"absent.json":               {"refine", "--out", out, "--settings", "absent.json"},
		"absent.png":                {"refine", "--out", out, "--depth", "absent.png", "--image", "absent.png"},
		"between min-depth":         {"refine", "--out", out, "--min-depth", "50"},
		"neither a command":         {"refien"},
		"chiaro refine works":       {},
		"--runs must be at least 1": {"bench", "--runs", "0"},
	} {
		status, _, stderr := runCommand(t.Context(), args...)
		lines := strings.Split(strings.TrimSpace(stderr), "\n")
		if status != 1 || !strings.HasPrefix(lines[len(lines)-1], "chiaro: ") || !strings.Contains(lines[len(lines)-1], expected) {
			t.Errorf("%q: status %d and %q, which should say %q", args, status, stderr, expected)
		}
	}
	if _, err := os.Stat(out); !errors.Is(err, os.ErrNotExist) {
		t.Error("a refused run left a directory behind")
	}
}

func TestInterruptedRunWritesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	out := t.TempDir()
	status, _, _ := runCommand(ctx, "refine", "--out", out)
	if files, err := os.ReadDir(out); status != 130 || len(files) > 0 || err != nil {
		t.Errorf("status %d, files %v (%v)", status, files, err)
	}
}

// failingBackend is a back end that breaks in the middle of a solve or, if failsOnRead, once a layer is read.
type failingBackend struct {
	sfs.Backend
	failsOnRead bool
}

type failingDevice struct {
	compute.Device
	failsOnRead bool
}

var errDeviceLost = errors.New("the device was lost")

func (f failingBackend) Open(layout compute.Layout, cells []compute.RowTile) (compute.Device, error) {
	d, err := f.Backend.Open(layout, cells)
	return failingDevice{d, f.failsOnRead}, err
}

func (failingDevice) CanMinimise(*compute.Energy) bool { return true }

func (d failingDevice) Minimise(job *compute.Job) error {
	if job.Start || d.failsOnRead {
		return optimize.RunJob(d.Device, job)
	}
	return errDeviceLost
}

func (failingDevice) Read(compute.Buffer, []float32, int, int) error { return errDeviceLost }

func TestGPUFailureFallsBackToCPU(t *testing.T) {
	options := sfs.DefaultOptions()
	options.Iterations = 3
	options.SetWeight("smooth", 7)
	loaded := &input.Loaded{Frame: scene.DefaultSensor.Observe(scene.Bumpy().Frame(64, 48), 1)}
	for _, c := range []struct{ auto, failsOnRead bool }{{true, false}, {true, true}, {false, false}, {false, true}} {
		var output bytes.Buffer
		cmd, directory := new(cobra.Command), t.TempDir()
		cmd.SetContext(t.Context())
		cmd.SetOut(&output)
		j := &job{loaded, solverConfig{gpu.Choice{Backend: failingBackend{sfs.CPU(), c.failsOnRead}, Auto: c.auto}, options, &output}}
		err := j.refine(cmd, func(s *sfs.Snapshot) error {
			return export.Result{Snapshot: s, Input: loaded, Options: export.DefaultOptions()}.WriteDirectory(t.Context(), directory)
		})
		if !c.auto {
			if !errors.Is(err, sfs.ErrBackend) {
				t.Errorf("%+v: a back end that was asked for by name gives %v", c, err)
			}
			continue
		}
		run, readErr := export.ReadRunRecord(filepath.Join(directory, export.RunFile))
		if err != nil || readErr != nil {
			t.Fatal(c, err, readErr)
		}
		if run.Settings != options || len(run.Iterations) != 4 || !strings.Contains(output.String(), errDeviceLost.Error()) {
			t.Errorf("%+v: %d records with %+v, and the message %q", c, len(run.Iterations), run.Settings, output.String())
		}
	}
}

func TestSavedStateRejectsSettingsFlags(t *testing.T) {
	var opened []WindowConfig
	frontend := Frontend{OpenWindow: func(s WindowConfig) error { opened = append(opened, s); return nil }}
	var output bytes.Buffer
	if Run(t.Context(), frontend, []string{"work.chiaro", "--shading-weight", "2"}, &output, &output) != 1 || !strings.Contains(output.String(), "--shading-weight cannot be given") {
		t.Errorf("a setting beside a saved state gives %q", output.String())
	}
	Run(t.Context(), frontend, []string{"work.CHIARO", "--backend", "cpu"}, &output, &output)
	if len(opened) != 1 || opened[0].State != "work.CHIARO" || opened[0].Backend != gpu.CPU {
		t.Errorf("the window was opened with %+v", opened)
	}
}

func TestBenchTimesEveryStage(t *testing.T) {
	status, stdout, stderr := runCommand(t.Context(), "bench", "--runs", "1", "--iterations", "2", "--json")
	var report benchmarkReport
	if err := json.Unmarshal([]byte(stdout), &report); status != 0 || err != nil {
		t.Fatal(stderr, err)
	}
	timed := map[string]bool{}
	for _, s := range report.Stages {
		timed[s.Name] = s.Median > 0
	}
	for _, stage := range sfs.DefaultOptions().Stages() {
		if !timed[stage.String()] {
			t.Errorf("stage %q has no time", stage)
		}
	}
	if !timed["pipeline"] || report.Iterations != 2 || report.Width != 640 {
		t.Errorf("the report is %+v", report)
	}
}

func TestInfoVersionAndCompletion(t *testing.T) {
	for expected, args := range map[string][]string{
		sfs.CPU().Name(): {"info"},
		"chiaro version": {"--version"},
		"gauss-newton":   {"__complete", "refine", "--solver", ""},
		"complete -o":    {"completion", "bash"},
	} {
		if status, stdout, stderr := runCommand(t.Context(), args...); status != 0 || !strings.Contains(stdout, expected) {
			t.Errorf("%q: status %d, %q, %q", args, status, stdout, stderr)
		}
	}
}
