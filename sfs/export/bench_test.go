package export

import (
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/scene"
)

// BenchmarkExport writes a surface that fills the view, at 640x480 and ten times the pixels, each
// time under a new name.
func BenchmarkExport(b *testing.B) {
	for _, size := range []input.Size{{Width: 640, Height: 480}, {Width: 2024, Height: 1518}} {
		frame := scene.DefaultSensor.Observe(scene.Table().Frame(size.Width, size.Height), 1)
		r := solveSteps(b, &input.Loaded{Frame: frame}, sfs.Wu, 2)
		run := func(name string, do func(directory string) error) {
			b.Run(fmt.Sprint(size, "/", name), func(b *testing.B) {
				directory := b.TempDir()
				for i := 0; b.Loop(); i++ {
					if err := do(filepath.Join(directory, fmt.Sprint(i))); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		mesh, depth := must(r.Mesh()), must(r.Snapshot.Read(sfs.DepthLayer))
		run("meshing", func(string) error { TriangulateDepth(depth, r.Snapshot.Camera, false); return nil })
		run("mesh and encode", func(string) error { return must(r.Mesh()).WritePLY(io.Discard, false) })
		run("downsampling", func(string) error { mesh.DownsampleVoxels(0.005); return nil })
		run("directory", func(directory string) error { return r.WriteDirectory(b.Context(), directory) })
		run("ascii.ply", func(path string) error { return Write(b.Context(), nil, MeshFile(path+".ply", mesh, true)) })
		for _, o := range Outputs {
			run(o.Name, func(path string) error { return r.WriteOutput(b.Context(), o, path) })
		}
	}
}
