package model

import (
	"encoding/csv"
	"errors"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/metrics"
	"github.com/chiaro/chiaro/ui/internal/uitest"
)

func TestPinSurvivesOpeningAnotherInput(t *testing.T) {
	m := newSolvedModel(t)
	depth, pinned := m.readDepth(), m.pin()

	otherDepth := uitest.WriteDepth(t, filepath.Join(t.TempDir(), "depth.npy"), uitest.SphereFrame().Truth)
	m.open(otherDepth, m.framePath("image.png"), m.framePath("camera.json"))
	if m.Results.Reference() != pinned || !uitest.HasDepth(pinned.Run.Snapshot, depth) || uitest.HasDepth(m.Solver.Snapshot(), depth) {
		t.Fatal("another depth of the same image does not keep the pinned run as before")
	}

	m.open(uitest.WriteFrame(t, uitest.TableFrame()))
	if m.Results.Find(pinned.ID) != pinned || m.Results.IsComparable(pinned) || m.Results.Reference() != nil {
		t.Fatal("another scene must keep the pinned run in the list, but not as before")
	}
	m.Results.Restore(pinned)
	if m.waitUntilIdle(); !uitest.HasDepth(m.Solver.Snapshot(), depth) {
		t.Error("going back to the pinned run gives another depth")
	}
}

func TestDepthFileIsTakenUntouched(t *testing.T) {
	m := newSolvedModel(t)
	for name, depth := range map[string]*sfs.Map{
		"same size": uitest.OffsetDepth(uitest.SphereFrame().Depth, 0.01),
		"larger":    uitest.OffsetDepth(uitest.SphereFrame().Truth, 0).Nearest(2*uitest.Width, 2*uitest.Height),
	} {
		if result := m.addDepthFile(name+".npy", depth); result.Name != name || !uitest.HasDepth(result.Run.Snapshot, depth) {
			t.Errorf("%s was added as %q, or with another depth", name, result.Name)
		}
	}

	m.addDepthFile("square.npy", uitest.SphereFrame().Truth.Nearest(50, 50))
	m.Results.AddDepthFiles([]string{m.framePath("missing.npy")})
	if m.waitUntilIdle(); len(m.alerts) != 2 || !strings.Contains(m.alerts[0].Error(), "50x50") || len(m.Results.All()) != 2 {
		t.Errorf("two invalid files gave the errors %v and %d results", m.alerts, len(m.Results.All()))
	}
}

func TestDirectoryStandsForTheOpenFramesResult(t *testing.T) {
	m := newSolvedModel(t)
	depth, frameName := uitest.SphereFrame().Truth, m.Editor.Document().Name()
	for method, file := range map[string]string{"single": "depth.npy", "flat": frameName + ".npy", "batch": filepath.Join(frameName, "depth.npy")} {
		directory := filepath.Join(t.TempDir(), method)
		uitest.WriteDepth(t, filepath.Join(directory, "another frame.npy"), uitest.SphereFrame().Depth)
		uitest.WriteDepth(t, filepath.Join(directory, file), depth)
		m.Results.AddDepthFiles([]string{directory})
		m.waitUntilIdle()
		if result := m.Results.Reference(); result.Name != method || result.DepthFile != filepath.Join(directory, file) || strings.Contains(m.Status.Message, "Align") {
			t.Errorf("%s gives %s as %q, with the message %q", directory, result.DepthFile, result.Name, m.Status.Message)
		}
	}
}

func TestAlignedFileIsShownAligned(t *testing.T) {
	m := newSolvedModel(t)
	truth := uitest.SphereFrame().Truth
	relative := uitest.OffsetDepth(truth, 0.5)
	result := m.addDepthFile("monocular.npy", relative)
	if !strings.Contains(m.Status.Message, "Align") {
		t.Errorf("the message %q does not suggest an alignment", m.Status.Message)
	}
	m.Results.SetAlignment(result, metrics.AlignScaleShift)
	m.waitUntilIdle()
	for i, z := range uitest.Must(result.Run.Snapshot.Read(sfs.DepthLayer)).Values {
		if math.Abs(float64(z-truth.Values[i])) > 1e-5 {
			t.Fatalf("pixel %d is aligned to %g, expected %g", i, z, truth.Values[i])
		}
	}
	m.Results.SetAlignment(result, metrics.NoAlignment)
	if m.waitUntilIdle(); !uitest.HasDepth(result.Run.Snapshot, relative) {
		t.Error("removing the alignment does not restore the file's depth")
	}
}

