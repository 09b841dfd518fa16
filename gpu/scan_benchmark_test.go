//go:build cuda

package gpu

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scan"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
)

// BenchmarkScan times whole scans of decoded frames, from calibration to the last integration, with the
// default voxel size. "default" has no poses, so it also tracks, closes loops and adjusts.
func BenchmarkScan(b *testing.B) {
	backend, directory := requireGPU(b), filepath.Join(os.Getenv("CHIARO_DATA"), "loop")
	if _, err := os.Stat(directory); err != nil {
		b.Skip("skipped: CHIARO_DATA has no directory loop")
	}
	withPoses := st.ReadFrames(b, directory)
	var withoutPoses st.Frames
	for _, f := range withPoses {
		frame := *f
		frame.Pose = nil
		withoutPoses = append(withoutPoses, &frame)
	}
	for _, c := range []struct {
		name   string
		frames st.Frames
		raw    bool
	}{{"default", withoutPoses, false}, {"no-refine", withoutPoses, true}, {"poses", withPoses, false}, {"poses+no-refine", withPoses, true}} {
		b.Run(c.name, func(b *testing.B) {
			settings := scan.Settings{Raw: c.raw, Options: sfs.DefaultOptions(), Backend: backend}
			warmup := must(runScan(b, c.frames, settings))(b)
			b.Log(warmup.Summary())
			warmup.Close()
			// The time to each event, summed over the runs.
			elapsed := map[string]time.Duration{}
			for b.Loop() {
				start, model := time.Now(), new(scan.Model)
				succeed(b, model.Run(b.Context(), c.frames, settings, func(event scan.FrameEvent) {
					succeed(b, event.SkipReason)
					switch pass := map[scan.Pass]string{scan.TrackingPass: "tracked", scan.FusionPass: "fused"}[event.Pass]; event.Index {
					case 0:
						elapsed["ms-to-first-"+pass] += time.Since(start)
					case len(c.frames) - 1:
						elapsed["ms-to-last-"+pass] += time.Since(start)
					}
				}))
				model.Close()
			}
			for unit, duration := range elapsed {
				b.ReportMetric(1000*duration.Seconds()/float64(b.N), unit)
			}
			b.ReportMetric(float64(b.N*len(c.frames))/b.Elapsed().Seconds(), "frames/s")
		})
	}
}
