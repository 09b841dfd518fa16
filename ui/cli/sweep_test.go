package cli

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs/export"
)

func TestParameterFlagReachesTheSolveAndItsRecord(t *testing.T) {
	common := []string{"--size-limit", "96", "--energy", "wu", "--iterations", "3"}
	_, _, unchanged := runRefine(t, common...)
	directory, run, changed := runRefine(t, append(common, "--parameter", "wu-smooth=0.4")...)
	setting, _ := run.Settings.FindSetting("wu-smooth")
	if setting.Number(&run.Settings) != 0.4 || string(changed) == string(unchanged) {
		t.Errorf("wu-smooth is recorded as %s, or did not change the depth", setting.Format(&run.Settings))
	}
	if _, _, repeated := runRefine(t, "--settings", filepath.Join(directory, export.RunFile)); string(repeated) != string(changed) {
		t.Error("run.json does not repeat the run")
	}
	if _, stdout, _ := runCommand(t.Context(), "parameters", "--settings", filepath.Join(directory, export.RunFile)); !regexp.MustCompile(`wu-smooth +0\.4 `).MatchString(stdout) {
		t.Errorf("chiaro parameters prints\n%s", stdout)
	}
}

func TestInvalidParametersAndSweepsAreNamed(t *testing.T) {
	for line, expected := range map[string]string{
		"parameters --parameter wu-fit":                "expected NAME=VALUE",
		"parameters --parameter wu-fit=1":              "parameter of the wu energy",
		"parameters --parameter wu-fat=1":              `no parameter "wu-fat"`,
		"parameters --energy wu --parameter wu-fit=-1": "from 0 to 10",
		"sweep":               "--vary",
		"sweep --vary solver": "cannot be swept",
		"sweep --vary fit-weight --vary fit-weight": "both axes",
		"sweep --vary fit-weight --measure rmse":    "normal or depth",
		"sweep --vary fit-weight --save-results":    "--out",
		"sweep --vary fit-weight=2:1":               "must increase",
	} {
		if status, _, stderr := runCommand(t.Context(), strings.Fields(line)...); status != 1 || !strings.Contains(stderr, expected) {
			t.Errorf("%s: status %d and %q, expected %q", line, status, stderr, expected)
		}
	}
}

func TestSweepWritesAGridWhoseBestPointRepeats(t *testing.T) {
	directory, common := t.TempDir(), []string{"--size-limit", "96", "--energy", "wu", "--iterations", "10"}
	status, stdout, stderr := runCommand(t.Context(), append([]string{
		"sweep", "--vary", "wu-smooth=0.004:0.4:3", "--vary", "shading-weight=0,1", "--search", "--save-results", "--only", "depth.npy", "--out", directory,
	}, common...)...)
	best := regexp.MustCompile(`error is at (.*)`).FindStringSubmatch(stdout)
	if status != 0 || best == nil {
		t.Fatal(stdout, stderr)
	}
	text, err := os.ReadFile(filepath.Join(directory, "sweep.csv"))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || len(rows) <= 1+6 {
		t.Fatalf("sweep.csv has no points beyond the grid: %v\n%s", err, text)
	}
	_, run, depth := runRefine(t, append(common, strings.Fields(best[1])...)...)
	repeated, matchCount := run.Iterations[len(run.Iterations)-1].Error.Normal, 0
	for _, row := range rows[1:] {
		switch normalError, err := strconv.ParseFloat(row[2], 64); {
		case err != nil || normalError < repeated:
			t.Errorf("row %v is better than the best point's %g", row, repeated)
		case normalError == repeated:
			if saved, _ := os.ReadFile(filepath.Join(directory, "wu-smooth="+row[0]+",shading-weight="+row[1], "depth.npy")); string(saved) == string(depth) {
				matchCount++
			}
		}
	}
	if matchCount != 1 {
		t.Errorf("%d saved results equal that of refine with the best values", matchCount)
	}
}
