package sfs

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
	"github.com/chiaro/chiaro/sfs/optimize"
)

// getUnknown returns the current unknown, which the solver owns until it steps, or nil if there is none yet.
func (s *Solver) getUnknown() *compute.DeviceImage {
	if s.minimiser == nil {
		return s.pipeline.Status().Start
	}
	if s.unknown == nil {
		scope := s.config.Inputs.Scope()
		defer scope.Close()
		s.unknown = s.minimiser.Unknown(scope).Retain()
	}
	return s.unknown
}

// retainImages makes the solver own the images that its state references now, and no others.
func (s *Solver) retainImages() {
	previous := s.images
	s.images = energy.RetainImages(s.energyState)
	previous.Release()
}

// selectStage makes the first stage from index on that this outer iteration has the next one.
func (s *Solver) selectStage(index int) {
	stages := s.definition.Stages
	for index < len(stages) && stages[index].Once && s.outerIteration > 0 {
		index++
	}
	s.stageIndex, s.progress.Next = index, s.progress.StageTimes[index].Stage
}

// runStage runs the next stage before SolveStage and, after the last, starts the minimiser on the new objective
// with up to stepCount steps.
func (s *Solver) runStage(ctx context.Context, stepCount int) {
	index, startTime := s.stageIndex, time.Now()
	if s.isPassComplete {
		s.startFinalPass()
	}
	scope := s.config.Inputs.Scope()
	s.pipeline = s.definition.Stages[index].Run(s.newContext(scope, s.getUnknown()))
	s.objective, s.completedStageCount = compute.Objective{}, max(s.completedStageCount, index+1)
	s.selectStage(index + 1)
	if s.progress.Preparing = s.Next() != SolveStage; !s.progress.Preparing {
		if s.objective = s.pipeline.Objective(); s.definition.ExtendObjective != nil {
			s.objective, s.failure = s.definition.ExtendObjective(s.newContext(scope, s.getUnknown()), s.objective)
		}
	}
	s.progress.Preparing = s.progress.Preparing || s.failure != nil
	s.retainImages()
	scope.Close()
	s.progress.StageTimes[index].Time += time.Since(startTime)
	if !s.progress.Preparing && s.err() == nil {
		s.startOuterIteration(ctx, stepCount)
	}
}

func (s *Solver) startOuterIteration(ctx context.Context, stepCount int) {
	in, status := s.config.Inputs, s.pipeline.Status()
	if s.minimiser == nil {
		const firstStep = 0.05 // footprints, RMS
		linearIterations := 0
		if s.options.Solver == GaussNewton {
			linearIterations = s.options.LinearIterations
		}
		length := firstStep * status.Unit * math.Sqrt(in.PixelCount)
		target := s.options.StopAtEnergy
		if s.isAtSensorSize() {
			target = 0
		}
		s.minimiser = optimize.NewMinimiser(s.objective.Energy, status.Start, linearIterations, length, target)
	}
	s.outerIterationEnd = s.Iteration() + min(s.pipeline.CountSteps(s.outerIteration), energy.Unlimited-s.Iteration())
	if in.Truth != nil { // takeSteps scores each step
		stepCount = 0
	}
	s.minimiser.SetCancel(ctx.Done())
	startTime := time.Now()
	first, steps := s.minimiser.Start(s.objective, max(0, min(stepCount, min(s.outerIterationEnd, s.passEnd)-s.Iteration())))
	s.addSolveTime(startTime)
	if !(first.Energy() < math.MaxFloat64) {
		s.failure, s.progress.Preparing = s.explainNonFiniteEnergy(first), true
		return
	}
	if s.startRecord = first; len(s.progress.Records) == 0 {
		if s.appendRecords(first); in.Truth != nil {
			s.progress.Records[0].Error = measureAccuracy(s.inputs, s.inputs.SensorDepth())
		}
	}
	if len(steps) > 0 {
		s.releaseUnknown()
		s.appendRecords(steps...)
	}
	s.checkTermination()
}

// releaseUnknown drops the cached copy of the unknown, which a step or a new pass makes stale.
func (s *Solver) releaseUnknown() {
	s.unknown.Release()
	s.unknown = nil
}

// minimise takes up to n steps of the current outer iteration.
func (s *Solver) minimise(ctx context.Context, n int, singleLinearIteration bool) {
	s.minimiser.SetCancel(ctx.Done())
	end := min(s.Iteration()+n, s.outerIterationEnd, s.passEnd)
	for s.Iteration() < end && s.minimiser.Status() == compute.Running && s.err() == nil && ctx.Err() == nil {
		s.releaseUnknown()
		if s.takeSteps(end-s.Iteration(), singleLinearIteration); singleLinearIteration {
			break
		}
	}
	s.progress.LinearStep = s.minimiser.LinearIteration()
	s.checkTermination()
}

