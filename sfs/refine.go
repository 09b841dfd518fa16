package sfs

import (
	"context"

	"github.com/chiaro/chiaro/sfs/registration"
)

// Refine runs a frame to the end. The caller releases the snapshot.
func Refine(ctx context.Context, f *Frame, o Options, backend Backend) (*Snapshot, error) {
	if isCPU(backend) || f.Validate() != nil || !newInputKey(f, o).EstimatesRegistration {
		return refine(ctx, f, o, &Solver{backend: backend})
	}

	// A GPU solves in about the time that the idle host takes to estimate the registration. So the solve
	// assumes the identity, which is right for most frames, and is repeated if the estimate differs.
	solver := &Solver{backend: backend, assumedRegistration: new(registration.Identity())}
	if err := solver.Load(f, o); err != nil { // first, since the upload needs the cores too
		return nil, err
	}
	speculation, cancel := context.WithCancel(ctx)
	defer cancel()
	estimate := make(chan registration.Transform, 1)
	go func() {
		t := registration.Estimate(f.Depth, f.Image, f.Camera.Fx)
		if t != registration.Identity() {
			cancel()
		}
		estimate <- t
	}()
	result, err := runAndCloseSolver(speculation, solver)
	if t := <-estimate; t != registration.Identity() {
		result.Release()
		return refine(ctx, f, o, &Solver{backend: backend, assumedRegistration: &t})
	}
	return result, err
}

func refine(ctx context.Context, f *Frame, o Options, solver *Solver) (*Snapshot, error) {
	if err := solver.Load(f, o); err != nil {
		return nil, err
	}
	return runAndCloseSolver(ctx, solver)
}

func runAndCloseSolver(ctx context.Context, solver *Solver) (*Snapshot, error) {
	defer solver.Close()
	// Callers go on to read the depth. Its memory is allocated and cleared while a GPU solves.
	spareMaps := make(chan *Map, 1)
	if width, height := solver.inputs.Width, solver.inputs.Height; !isCPU(solver.backend) {
		go func() { spareMaps <- NewMap(width, height, 1) }()
	}
	if err := solver.Run(ctx); err != nil {
		return nil, err
	}
	snapshot, err := solver.Snapshot()
	if err == nil {
		snapshot.spareMaps = spareMaps
	}
	return snapshot, err
}
