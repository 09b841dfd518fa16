package model

import (
	"path/filepath"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/internal/uitest"
)

// testModel is a model without a window. It records the errors that a window would show in dialogs.
type testModel struct {
	*Model
	t              *testing.T
	queue          *uitest.MainQueue
	frameDirectory string
	alerts         []error
}

func newEmptyModel(t *testing.T, configDirectory string) *testModel {
	m := &testModel{t: t, queue: uitest.NewMainQueue(t)}
	m.Model = New(Config{Backend: sfs.CPU(), FallBack: true, Directory: configDirectory, Dispatch: m.queue.Dispatch})
	t.Cleanup(m.Close)
	m.Loop.OnChange = m.Update
	m.Status.OnAlert = func(_ string, err error) { m.alerts = append(m.alerts, err) }
	m.Editor.EditOptions(NoMerge, func(options *sfs.Options) { options.Iterations = uitest.Iterations })
	return m
}

// newSolvedModel returns a model that has solved [uitest.SphereFrame].
func newSolvedModel(t *testing.T) *testModel {
	m := newEmptyModel(t, t.TempDir())
	m.frameDirectory = uitest.WriteFrame(t, uitest.SphereFrame())
	m.open(m.frameDirectory)
	return m
}

func (m *testModel) waitUntilIdle() {
	m.t.Helper()
	m.Loop.Notify()
	m.queue.WaitUntilIdle(m.IsBusy)
}

func (m *testModel) open(paths ...string) {
	m.t.Helper()
	m.Opener.OpenPaths(paths...)
	if m.waitUntilIdle(); len(m.alerts) > 0 || m.Status.IsError || !m.Solver.HasSnapshot() {
		m.t.Fatalf("opening %q: alerts %v, status %q", paths, m.alerts, m.Status.Message)
	}
}

func (m *testModel) framePath(name string) string { return filepath.Join(m.frameDirectory, name) }

func (m *testModel) setWeight(term string, weight float64) {
	m.Editor.EditOptions(NoMerge, uitest.WithWeight(term, weight))
	m.waitUntilIdle()
}

func (m *testModel) pin() *Result {
	m.Results.Pin()
	m.waitUntilIdle()
	return m.Results.Reference()
}

func (m *testModel) addDepthFile(name string, depth *sfs.Map) *Result {
	m.Results.AddDepthFiles([]string{uitest.WriteDepth(m.t, filepath.Join(m.frameDirectory, "..", "methods", name), depth)})
	m.waitUntilIdle()
	return m.Results.Reference()
}

func (m *testModel) save(path string, write func(SaveTarget)) {
	m.Exporter.SaveWhenSolved(path, write)
	m.waitUntilIdle()
}

func (m *testModel) readDepth() *sfs.Map {
	return uitest.Must(m.Solver.Snapshot().Read(sfs.DepthLayer))
}

func (m *testModel) expectSolution(changes ...func(*sfs.Options)) {
	m.t.Helper()
	m.waitUntilIdle()
	uitest.ExpectSolution(m.t, m.Solver.Snapshot(), m.Editor.Document().Frame, uitest.Iterations, changes...)
}
