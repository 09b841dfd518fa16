package conformance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/scene"
)

var peer = flag.String("peer", "", "a shell `command` that brings Opt's frame to energy 117.8, and whose output ends in \"SECONDS s\"")

// Benchmark times the figures of docs/benchmarks.md on a back end. Each is a median after a warm-up.
func Benchmark(b *testing.B, backend sfs.Backend) {
	b.Run("OptTarget", func(b *testing.B) {
		solve := benchmarkPipeline(b, loadOptFrame(b), newTargetOptions(), backend)
		reportPeer(b, timePeer(b), solve)
	})
	b.Run("OptTargetTerms", func(b *testing.B) { benchmarkPipeline(b, loadOptFrame(b), withWuTerms(b, newTargetOptions()), backend) })
	b.Run("EditTerms", func(b *testing.B) { benchmarkEdits(b, backend) })
	b.Run("OptSchedule", func(b *testing.B) { benchmarkPipeline(b, loadOptFrame(b), newOptScheduleOptions(), backend) })
	b.Run("OptDefault", func(b *testing.B) { benchmarkPipeline(b, loadOptFrame(b), sfs.DefaultOptions(), backend) })
	b.Run("SampleWithTruth", func(b *testing.B) { benchmarkPipeline(b, scene.Sample(), sfs.DefaultOptions(), backend) })
	for _, size := range [][2]int{{640, 480}, {1920, 1440}, {3840, 2160}} {
		b.Run(fmt.Sprintf("Default%dx%d", size[0], size[1]), func(b *testing.B) {
			benchmarkPipeline(b, newTiledSample(size[0], size[1]), sfs.DefaultOptions(), backend)
		})
	}
}

// benchmarkEdits times an edit of the total-variation example, from its text to the refined depth on
// the host. Each edit has a new constant, so that neither Chiaro nor the driver has compiled it before.
func benchmarkEdits(b *testing.B, backend sfs.Backend) {
	f, o := newTiledSample(640, 480), sfs.DefaultOptions()
	solver := newSolver(b, f, o, backend)
	must(b, solver.Run(b.Context()))
	for b.Loop() {
		applyEdit(b, solver, f, &o, readExample(b, "total-variation"))
	}
}

// applyEdit solves with the text and a residual that differs from every earlier one.
func applyEdit(b *testing.B, solver *sfs.Solver, f *sfs.Frame, o *sfs.Options, text string) {
	must(b, o.SetTerms(fmt.Sprintf("%s\nresidual pull = log_depth - input_log_depth - %g weight 0.01", text, rand.Float64())))
	must(b, solver.Load(f, *o))
	must(b, solver.Run(b.Context()))
	s, err := solver.Snapshot()
	must(b, err)
	defer s.Release()
	readLayer(b, s, sfs.DepthLayer)
}

// newTiledSample repeats the sample, mirrored, over a frame of any size.
func newTiledSample(width, height int) *sfs.Frame {
	sample := scene.Sample()
	tile := func(m *sfs.Map) *sfs.Map {
		fold := func(i, n int) int { return min(i%(2*n), 2*n-1-i%(2*n)) }
		out := sfs.NewMap(width, height, m.Channels)
		for i := range out.Values {
			out.Values[i] = m.At(fold(i%width, m.Width), fold(i/width%height, m.Height), i/width/height)
		}
		return out
	}
	camera := sample.Camera
	camera.Cx, camera.Cy = float64(width-1)/2, float64(height-1)/2
	return &sfs.Frame{Depth: tile(sample.Depth), Image: tile(sample.Image), Camera: camera}
}

// benchmarkPipeline times runs from a frame on the host to its depth on the host, and returns the time of the
// minimiser alone.
func benchmarkPipeline(b *testing.B, f *sfs.Frame, o sfs.Options, backend sfs.Backend) time.Duration {
	var whole, solve []time.Duration
	var s *sfs.Snapshot
	run := func() {
		startTime := time.Now()
		var err error
		s, err = sfs.Refine(b.Context(), f, o, backend)
		must(b, err)
		_, err = s.Read(sfs.DepthLayer)
		must(b, err)
		if s.Iteration == 0 {
			b.Fatal("the run took no step: ", s.Stop)
		}
		s.Release()
		whole, solve = append(whole, time.Since(startTime)), append(solve, s.SolveTime)
	}
	solver, err := sfs.NewSolver(f, o, backend)
	must(b, err)
	must(b, solver.Run(b.Context()))
	bytes := solver.Bytes()
	solver.Close()
	run()
	for b.Loop() {
		run()
	}
	median := func(times []time.Duration) time.Duration {
		return slices.Sorted(slices.Values(times[1:]))[(len(times)-1)/2]
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*median(whole).Seconds(), "whole-ms")
	b.ReportMetric(1000*median(solve).Seconds(), "solve-ms")
	for _, stage := range s.StageTimes {
		if stage.Stage == "light" {
			b.ReportMetric(1000*stage.Time.Seconds(), "light-ms")
		}
	}
	b.ReportMetric(float64(s.Iteration), "steps")
	b.ReportMetric(float64(bytes)/float64(s.Width*s.Height), "B/pixel")
	return median(solve)
}

// reportPeer reports the peer's time, if there is one, and its ratio to Chiaro's.
func reportPeer(b *testing.B, peerTime, ownTime time.Duration) {
	if peerTime > 0 {
		b.ReportMetric(1000*peerTime.Seconds(), "peer-ms")
		b.ReportMetric(peerTime.Seconds()/ownTime.Seconds(), "x-peer")
	}
}

// timePeer runs the peer and returns its time, or 0 if there is none.
func timePeer(b *testing.B) time.Duration {
	if *peer == "" {
		return 0
	}
	out, err := exec.CommandContext(b.Context(), "sh", "-c", *peer).Output()
	must(b, err)
	match := regexp.MustCompile(`([0-9.]+) s\s*$`).FindSubmatch(out)
	if match == nil {
		b.Fatalf("the peer printed no time: %s", out)
	}
	seconds, err := strconv.ParseFloat(string(match[1]), 64)
	must(b, err)
	return time.Duration(seconds * float64(time.Second))
}