func TestDifferenceOfTwoResults(t *testing.T) {
	m := newSolvedModel(t)
	truth := uitest.SphereFrame().Truth
	near, far := m.addDepthFile("near.npy", truth), m.addDepthFile("far.npy", uitest.OffsetDepth(truth, 0.004))
	pane := m.Views.ActivePane()
	expectMillimetres := func(title string, expected float32) {
		t.Helper()
		m.waitUntilIdle()
		actual := uitest.Must(m.Views.ActiveSnapshot().Probe(uitest.SphereX, uitest.SphereY, pane.Layer()))[0]
		if math.Abs(float64(actual-expected)) > 1e-3 || m.Views.Title(*pane) != title {
			t.Errorf("%q is %g mm, expected %q with %g", m.Views.Title(*pane), actual, title, expected)
		}
	}
	pane.Source = far.ID
	pane.SetDifference(near.ID)
	expectMillimetres("far - near", 4)

	pane.Source = CurrentIteration
	for _, weight := range []float64{1, 5} {
		m.setWeight("shading", weight)
		expectMillimetres("Refined - near", 1000*(m.readDepth().At(uitest.SphereX, uitest.SphereY, 0)-truth.At(uitest.SphereX, uitest.SphereY, 0)))
	}
	m.Results.Remove(near.ID)
	if m.waitUntilIdle(); pane.Baseline != "" || len(m.Views.differences) != 0 {
		t.Error("the difference outlives its baseline")
	}
}

func TestProfileHasEveryResult(t *testing.T) {
	m := newSolvedModel(t)
	truth := uitest.SphereFrame().Truth
	m.addDepthFile("large.npy", uitest.OffsetDepth(truth, 0.004).Nearest(2*uitest.Width, 2*uitest.Height))
	m.Probe.SetLine(image.Pt(50, uitest.SphereY), image.Pt(80, uitest.SphereY))
	m.waitUntilIdle()
	series, expected := m.Probe.Profile.Series[1], 1000*float64(truth.At(80, uitest.SphereY, 0))+4
	if last := len(series.X) - 1; series.Name != "large" || series.X[last] != 30 || math.Abs(series.Y[last]-expected) > 1e-3 {
		t.Errorf("the series %q ends at (%g, %g), expected (30, %g)", series.Name, series.X[last], series.Y[last], expected)
	}
}

func TestScoresAreSortedAndSaved(t *testing.T) {
	m := newSolvedModel(t)
	truth := uitest.SphereFrame().Truth
	offset, exact := m.addDepthFile("offset.npy", uitest.OffsetDepth(truth, 0.05)), m.addDepthFile("exact.npy", truth)
	if err := errors.Join(m.Results.Rename(exact.ID, "=truth, 100%"), m.Results.Rename(offset.ID, "offset")); err != nil {
		t.Fatal(err)
	}
	if m.Results.Rename(offset.ID, " ") == nil || m.Results.Rename(offset.ID, exact.Name) == nil || m.Results.Rename(offset.ID, inputRowName) == nil {
		t.Error("an empty or duplicate name is accepted")
	}
	expectOrder := func(expected ...string) []ScoreRow {
		t.Helper()
		m.waitUntilIdle()
		rows := m.Scores.Rows()
		if !slices.EqualFunc(rows, expected, func(row ScoreRow, name string) bool { return row.Name == name }) {
			t.Fatalf("the rows are %+v, expected %q", rows, expected)
		}
		return rows
	}
	expectOrder("input", "current", "offset", exact.Name)
	m.Scores.SortBy("mae_mm")
	rows := expectOrder(exact.Name, "current", "input", "offset")
	if rows[0].Scores.NormalMean != 0 || math.Abs(rows[3].Scores.MAEMillimetres-50) > 1e-3 {
		t.Errorf("the truth scores %+v, and the truth plus 50 mm %+v", rows[0].Scores, rows[3].Scores)
	}
	m.Scores.SortBy("mae_mm")
	expectOrder("offset", "input", "current", exact.Name)
	m.Results.SetAlignment(offset, metrics.AlignScaleShift)
	expectOrder("input", "current", "offset", exact.Name)

	path := filepath.Join(t.TempDir(), "errors.csv")
	m.save(path, func(target SaveTarget) {
		refs, content := m.Scores.PrepareTable(".csv")
		m.Exporter.WriteFile(target, refs, content)
	})
	records := uitest.Must(csv.NewReader(strings.NewReader(string(uitest.Must(os.ReadFile(path))))).ReadAll())
	if len(records) != 5 || records[4][0] != "'"+exact.Name || records[4][1] != "0" {
		t.Errorf("the table is %q", records)
	}
}

