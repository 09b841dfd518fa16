package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/ui/internal/uitest"
)

// findLostValue returns the path of a value that is in the old JSON and not in the new, or "".
func findLostValue(old, current json.RawMessage) string {
	var oldObject, currentObject map[string]json.RawMessage
	var oldArray, currentArray []json.RawMessage
	switch {
	case json.Unmarshal(old, &oldObject) == nil && json.Unmarshal(current, &currentObject) == nil:
		for key, value := range oldObject {
			if path := findLostValue(value, currentObject[key]); path != "" {
				return key + " " + path
			}
		}
	case json.Unmarshal(old, &oldArray) == nil && json.Unmarshal(current, &currentArray) == nil && len(oldArray) == len(currentArray):
		for i, value := range oldArray {
			if path := findLostValue(value, currentArray[i]); path != "" {
				return path
			}
		}
	case !bytes.Equal(old, current):
		return string(old)
	}
	return ""
}

// writeVersion1State writes the version 1 fixture with absolute paths into frameDirectory, as that version wrote them.
func writeVersion1State(t *testing.T, frameDirectory string) (path string, content []byte) {
	prefix := bytes.TrimSuffix(uitest.Must(json.Marshal(frameDirectory+string(filepath.Separator))), []byte(`"`))
	content = bytes.ReplaceAll(uitest.Must(os.ReadFile("../../testdata/state-v1.chiaro")), []byte(`"frame/`), prefix)
	path = filepath.Join(t.TempDir(), "old.chiaro")
	uitest.WriteFile(t, export.BytesFile(path, content))
	return path, content
}

func TestStateVersion1LosesNoValue(t *testing.T) {
	path, content := writeVersion1State(t, t.TempDir())
	state := uitest.Must(readState(path))
	if findLostValue(content, uitest.Must(json.Marshal(state))) == "" {
		t.Error("the comparison does not detect the migrated key")
	}
	state.Pinned = &state.Results[0].savedRun
	if value := findLostValue(content, uitest.Must(json.Marshal(state))); value != "" {
		t.Error("reading lost ", value)
	}
}

func TestStateVersion1Opens(t *testing.T) {
	m := newEmptyModel(t, t.TempDir())
	path, _ := writeVersion1State(t, uitest.WriteFrame(t, uitest.SphereFrame()))
	m.open(path)
	before, _ := m.Views.Resolve(BeforePane)
	if snapshot := m.Solver.Snapshot(); snapshot.Iteration != 17 || snapshot.Options.Weight("shading") != 2.5 || !m.Mask.HasSelection() {
		t.Errorf("the run is at iteration %d of %+v", snapshot.Iteration, snapshot.Options)
	}
	if pinned := m.Views.PaneSnapshot(before); m.Views.SourceName(before.Source) != "Pinned" || pinned.Options.Weight("shading") != 1 || pinned.Stop == sfs.Running {
		t.Errorf("before is %q, expected the finished pinned run", m.Views.Title(before))
	}
}

func TestPreferencesVersion1LoseNoValue(t *testing.T) {
	directory := t.TempDir()
	uitest.WriteFile(t, export.BytesFile(filepath.Join(directory, preferencesFile), uitest.Must(os.ReadFile("../../testdata/window-v1.json"))))
	store := newEmptyModel(t, directory).Store
	frame := input.Spec{Depth: "frame/depth.png", DepthUnit: "0.0002", Image: "frame/image.png"}
	if store.Theme != "dark" || len(store.Recent) != 2 || store.Recent[0] != frame || store.Recent[1].Folder != "sequence" {
		t.Errorf("the preferences are %+v", store.Preferences)
	}
}

