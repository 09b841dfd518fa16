package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/ui/internal/uitest"
)

// BenchmarkCommands times whole processes on a small frame, a usual one, and one with ten times its pixels.
func BenchmarkCommands(b *testing.B) {
	terms := uitest.Must(filepath.Abs("../../assets/terms/total-variation.terms"))
	for _, size := range [][2]int{{160, 120}, {640, 480}, {2024, 1518}} {
		frame := scene.DefaultSensor.Observe(scene.Table().Frame(size[0], size[1]), 1)
		directory := uitest.WriteFrame(b, frame)
		small := scene.DefaultSensor.Observe(scene.Table().Frame(size[0]/4, size[1]/4), 1)
		smallDirectory := uitest.WriteFrame(b, small)
		const refine = "refine . --truth none "
		for _, c := range []struct {
			name, command string
			paths         []string
		}{
			{"refine", refine, nil},
			{"depth-only", refine + "--only depth.npy", nil},
			{"upsample", "refine --only depth.npy --truth none --max-size 4096 --image image.png --depth", []string{filepath.Join(smallDirectory, "depth.npy")}},
			{"terms", refine + "--only depth.npy --terms", []string{terms}},
			{"layers", refine + "--only depth.npy --also prior-normals.npy --also trust.exr", nil},
			{"simplify", refine + "--only mesh.ply --simplify 5%", nil},
			{"evaluate", "evaluate --truth truth.npy --camera camera.json depth.npy", nil},
			{"sweep", "sweep . --vary shading-weight=0.5:2:4", nil},
		} {
			b.Run(fmt.Sprintf("%s/%dx%d", c.name, size[0], size[1]), func(b *testing.B) {
				for b.Loop() {
					args := append(append(strings.Fields(c.command), c.paths...), "--out", b.TempDir())
					cmd := newProcess(b, uitest.Must(os.Executable()), args...)
					cmd.Dir = directory
					if output, err := cmd.CombinedOutput(); err != nil {
						b.Fatalf("%q: %v\n%s", args, err, output)
					}
				}
			})
		}
	}
}
