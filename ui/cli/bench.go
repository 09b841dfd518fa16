package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
)

// benchmarkReport is the output of chiaro bench.
type benchmarkReport struct {
	Backend       string        `json:"backend"`
	Width         int           `json:"width"`
	Height        int           `json:"height"`
	Iterations    int           `json:"iterations"`
	Energy        float64       `json:"energy"`
	BytesPerPixel float64       `json:"bytes_per_pixel"`
	Runs          int           `json:"runs"`
	Stages        []stageTiming `json:"stages"`
}

type stageTiming struct {
	Name    string  `json:"name"`
	Median  float64 `json:"median_ms"`
	Minimum float64 `json:"least_ms"`

	durations []time.Duration
}

func newBenchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench [DIRECTORY | FILE...]",
		Short: "Time each stage on this machine",
		Long: "Time each stage on this machine, as medians after a warm-up, with the device synchronised after each.\n" +
			"The row \"pipeline\" is a run of its own, from the frame on the host to the refined depth on the host.",
		Example: "  chiaro bench\n  chiaro bench frame/ --backend cpu --json",
	}
	runCount := cmd.Flags().Int("runs", 9, "the number of timed runs")
	asJSON := cmd.Flags().Bool("json", false, "print JSON in place of a table")
	flags := addJobFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *runCount < 1 {
			return errors.New("--runs must be at least 1")
		}
		j, err := flags.open(cmd, args)
		if err != nil {
			return err
		}
		if err := new(benchmarkReport).measureRun(cmd.Context(), j); err != nil { // the warm-up
			return err
		}
		report := &benchmarkReport{Runs: *runCount}
		for range *runCount {
			if err := report.measureRun(cmd.Context(), j); err != nil {
				return err
			}
		}
		for i, s := range report.Stages {
			slices.Sort(s.durations)
			report.Stages[i].Median, report.Stages[i].Minimum = 1000*s.durations[len(s.durations)/2].Seconds(), 1000*s.durations[0].Seconds()
		}
		if *asJSON {
			return format.WriteJSON(cmd.OutOrStdout(), report)
		}
		cmd.Print(report)
		return nil
	}
	return cmd
}

func (report *benchmarkReport) String() string {
	text := fmt.Sprintf("%dx%d on %s: %d steps to energy %.6g, %.0f bytes a pixel, %d runs\n\n%-18s%12s%12s\n",
		report.Width, report.Height, report.Backend, report.Iterations, report.Energy, report.BytesPerPixel, report.Runs, "stage", "median ms", "minimum ms")
	for _, s := range report.Stages {
		text += fmt.Sprintf("%-18s%12.3f%12.3f\n", s.Name, s.Median, s.Minimum)
	}
	return text
}

// stageTimer adds up the time of each stage of one run, and stops at the first error.
type stageTimer struct {
	ctx     context.Context
	names   []string
	elapsed map[string]time.Duration
	err     error
}

func (timer *stageTimer) timeStage(name string, f func() error) {
	if timer.err == nil {
		timer.err = timer.ctx.Err()
	}
	if timer.err != nil {
		return
	}
	if !slices.Contains(timer.names, name) {
		timer.names = append(timer.names, name)
	}
	start := time.Now()
	timer.err = f()
	timer.elapsed[name] += time.Since(start)
}

// measureRun adds one run. It leaves the truth out, since scoring each step is not part of the job.
func (report *benchmarkReport) measureRun(ctx context.Context, j *job) error {
	timer := &stageTimer{ctx: ctx, elapsed: map[string]time.Duration{}}
	frame := *j.Frame
	frame.Truth = nil
	timer.timeStage("read files", func() error {
		_, err := input.Load(ctx, j.Spec)
		return err
	})
	report.measureStages(timer, j, &frame)
	timer.timeStage("pipeline", func() error {
		snapshot, err := sfs.Refine(ctx, &frame, j.options, j.Backend)
		if err != nil {
			return err
		}
		defer snapshot.Release()
		_, err = snapshot.Read(sfs.DepthLayer)
		return err
	})
	for i, name := range timer.names {
		if i == len(report.Stages) {
			report.Stages = append(report.Stages, stageTiming{Name: name})
		}
		report.Stages[i].durations = append(report.Stages[i].durations, timer.elapsed[name])
	}
	return timer.err
}

func (report *benchmarkReport) measureStages(timer *stageTimer, j *job, frame *sfs.Frame) {
	var solver *sfs.Solver
	timer.timeStage("upload", func() (err error) {
		solver, err = sfs.NewSolver(frame, j.options, j.Backend)
		return err
	})
	if timer.err != nil {
		return
	}
	defer solver.Close()
	for timer.err == nil && solver.Stopped() == sfs.Running {
		timer.timeStage(solver.Next().String(), solver.StepStage)
	}
	bytes := solver.Bytes()
	snapshot, err := solver.Snapshot()
	if timer.err = cmp.Or(timer.err, err); err != nil {
		return
	}
	defer snapshot.Release()
	timer.timeStage("download", func() error {
		_, err := snapshot.Read(sfs.DepthLayer)
		return err
	})
	var mesh *export.Mesh
	timer.timeStage("mesh", func() (err error) {
		mesh, err = export.Result{Snapshot: snapshot, Input: j.Loaded, Options: export.DefaultOptions()}.Mesh()
		return err
	})
	timer.timeStage("encode PLY", func() error { return mesh.WritePLY(io.Discard, false) })
	if timer.err == nil {
		report.Backend, report.Width, report.Height, report.Iterations = snapshot.Backend, snapshot.Width, snapshot.Height, snapshot.Iteration
		report.Energy, report.BytesPerPixel = snapshot.Records[snapshot.Iteration].Energy, float64(bytes)/float64(report.Width*report.Height)
	}
}
