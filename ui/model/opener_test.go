package model

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/sequence/sequencetest"
	"github.com/chiaro/chiaro/ui/internal/uitest"
)

func TestLayoutValuesApplyHoweverFrameIsOpened(t *testing.T) {
	const tumCountsPerMetre = 5000
	frame, directory := uitest.SphereFrame(), t.TempDir()
	path := func(name string) string { return filepath.Join(directory, name) }
	sequencetest.WriteFiles(t,
		sequencetest.TextFile(path("depth.txt"), "1.0 depth/1.0.png\n2.0 depth/2.0.png\n"),
		sequencetest.TextFile(path("rgb.txt"), "1.0 rgb/1.0.png\n2.0 rgb/2.0.png\n"),
		sequencetest.DepthFile(path("depth/1.0.png"), frame.Depth, tumCountsPerMetre), sequencetest.ImageFile(path("rgb/1.0.png"), frame.Image),
		sequencetest.DepthFile(path("depth/2.0.png"), frame.Depth, tumCountsPerMetre), sequencetest.ImageFile(path("rgb/2.0.png"), frame.Image))
	m := newEmptyModel(t, t.TempDir())
	statePath := filepath.Join(t.TempDir(), "work.chiaro")
	for _, c := range []struct {
		name string
		open func()
	}{
		{"the directory", func() { m.Opener.OpenPaths(directory) }},
		{"two files", func() { m.Opener.OpenPaths(path("depth/1.0.png"), path("rgb/1.0.png")) }},
		{"flags", func() { m.Opener.OpenSpec(input.Spec{Depth: path("depth/1.0.png"), Image: path("rgb/1.0.png")}) }},
		{"reloading", m.Opener.Reload},
		{"a state", func() { m.save(statePath, m.Exporter.WriteState); m.Opener.OpenState(statePath) }},
	} {
		previous := m.Editor.Document().Input
		c.open()
		if m.waitUntilIdle(); m.Editor.Document().Input == previous {
			t.Fatalf("%s opens nothing: %v %s", c.name, m.alerts, m.Status.Message)
		}
		actual, expected := m.Editor.Document().Frame.Depth.At(uitest.SphereX, uitest.SphereY, 0), frame.Depth.At(uitest.SphereX, uitest.SphereY, 0)
		if math.Abs(float64(actual-expected)) > 1.0/tumCountsPerMetre {
			t.Errorf("%s gives the depth %g m, expected %g", c.name, actual, expected)
		}
	}
}

func TestOptionsOfPreviousFrameAreReset(t *testing.T) {
	m := newSolvedModel(t)
	m.Editor.EditOptions(NoMerge, func(options *sfs.Options) {
		options.MaxDepth, options.Light = 5, new(m.Solver.Snapshot().Light)
		options.SetWeight("smooth", 2)
	})
	m.open(uitest.WriteFrame(t, uitest.SphereFrame()))
	if m.expectSolution(uitest.WithWeight("smooth", 2)); m.Editor.CanUndo() || m.Editor.Options().MaxDepth != 0 {
		t.Errorf("the new input has the options %+v, or the old undo history", m.Editor.Options())
	}
}
