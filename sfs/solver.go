package sfs

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/optimize"
	"github.com/chiaro/chiaro/sfs/registration"
)

// Solver refines one frame at a time, stage by stage and step by step. How a run is split into calls
// does not change its result. One goroutine uses a solver; others read its snapshots.
type Solver struct {
	backend Backend
	// assumedRegistration, if set, replaces an estimate.
	assumedRegistration *registration.Transform
	runState
}

// runState is what each Load resets.
type runState struct {
	inputs   *energy.Inputs // at the result's size; config has those of the current pass
	options  Options
	progress Progress
	energyState
	images    energy.ImageSet // those that energyState references
	minimiser *optimize.Minimiser
	unknown   *compute.DeviceImage // a copy of the minimiser's, or nil while that is ahead

	failure error // of the energy itself; the back end stays usable

	termEnergies []TermEnergy // backs the records' Terms, so that a step allocates nothing

	passState

	stageIndex        int // of the next stage
	outerIterationEnd int // the iteration at which the outer iteration ends
}

// energyState is the part of a run that a snapshot copies.
type energyState struct {
	definition *energy.Definition
	config     energy.Config
	pipeline   energy.Pipeline
	objective  compute.Objective // valid unless Progress.Preparing
	// completedStageCount is the number of stages that have run at least once.
	completedStageCount int
	outerIteration      int
}

// newContext returns the argument of a stage or layer.
func (e energyState) newContext(scope *compute.Scope, unknown *compute.DeviceImage) energy.Context {
	return energy.Context{Config: e.config, Scope: scope, Pipeline: e.pipeline, Unknown: unknown, OuterIteration: e.outerIteration}
}

// NewSolver returns a solver that holds the frame and has run no stage. The caller closes it.
func NewSolver(f *Frame, o Options, backend Backend) (*Solver, error) {
	s := &Solver{backend: backend}
	if err := s.Load(f, o); err != nil {
		return nil, err
	}
	return s, nil
}

// Load starts over. A frame that the solver already holds is not uploaded again, and keeps what the
// energy has cached for it. After an error the solver is as it was.
func (s *Solver) Load(f *Frame, o Options) error {
	if err := errors.Join(f.Validate(), o.Validate()); err != nil {
		return err
	}
	for _, input := range o.definition().Inputs {
		if err := input.Check(f); err != nil {
			return err
		}
	}
	in, key := s.inputs, newInputKey(f, o)
	if key.EstimatesRegistration && s.assumedRegistration != nil {
		key.Registration, key.EstimatesRegistration = *s.assumedRegistration, false
	}
	if in != nil && in.Source == f && in.Key == key && s.getBackendError() == nil {
		in.Retain()
	} else {
		err := checkMemory(f, o, s.backend)
		if err == nil {
			in, err = energy.NewInputs(f, key, s.backend)
		}
		if err != nil {
			return err
		}
	}
	firstPassInputs, err := in.AtSensorSize()
	if err != nil {
		in.Release()
		return err
	}

	s.Close()
	if o.Light != nil {
		o.Light = new(*o.Light)
	}
	s.inputs, s.options, s.definition = in, o, o.definition()
	for _, stage := range o.Stages() {
		s.progress.StageTimes = append(s.progress.StageTimes, StageTime{Stage: stage})
	}
	s.startPass(energy.Config{Inputs: firstPassInputs, Values: o.values, FixedLight: o.Light})
	return nil
}

// newInputKey returns the options that the inputs depend on.
func newInputKey(f *Frame, o Options) energy.InputKey {
	key := energy.InputKey{FillHoles: o.FillHoles, MinDepth: o.MinDepth, MaxDepth: o.MaxDepth}
	if key.MaxDepth == 0 {
		key.MaxDepth = math.Inf(1)
	}
	key.Registration = o.getRegistration()
	key.EstimatesRegistration = o.definition().RegistersImage && o.AlignImage == AutoAlign && key.Registration == registration.Identity()
	key.Width, key.Height = ResultSize(f, o)
	return key
}

func (o Options) getRegistration() registration.Transform {
	return registration.Transform{ShiftX: o.ImageShiftX, ShiftY: o.ImageShiftY, Scale: o.ImageScale}
}

// Close frees the solver's memory. Its snapshots stay valid.
func (s *Solver) Close() {
	if s.minimiser != nil {
		s.minimiser.Close()
	}
	s.unknown.Release()
	s.images.Release()
	s.inputs.Release()
	s.runState = runState{}
}

// Next returns the stage that runs next.
func (s *Solver) Next() Stage { return s.progress.Next }

// Iteration returns the number of steps taken.
func (s *Solver) Iteration() int { return s.progress.Iteration }

// Stopped returns why the run has ended, or Running.
func (s *Solver) Stopped() Stop { return s.progress.Stop }

// Bytes returns the memory that the solver and its snapshots hold on the back end.
func (s *Solver) Bytes() int64 {
	if s.isAtSensorSize() {
		return s.inputs.Bytes() + s.config.Inputs.Bytes()
	}
	return s.inputs.Bytes()
}

func (s *Solver) err() error { return cmp.Or(s.getBackendError(), s.failure) }

func (s *Solver) getBackendError() error { return cmp.Or(s.config.Inputs.Err(), s.inputs.Err()) }

// Run takes all remaining steps, or as many as it can before ctx ends.
func (s *Solver) Run(ctx context.Context) error { return s.advance(ctx, s.options.Iterations) }

// Step runs the stages that are due, and then up to n steps with the stages between them.
func (s *Solver) Step(n int) error { return s.advance(context.Background(), n) }

func (s *Solver) advance(ctx context.Context, n int) error {
	end := s.Iteration() + min(n, s.options.Iterations)
	for s.progress.Stop == Running && s.err() == nil {
		if err := ctx.Err(); err != nil {
			return err
		}
		if s.Next() != SolveStage {
			s.runStage(ctx, end-s.Iteration())
			if n > 0 && s.Iteration() >= end {
				break
			}
		} else if s.minimise(ctx, end-s.Iteration(), false); s.Iteration() >= end {
			break
		}
	}
	return s.err()
}

// StepStage runs the next stage. For SolveStage, that is the rest of the outer iteration.
func (s *Solver) StepStage() error {
	switch {
	case s.progress.Stop != Running || s.err() != nil:
	case s.Next() == SolveStage:
		s.minimise(context.Background(), s.options.Iterations, false)
	default:
		s.runStage(context.Background(), 0)
	}
	return cmp.Or(s.config.Inputs.Finish(), s.err())
}

// StepLinear takes one CG step of Gauss-Newton, or one step of L-BFGS.
func (s *Solver) StepLinear() error {
	if err := s.Step(0); err != nil || s.progress.Stop != Running {
		return err
	}
	s.minimise(context.Background(), 1, true)
	return s.err()
}
