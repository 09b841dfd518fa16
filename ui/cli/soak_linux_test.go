package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chiaro/chiaro/sfs/scene"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
)

// BenchmarkLongSequences reports the peak memory of whole commands on a sequence that goes over the
// same few 640x480 frames again and again, at two lengths.
func BenchmarkLongSequences(b *testing.B) {
	table := scene.Table()
	frames := st.RenderFrames(table, scene.DefaultSensor, 640, 480, st.OrbitPoses(table.Pose, [3]float64{}, 1, 3)).Write(b)
	for _, command := range []string{"fuse --track --no-refine --voxel 0.01", "batch --iterations 1 --only depth.png"} {
		for _, length := range []int{30, 300} {
			directory := b.TempDir()
			for i := range length {
				for _, suffix := range []string{"depth.png", "color.png"} {
					if err := os.Link(fmt.Sprintf("%s/frame-%06d.%s", frames, i%3, suffix), fmt.Sprintf("%s/%d.%s", directory, i, suffix)); err != nil {
						b.Fatal(err)
					}
				}
			}
			args := append(strings.Fields(command), directory, "--camera", filepath.Join(frames, "camera-intrinsics.txt"), "--out")
			b.Run(fmt.Sprint(args[0], "/", length), func(b *testing.B) {
				for b.Loop() {
					cmd := newProcess(b, os.Args[0], append(args, b.TempDir())...)
					if output, err := cmd.CombinedOutput(); err != nil {
						b.Fatalf("%v\n%s", err, output)
					}
					b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
				}
			})
		}
	}
}
