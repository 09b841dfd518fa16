package cli

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs/bundle/graphfile"
	"github.com/chiaro/chiaro/sfs/format"
)

const sampleGraph, sampleBAL = "../../testdata/bundle/graph.json", "../../testdata/bundle/bal.txt"

func runAdjust(t *testing.T, problem string, flags ...string) (record adjustRecord, adjusted *graphfile.File) {
	t.Helper()
	directory := t.TempDir()
	if status, _, stderr := runCommand(t.Context(), append([]string{"adjust", problem, "--out", directory}, flags...)...); status != 0 {
		t.Fatal(stderr)
	}
	if err := format.ReadJSON(filepath.Join(directory, "adjust.json"), &record); err != nil {
		t.Fatal(err)
	}
	adjusted, err := graphfile.Read(filepath.Join(directory, "adjusted"+filepath.Ext(problem)))
	if err != nil {
		t.Fatal(err)
	}
	return record, adjusted
}

func TestAdjustWritesProblemAndRecord(t *testing.T) {
	for problem, initialChi2 := range map[string]float64{sampleGraph: 7, sampleBAL: 14} {
		record, _ := runAdjust(t, problem, "--stop-at-chi2", "0.001")
		first, last := record.Iterations[0].Chi2, record.Iterations[len(record.Iterations)-1].Chi2
		if math.Abs(first-initialChi2) > 1e-9 || last > 0.001 || record.Stop != "target-reached" || record.SolveSeconds <= 0 {
			t.Errorf("%s: record %+v", problem, record)
		}
	}
}

func TestAdjustKeepsFixedVerticesAndUnusedEdges(t *testing.T) {
	original, err := graphfile.Read(sampleGraph)
	if err != nil {
		t.Fatal(err)
	}
	record, adjusted := runAdjust(t, sampleGraph, "--fix", "poses", "--edges", "stereo", "--iterations", "1")
	if record.ObservationCount != 1 || len(record.Iterations) != 2 || record.Iterations[0].Chi2 != 2 {
		t.Errorf("record %+v", record)
	}
	if adjusted.Problem.Landmarks[0] == original.Problem.Landmarks[0] {
		t.Error("the stereo edge's landmark did not move")
	}
	if adjusted.Problem.Landmarks[0] = original.Problem.Landmarks[0]; !reflect.DeepEqual(adjusted.Problem, original.Problem) {
		t.Errorf("more than that landmark changed: %+v", adjusted.Problem)
	}
}

func TestAdjustRejectsBadFlagsAndKeepsUserFiles(t *testing.T) {
	directory := t.TempDir()
	if err := os.WriteFile(filepath.Join(directory, "adjusted.txt"), []byte("notes"), 0o644); err != nil {
		t.Fatal(err)
	}
	for flag, expected := range map[string]string{
		"--fix=cameras": "landmarks, poses", "--iterations=-1": "negative", "--intrinsics=aspect": "only focal and distortion", "--loss=huber": "--overwrite",
	} {
		if status, _, stderr := runCommand(t.Context(), "adjust", sampleBAL, "--out", directory, flag); status != 1 || !strings.Contains(stderr, expected) {
			t.Errorf("%s: status %d and %q, expected an error with %q", flag, status, stderr, expected)
		}
	}
	if text, err := os.ReadFile(filepath.Join(directory, "adjusted.txt")); err != nil || string(text) != "notes" {
		t.Errorf("the user's file holds %q, error %v", text, err)
	}
}
