package model

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/internal/uitest"
)

func TestSavedPaneHasTheWindowsSnapshot(t *testing.T) {
	frame := uitest.SphereFrame()
	frame.Image = uitest.TableFrame().Image // twice the depth's size, so that the run has two passes
	m := newEmptyModel(t, t.TempDir())
	m.frameDirectory = uitest.WriteFrame(t, frame)
	m.open(m.frameDirectory)
	other := m.addDepthFile("other.npy", frame.Truth)
	m.Solver.Seek(3)
	if m.waitUntilIdle(); m.Solver.Snapshot().Width != frame.Depth.Width {
		t.Fatalf("iteration 3 has the width %d, expected the depth's", m.Solver.Snapshot().Width)
	}
	for name, sources := range map[string][2]Source{
		"first pass": {CurrentIteration}, "start": {FirstIteration}, "depth file": {other.ID}, "difference": {CurrentIteration, other.ID},
	} {
		settings := &m.Views.Panes[MainPane]
		settings.Source, settings.Baseline = sources[0], sources[1]
		m.waitUntilIdle()
		path := filepath.Join(t.TempDir(), "work.chiaro")
		m.save(path, m.Exporter.WriteState)

		pane := uitest.Must(LoadMainPane(t.Context(), path))
		actual, expected := uitest.Must(pane.ComputeSnapshot(t.Context(), sfs.CPU())), m.Views.PaneSnapshot(*settings)
		for _, layer := range []*sfs.Layer{sfs.DepthLayer, sfs.InputLayer} {
			if !slices.Equal(uitest.Must(actual.Read(layer)).Values, uitest.Must(expected.Read(layer)).Values) {
				t.Errorf("%s: the layer %s differs from the window's", name, layer.Name)
			}
		}
		actual.Release()
		if usesFile := slices.Contains(sources[:], other.ID); pane.IsRun() == usesFile || slices.Contains(pane.Input.Dependencies, other.DepthFile) != usesFile {
			t.Errorf("%s: IsRun is %v, and the dependencies are %q", name, pane.IsRun(), pane.Input.Dependencies)
		}
	}
}
