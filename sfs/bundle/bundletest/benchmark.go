package bundletest

import (
	"fmt"
	"testing"

	"github.com/chiaro/chiaro/sfs/bundle"
)

// RunBenchmarks times the structure analysis and five steps on generated problems of one and ten times the
// size of KITTI 00.
func RunBenchmarks(b *testing.B, backend bundle.Backend) {
	options := bundle.DefaultOptions()
	options.Backend, options.MaxIterations, options.Tolerance = backend, 5, 0
	for _, factor := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dx", factor), func(b *testing.B) {
			kinds := []bundle.Kind{bundle.Monocular, bundle.Stereo, bundle.Stereo, bundle.Stereo}
			start := Perturb(Route{PoseCount: 1322 * factor, LandmarksPerPose: 101, Kinds: kinds, PixelNoise: 1}.Generate())
			p := Clone(start)
			b.ReportAllocs()
			var result bundle.Result
			for b.Loop() {
				copy(p.Poses, start.Poses)
				copy(p.Landmarks, start.Landmarks)
				var err error
				if result, err = bundle.Solve(b.Context(), p, options); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(len(p.Observations)), "observations")
			b.ReportMetric(1e3*result.Iterations[0].Seconds, "setup-ms")
			b.ReportMetric(getFinalChi2(result)/float64(len(p.Observations)), "chi2/observation")
		})
	}
}
