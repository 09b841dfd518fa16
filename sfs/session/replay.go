package session

import (
	"context"
	"image"
	"math"

	"github.com/chiaro/chiaro/sfs"
)

// Replay solves a job and calls visit at iteration 0, after every stride steps, and at iteration
// last or the end of the run. A snapshot is released when visit returns.
func Replay(ctx context.Context, job Job, backend sfs.Backend, stride, last int, visit func(*sfs.Snapshot) error) error {
	solver, err := sfs.NewSolver(job.Frame, job.Options, backend)
	if err != nil {
		return err
	}
	defer solver.Close()
	for steps := 0; ; steps = min(stride, last-solver.Iteration()) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := solver.Step(steps); err != nil {
			return err
		}
		snapshot, err := solver.Snapshot()
		if err != nil {
			return err
		}
		err = visit(snapshot)
		snapshot.Release()
		if err != nil || solver.Iteration() >= last || solver.Stopped() != sfs.Running {
			return err
		}
	}
}

// RunTo solves a job up to an iteration, or to its end where that is sooner. The caller releases
// the run's snapshot.
func RunTo(ctx context.Context, job Job, backend sfs.Backend, iteration int) (Run, error) {
	const stepsBetweenCancels = 20
	var last *sfs.Snapshot
	err := Replay(ctx, job, backend, stepsBetweenCancels, iteration, func(s *sfs.Snapshot) error {
		last.Release()
		last = s.Retain()
		return nil
	})
	if err != nil {
		last.Release()
		return Run{}, err
	}
	return Run{last, last.Records, last.Stop}, nil
}

// TracePixel returns a layer's values at a pixel of a surface of the given size, up to iteration last: entry
// [c][k] is channel c after k steps. It calls progress at each iteration.
func TracePixel(ctx context.Context, job Job, backend sfs.Backend, layer *sfs.Layer, pixel, size image.Point, last int, progress func(iteration int)) ([][]float64, error) {
	channels := make([][]float64, layer.Channels())
	err := Replay(ctx, job, backend, 1, last, func(s *sfs.Snapshot) error {
		progress(s.Iteration)
		for c := range channels {
			channels[c] = append(channels[c], math.NaN())
		}
		if !s.Has(layer) {
			return nil
		}
		values, err := s.Probe((2*pixel.X+1)*s.Width/(2*size.X), (2*pixel.Y+1)*s.Height/(2*size.Y), layer)
		for c, v := range values {
			channels[c][len(channels[c])-1] = float64(v)
		}
		return err
	})
	return channels, err
}
