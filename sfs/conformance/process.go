package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chiaro/chiaro/sfs/internal/testkit"
)

// BenchmarkProcess times the release build without the window as a fresh process on the CPU, from its
// start to its exit: it reads Opt's frame, minimises the Wu energy to Opt's, and writes the depth.
func BenchmarkProcess(b *testing.B) {
	prefix, directory := testkit.Data(b, "opt")+"/default", b.TempDir()
	program, outputDirectory := filepath.Join(directory, "chiaro"), filepath.Join(directory, "result")
	b.Setenv("CGO_ENABLED", "0")
	testkit.Run(b, "go", "build", "-tags", "nogui", "-o", program, "github.com/chiaro/chiaro")
	b.Setenv("GOGC", "")
	var times []time.Duration
	run := func() {
		startTime := time.Now()
		output := testkit.Run(b, program, "refine", "--opt", prefix, "--energy", "wu", "--iterations", "300",
			"--stop-at-energy", fmt.Sprint(optTarget), "--backend", "cpu", "--only", "depth.npy", "--out", outputDirectory)
		if times = append(times, time.Since(startTime)); !strings.Contains(output, "target energy reached") {
			b.Fatalf("the run did not reach the energy %g: %s", optTarget, output)
		}
		must(b, os.RemoveAll(outputDirectory))
	}
	for b.Loop() {
		run()
	}
	peerTime := timePeer(b)
	if peerTime > 0 { // the load of a shared machine drifts, so as many runs follow the peer as precede it
		for range len(times) {
			run()
		}
	}
	median := slices.Sorted(slices.Values(times))[len(times)/2]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*median.Seconds(), "process-ms")
	reportPeer(b, peerTime, median)
}
