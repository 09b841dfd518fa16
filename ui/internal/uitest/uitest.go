// Package uitest holds the fixtures that the tests of the model and of the window share.
package uitest

import (
	"io"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/scene"
)

// The size of [SphereFrame], and the number of iterations that tests solve for.
const (
	Width      = 128
	Height     = 96
	Iterations = 40
)

// A pixel on the sphere of [SphereFrame].
const (
	SphereX = Width/2 + 5
	SphereY = Height/2 - 7
)

var (
	sphereFrame = sync.OnceValue(func() *sfs.Frame { return scene.DefaultSensor.Observe(scene.Bumpy().Frame(Width, Height), 1) })
	tableFrame  = sync.OnceValue(func() *sfs.Frame { return scene.DefaultSensor.Observe(scene.Table().Frame(2*Width, 2*Height), 1) })
)

// SphereFrame returns a noisy frame of a sphere with bumps, with a truth. The caller may replace its
// fields, but not modify the maps, which are shared.
func SphereFrame() *sfs.Frame { return new(*sphereFrame()) }

// TableFrame is like [SphereFrame], but shows objects on a table at twice the size.
func TableFrame() *sfs.Frame { return new(*tableFrame()) }

// Must returns value, and panics if err is not nil.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// WriteFrame writes depth.npy, truth.npy, image.png and camera.json as a user's files, into a new
// directory whose name needs quoting in a shell.
func WriteFrame(t testing.TB, frame *sfs.Frame) (directory string) {
	t.Helper()
	directory = filepath.Join(t.TempDir(), "it's $my frame")
	grey := make([]uint8, frame.Image.Width*frame.Image.Height)
	format.ToSRGB(grey, frame.Image.Plane(0), 1)
	WriteDepth(t, filepath.Join(directory, "depth.npy"), frame.Depth)
	WriteDepth(t, filepath.Join(directory, "truth.npy"), frame.Truth)
	WriteFile(t, export.JSONFile(filepath.Join(directory, "camera.json"), frame.Camera))
	WriteFile(t, export.File{Path: filepath.Join(directory, "image.png"), Write: func(w io.Writer) error {
		return format.WritePNG(w, frame.Image.Width, frame.Image.Height, grey)
	}})
	return directory
}

// WriteDepth writes a depth map as a user's NPY file, and returns its path.
func WriteDepth(t testing.TB, path string, depth *sfs.Map) string {
	t.Helper()
	WriteFile(t, export.File{Path: path, Write: func(w io.Writer) error { return format.WriteNPY(w, depth) }})
	return path
}

// WriteFile writes a file without recording it as Chiaro's.
func WriteFile(t testing.TB, file export.File) {
	t.Helper()
	if err := export.Write(t.Context(), nil, file); err != nil {
		t.Fatal(err)
	}
}

// OffsetDepth returns a copy of depth with metres added to every valid value.
func OffsetDepth(depth *sfs.Map, metres float32) *sfs.Map {
	offset := sfs.NewMap(depth.Width, depth.Height, 1)
	for i, z := range depth.Values {
		if sfs.IsDepth(z) {
			offset.Values[i] = z + metres
		}
	}
	return offset
}

// ExpectSolution fails unless snapshot has, bit for bit, the depth of a separate solve of frame with the
// default options, the given number of iterations, and the changes.
func ExpectSolution(t testing.TB, snapshot *sfs.Snapshot, frame *sfs.Frame, iterations int, changes ...func(*sfs.Options)) {
	t.Helper()
	options := sfs.DefaultOptions()
	options.Iterations = iterations
	for _, change := range changes {
		change(&options)
	}
	expected := Must(sfs.Refine(t.Context(), frame, options, sfs.CPU()))
	defer expected.Release()
	if !HasDepth(snapshot, Must(expected.Read(sfs.DepthLayer))) {
		t.Fatalf("the snapshot is iteration %d of %+v, expected the result of %+v", snapshot.Iteration, snapshot.Options, options)
	}
}

// HasDepth reports whether a snapshot's depth layer equals depth.
func HasDepth(snapshot *sfs.Snapshot, depth *sfs.Map) bool {
	return slices.Equal(Must(snapshot.Read(sfs.DepthLayer)).Values, depth.Values)
}

// WithWeight returns a change of the options that sets a term's weight.
func WithWeight(term string, weight float64) func(*sfs.Options) {
	return func(options *sfs.Options) { options.SetWeight(term, weight) }
}

// MainQueue makes the test's goroutine the main one: it runs the dispatched functions while it waits.
type MainQueue struct {
	t         testing.TB
	functions chan func()
}

// NewMainQueue returns an empty queue. At the end of the test it checks that no workspace has leaked, so
// create it before registering the cleanup that closes the model.
func NewMainQueue(t testing.TB) *MainQueue {
	initialCount := compute.OpenWorkspaceCount()
	t.Cleanup(func() {
		if leaked := compute.OpenWorkspaceCount() - initialCount; leaked > 0 {
			t.Errorf("%d workspaces are still open after closing", leaked)
		}
	})
	return &MainQueue{t, make(chan func(), 4096)}
}

// Dispatch queues f.
func (q *MainQueue) Dispatch(f func()) { q.functions <- f }

// WaitUntil runs queued functions until condition holds. The timeout only detects a hang.
func (q *MainQueue) WaitUntil(condition func() bool) {
	q.t.Helper()
	const timeout = 3 * time.Minute
	for deadline := time.Now().Add(timeout); !condition(); {
		select {
		case f := <-q.functions:
			f()
		case <-time.After(10 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			q.t.Fatalf("the condition does not hold after %v", timeout)
		}
	}
}

// WaitUntilIdle runs queued functions until there are none and isBusy is false.
func (q *MainQueue) WaitUntilIdle(isBusy func() bool) {
	q.t.Helper()
	q.WaitUntil(func() bool { return len(q.functions) == 0 && !isBusy() })
}