// takeSteps takes at most n steps, and scores each where there is a truth.
func (s *Solver) takeSteps(n int, singleLinearIteration bool) {
	in, startTime := s.config.Inputs, time.Now()
	if in.Truth == nil {
		records := s.minimiser.Step(n, singleLinearIteration)
		s.addSolveTime(startTime)
		s.appendRecords(records...)
		return
	}
	scope := in.Scope()
	defer scope.Close()
	records, unknowns := s.minimiser.Trace(scope, n, singleLinearIteration)
	s.addSolveTime(startTime)
	s.appendRecords(records...)
	s.scoreLatestRecords(unknowns...)
}

// scoreLatestRecords gives the latest records the errors of their unknowns, all at the result's size.
func (s *Solver) scoreLatestRecords(unknowns ...*compute.DeviceImage) {
	// All scores are queued first, so that the device is waited for only once.
	var pending []func() kernel.ScoreResult
	for _, unknown := range unknowns {
		scope := s.inputs.Scope()
		var depth *compute.DeviceImage
		if s.isAtSensorSize() {
			depth = s.inputs.UploadSensorSized(scope, s.readDepth(unknown))
		} else {
			depth = s.pipeline.ComputeDepth(scope, unknown)
		}
		pending = append(pending, newScoreKernel(s.inputs, depth).Queue(scope))
		scope.Close()
	}
	for i, wait := range pending {
		s.progress.Records[len(s.progress.Records)-len(pending)+i].Error = newAccuracy(wait())
	}
}

func (s *Solver) addSolveTime(startTime time.Time) {
	s.progress.SolveTime += time.Since(startTime)
	s.progress.StageTimes[len(s.definition.Stages)].Time = s.progress.SolveTime
}

// findTermIndex returns the index of a declared term among the objective's, or -1.
func (e energyState) findTermIndex(name string) int {
	return slices.Index(e.objective.Energy.Terms, name)
}

func (s *Solver) appendRecords(records ...compute.Record) {
	for _, r := range records {
		first := len(s.termEnergies)
		for _, term := range s.definition.Terms {
			entry := TermEnergy{Name: term.Name}
			if index := s.findTermIndex(term.Name); index >= 0 {
				entry.Energy = r.Terms[index]
			}
			s.termEnergies = append(s.termEnergies, entry)
		}
		terms := slices.Clip(s.termEnergies[first:])
		s.progress.Iteration = len(s.progress.Records)
		s.progress.Records = append(s.progress.Records, Record{
			Energy: r.Energy(), Terms: terms, BacktrackCount: int(r.BacktrackCount), OuterIteration: s.firstOuterIteration + s.outerIteration,
			Step: math.Sqrt(r.Step/s.config.Inputs.PixelCount) / s.pipeline.Status().Unit,
		})
	}
}

// checkTermination ends the run, the pass or the outer iteration, where that is due.
func (s *Solver) checkTermination() {
	status := s.minimiser.Status()
	isConverged := status == compute.Stalled && s.outerIterationEnd == energy.Unlimited
	switch {
	case s.isAtSensorSize() && (isConverged || status == compute.TargetReached || s.Iteration() >= s.passEnd):
		s.isPassComplete, s.stageIndex, s.progress.Next = true, 0, s.progress.StageTimes[0].Stage
	case status == compute.TargetReached:
		s.progress.Stop = TargetReached
	case s.Iteration() >= s.options.Iterations:
		s.progress.Stop = IterationLimit
	case isConverged:
		s.progress.Stop = Converged
	case status == compute.Stalled || s.Iteration() >= s.outerIterationEnd:
		s.outerIteration++
		s.selectStage(0)
	}

	if s.progress.Stop != Running {
		s.minimiser.KeepOnlyIterates()
	}

	// A pass that ends without a step still replaces the depth by its initial surface. That counts as a
	// step of length 0, since the last record is of the sensor's depth or of the pass before.
	if s.progress.Stop != Running && s.Iteration() == s.passStart && s.Iteration() < s.options.Iterations && s.err() == nil {
		if s.appendRecords(s.startRecord); s.inputs.Truth != nil {
			s.scoreLatestRecords(s.getUnknown())
		}
	}
}

// newScoreKernel compares a depth with the truth.
func newScoreKernel(in *energy.Inputs, depth *compute.DeviceImage) kernel.Score {
	return kernel.Score{Depth: depth, Truth: in.Truth, Scored: in.Scored, Camera: in.Camera.Array()}
}

func measureAccuracy(in *energy.Inputs, depth *compute.DeviceImage) *Accuracy {
	scope := in.Scope()
	defer scope.Close()
	return newAccuracy(newScoreKernel(in, depth).Run(scope))
}

func newAccuracy(sums kernel.ScoreResult) *Accuracy {
	if sums.Count == 0 {
		return nil
	}
	return &Accuracy{sums.Angles / sums.Count, math.Sqrt(sums.Squares / sums.Count)}
}
