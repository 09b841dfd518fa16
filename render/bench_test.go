package render

import (
	"fmt"
	"image"
	"testing"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

// newSteppedSolver returns a solver on the best back end that has taken one step.
func newSteppedSolver(t testing.TB, frame *sfs.Frame) *sfs.Solver {
	t.Helper()
	choice, err := gpu.Choose("auto")
	requireNoError(t, err)
	options := sfs.DefaultOptions()
	options.MaxSize = 0
	solver, err := sfs.NewSolver(frame, options, choice.Backend)
	requireNoError(t, err)
	t.Cleanup(solver.Close)
	requireNoError(t, solver.Step(1))
	return solver
}

// BenchmarkDraw times one 1280x800 image, read back to the host. In the live cases each image
// is of a new snapshot, so its layers are fetched and its mesh is built too.
func BenchmarkDraw(b *testing.B) {
	r, picture := openRenderer(b), image.NewRGBA(image.Rect(0, 0, 1280, 800))
	for _, size := range []image.Point{{640, 480}, {2024, 1518}} {
		solver := newSteppedSolver(b, scene.DefaultSensor.Observe(scene.Poster().Frame(size.X, size.Y), 1))
		still, err := solver.Snapshot()
		requireNoError(b, err)
		mesh := view.Default()
		mesh.Orbit = Home(still)
		coloured, plane := mesh, mesh
		coloured.Layer, coloured.Untextured = sfs.ResidualLayer("shading").Name, false
		plane.Layer, plane.Untextured, plane.Mesh = sfs.ResidualLayer("shading").Name, false, false
		for _, c := range []struct {
			name         string
			view         view.View
			coarse, live bool
		}{
			{"drag", mesh, true, false}, {"rest", mesh, false, false}, {"image", plane, true, false},
			{"live-drag", mesh, true, true}, {"live-drag-coloured", coloured, true, true},
		} {
			b.Run(fmt.Sprintf("%dx%d/%s", size.X, size.Y, c.name), func(b *testing.B) {
				p := Pane{Snapshot: still, View: c.view, Coarse: c.coarse}
				requireNoError(b, r.Draw(picture, p))
				for b.Loop() {
					p.View.Orbit = p.View.Orbit.Swing(0.002, 0)
					if c.live {
						p.Snapshot, err = solver.Snapshot()
						requireNoError(b, err)
					}
					requireNoError(b, r.Draw(picture, p))
					if c.live {
						p.Snapshot.Release()
					}
				}
			})
		}
		b.Run(fmt.Sprintf("%dx%d/pick", size.X, size.Y), func(b *testing.B) {
			for b.Loop() {
				if _, ok := r.Pick(Pane{Snapshot: still, View: mesh}, picture.Rect.Size(), 640, 400); !ok {
					b.Fatal("nothing is picked")
				}
			}
		})
		still.Release()
	}
	shared, why := r.SharingStatus()
	b.Log(r.Info(), "; shared buffers:", shared, why)
}