func TestStatePathsAreRelative(t *testing.T) {
	m := newSolvedModel(t)
	m.pin()
	m.addDepthFile("other.npy", uitest.SphereFrame().Truth)
	project := filepath.Dir(m.frameDirectory)
	m.save(filepath.Join(project, "work.chiaro"), m.Exporter.WriteState)
	expectInputsUnder := func(statePath, directory string) {
		t.Helper()
		m.open(statePath)
		paths := append(m.Results.listInputFiles(), m.Editor.Document().Input.Spec.Files()...)
		for _, path := range paths {
			if !strings.HasPrefix(path, directory) {
				t.Errorf("%s reads %s, expected a file under %s", statePath, path, directory)
			}
		}
		if len(m.Results.All()) != 2 || m.Results.Reference().Name != "other" {
			t.Errorf("%s has the results %v", statePath, m.Results.All())
		}
	}

	copied := filepath.Join(t.TempDir(), "copy")
	if err := os.CopyFS(copied, os.DirFS(project)); err != nil {
		t.Fatal(err)
	}
	expectInputsUnder(filepath.Join(copied, "work.chiaro"), copied)

	separated := filepath.Join(t.TempDir(), "work.chiaro") // without its inputs
	uitest.WriteFile(t, export.BytesFile(separated, uitest.Must(os.ReadFile(filepath.Join(project, "work.chiaro")))))
	expectInputsUnder(separated, project)

	moved := filepath.Join(t.TempDir(), "moved")
	if err := os.Rename(project, moved); err != nil {
		t.Fatal(err)
	}
	expectInputsUnder(filepath.Join(moved, "work.chiaro"), moved)
}

func TestInvalidStateIsRejectedAndChangesNothing(t *testing.T) {
	m := newSolvedModel(t)
	m.pin()
	m.Mask.Stroke([2]float64{60, 40}, [2]float64{70, 40}, 2, false)
	m.Mask.EndStroke()
	path := filepath.Join(t.TempDir(), "work.chiaro")
	m.save(path, m.Exporter.WriteState)
	saved, document := string(uitest.Must(os.ReadFile(path))), m.Editor.Document()
	for expected, content := range map[string]string{
		"format version 9": strings.Replace(saved, `"version": 2`, `"version": 9`, 1),
		`"fog"`:            strings.Replace(saved, `"normals"`, `"fog"`, 1),
		"active pane 7":    strings.Replace(saved, `"active": 0`, `"active": 7`, 1),
		"mask is invalid":  strings.Replace(saved, `"mask": "iVBOR`, `"mask": "AAAAA`, 1),
		"reserved":         strings.Replace(saved, `"id": "result-1"`, `"id": "start"`, 1),
		"work.chiaro":      saved[:len(saved)/2],
	} {
		uitest.WriteFile(t, export.BytesFile(path, []byte(content)))
		m.alerts = nil
		m.Opener.OpenPaths(path)
		if m.waitUntilIdle(); len(m.alerts) != 1 || !strings.Contains(m.alerts[0].Error(), expected) {
			t.Errorf("the errors are %v, expected one with %q", m.alerts, expected)
		}
	}
	if m.Editor.Document() != document || m.Results.Reference() == nil {
		t.Error("an invalid state changed the document or the results")
	}
}

func TestRecoveryIsOfferedOnlyAfterCrash(t *testing.T) {
	m := newSolvedModel(t)
	m.setWeight("smooth", 3)
	m.queue.WaitUntil(func() bool { return m.Store.writtenState == m.captureState().stateKey && !m.IsBusy() })
	content := uitest.Must(os.ReadFile(m.Store.recoveryPath()))
	m.Close()

	next := newEmptyModel(t, m.Store.directory)
	if next.Opener.OfferRecovery(); next.Status.Banner.Action != nil {
		t.Error("recovery is offered after a clean exit")
	}
	const deadPID = 1 << 30
	for _, pid := range []int{os.Getppid(), deadPID} {
		uitest.WriteFile(t, export.BytesFile(filepath.Join(m.Store.directory, fmt.Sprintf(recoveryFileFormat, pid)), content))
		if next.Opener.OfferRecovery(); (next.Status.Banner.Action != nil) != (pid == deadPID) {
			t.Fatalf("the state of process %d gave the banner %q", pid, next.Status.Banner.Text)
		}
	}
	next.Status.Banner.Action()
	next.expectSolution(uitest.WithWeight("smooth", 3))
}
