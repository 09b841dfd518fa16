package render

import (
	"context"
	"fmt"
	"image"
	"io"
	"math"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
)

// maxFrames is the maximum number of frames in an animation.
const maxFrames = 30

// Animate replays the run that led to the pane's snapshot, on the given back end, and writes it
// as a GIF. Early iterations, which change most, are sampled most densely. The orbit and the colour
// range are those of the last iteration. A wipe is animated too if it shows the same snapshot.
// progress, if not nil, receives the completed fraction.
func (r *Renderer) Animate(ctx context.Context, w io.Writer, p Pane, size image.Point, backend sfs.Backend, progress func(done float64)) error {
	if err := CheckSize(size); err != nil {
		return err
	}
	if size.X*size.Y > MaxPixels/16 {
		return fmt.Errorf("an animation of %dx%d cannot be made: it has at most %d million pixels", size.X, size.Y, MaxPixels/16/1_000_000)
	}
	sides, _ := p.sides(size.X)
	for i, side := range sides {
		last, err := r.resolve(side)
		if err != nil {
			return err
		}
		sides[i].View.Orbit, sides[i].View.Range = last.view.Orbit, last.legend.Range
	}
	final := p.Snapshot
	p.View = sides[0].View
	solver, err := sfs.NewSolver(p.Snapshot.Frame, p.Snapshot.Options, backend)
	if err != nil {
		return err
	}
	defer solver.Close()

	var animation chart.Animation
	iterations := sampleIterations(p.Snapshot.Iteration)
	for i, iteration := range iterations {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := solver.Step(iteration - solver.Iteration()); err != nil {
			return err
		}
		if p.Snapshot, err = solver.Snapshot(); err != nil {
			return err
		}
		if p.Wipe != nil {
			p.Wipe = &Wipe{sides[1].Snapshot, sides[1].View, p.Wipe.At}
			if p.Wipe.Snapshot == final {
				p.Wipe.Snapshot = p.Snapshot
			}
		}
		frame, err := r.figure(p, size, fmt.Sprintf("iteration %d", p.Snapshot.Iteration))
		p.Snapshot.Release()
		if err != nil {
			return err
		}
		animation.Add(frame)
		if progress != nil {
			progress(float64(i+1) / float64(len(iterations)))
		}
	}
	return animation.WriteGIF(w)
}

// sampleIterations returns at most maxFrames increasing iterations from 0 to last.
func sampleIterations(last int) []int {
	shown := []int{0}
	for i := 1; i < maxFrames && i <= last; i++ {
		share := float64(i) / (maxFrames - 1)
		shown = append(shown, max(i, int(math.Round(share*share*float64(last)))))
	}
	return shown
}