func TestResultsAreSavedWithState(t *testing.T) {
	m := newSolvedModel(t)
	m.Solver.Seek(7)
	early, earlyDepth := m.pin(), m.readDepth()
	m.setWeight("smooth", 5)
	file := m.addDepthFile("other.npy", uitest.OffsetDepth(uitest.SphereFrame().Truth, 0.001))
	m.Results.SetAlignment(file, metrics.AlignScale)
	m.waitUntilIdle()
	fileDepth := uitest.Must(file.Run.Snapshot.Read(sfs.DepthLayer))
	m.Views.Panes[2].Source = early.ID
	m.Views.Panes[2].SetDifference(file.ID)
	path := filepath.Join(t.TempDir(), "work.chiaro")
	m.save(path, m.Exporter.WriteState)

	reopened := newEmptyModel(t, t.TempDir())
	reopened.open(path)
	results := reopened.Results.All()
	if len(results) != 2 || !uitest.HasDepth(results[0].Run.Snapshot, earlyDepth) || !uitest.HasDepth(results[1].Run.Snapshot, fileDepth) {
		t.Fatalf("the reopened results are %v", results)
	}
	if title := reopened.Views.Title(reopened.Views.Panes[2]); title != "Run 1 - other" || reopened.Results.Reference().Alignment != metrics.AlignScale {
		t.Errorf("pane 2 shows %q, and the reference is %+v", title, reopened.Results.Reference())
	}

	// A result whose file has gone is reported, and the rest opens.
	if err := os.Remove(file.DepthFile); err != nil {
		t.Fatal(err)
	}
	reopened.Opener.OpenPaths(path)
	if reopened.waitUntilIdle(); len(reopened.alerts) != 1 || len(reopened.Results.All()) != 2 || reopened.Results.All()[0].Run.Snapshot == nil {
		t.Errorf("without the file the errors are %v, and the results %v", reopened.alerts, reopened.Results.All())
	}
}

func TestSavedFilesAreNotTakenForInputs(t *testing.T) {
	m := newSolvedModel(t)
	spec := m.Editor.Document().Input.Spec
	for _, name := range []string{"depth.npy", "normals.png", "depth.png", "albedo.png"} {
		m.Exporter.OutputName = name
		m.save(filepath.Join(m.Exporter.StartDirectory(), m.Exporter.SuggestOutputName()), m.Exporter.WriteOutput)
		if m.open(m.frameDirectory); m.Sequence.IsOpen() || m.Editor.Document().Input.Spec != spec {
			t.Fatalf("after exporting %s the directory opens as %+v", name, m.Editor.Document().Input.Spec)
		}
	}
}

func TestUsersFilesAreReplacedOnlyAfterConfirmation(t *testing.T) {
	m := newSolvedModel(t)
	for outputName, paths := range map[string][2]string{ // the chosen path, and a file that it implies
		AllOutputs: {".", "mesh.ply"},
		"opt":      {"set", "set_targetDepth.imagedump"},
	} {
		directory := t.TempDir()
		usersFile := filepath.Join(directory, paths[1])
		uitest.WriteFile(t, export.BytesFile(usersFile, []byte("mine")))
		var named []string
		var overwrite func()
		m.Exporter.OutputName, m.Exporter.OnExistingFiles = outputName, func(paths []string, confirm func()) { named, overwrite = paths, confirm }
		m.save(filepath.Join(directory, paths[0]), m.Exporter.WriteOutput)
		if !slices.Equal(named, []string{usersFile}) || string(uitest.Must(os.ReadFile(usersFile))) != "mine" {
			t.Fatalf("output %q asked about %q, or replaced %s first; errors: %v", outputName, named, usersFile, m.alerts)
		}
		overwrite()
		if m.waitUntilIdle(); string(uitest.Must(os.ReadFile(usersFile))) == "mine" {
			t.Errorf("output %q did not replace %s after the confirmation", outputName, usersFile)
		}
	}

	result := m.addDepthFile("other.npy", uitest.SphereFrame().Truth)
	m.Exporter.OutputName = "depth.npy"
	if m.save(result.DepthFile, m.Exporter.WriteOutput); len(m.alerts) != 1 || !strings.Contains(m.alerts[0].Error(), "is an input") {
		t.Errorf("exporting over a result's depth file gave %v", m.alerts)
	}
}
