package sfs

import (
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
)

// passState locates a pass within its run. A run whose result is larger than the frame's depth has two:
// one at the sensor's size, and the final one. Any other run has only the final one.
type passState struct {
	passStart, passEnd  int  // the iteration at which the pass began, and the last that it may reach
	isPassComplete      bool // the next stage is the final pass's first
	firstOuterIteration int  // the number, in the records, of the pass's outer iteration 0
	startRecord         compute.Record
}

func (s *Solver) isAtSensorSize() bool { return s.config.Inputs != s.inputs }

// startPass replaces the pipeline and the minimiser.
func (s *Solver) startPass(config energy.Config) {
	if s.minimiser != nil {
		s.minimiser.Close()
		s.firstOuterIteration = s.outerIteration + 1
	}
	s.releaseUnknown()
	s.minimiser, s.progress.LinearStep, s.progress.Preparing = nil, 0, true
	s.energyState = energyState{definition: s.definition, config: config, pipeline: s.definition.New(config)}
	s.passStart, s.passEnd, s.isPassComplete = s.Iteration(), s.options.Iterations, false
	if s.isAtSensorSize() {
		// It takes two thirds of the default's steps, whatever the limit, so that a lower limit gives a
		// prefix of the same run. At least one step is left for the final pass.
		s.passEnd = min(2*s.options.getDefaultIterations()/3, s.options.Iterations-1)
	}
	s.retainImages()
	s.selectStage(0)
}

// startFinalPass hands the outcome of the pass at the sensor's size to a pipeline at the result's size.
func (s *Solver) startFinalPass() {
	config, pipeline, depth := s.config, s.pipeline, s.readDepth(s.getUnknown())
	if err := config.Inputs.Err(); err != nil {
		s.inputs.Fail(err)
	}
	config.Inputs, config.GetSensorPass = s.inputs, func() (energy.Pipeline, *Map) { return pipeline, depth }
	s.startPass(config)
}

// readDepth copies the depth of an unknown of the current pass to the host.
func (s *Solver) readDepth(unknown *compute.DeviceImage) *Map {
	scope := s.config.Inputs.Scope()
	defer scope.Close()
	return &Map{Width: scope.Width, Height: scope.Height, Channels: 1, Values: s.pipeline.ComputeDepth(scope, unknown).Values()}
}
