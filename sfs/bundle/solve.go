package bundle

import (
	"context"
	"fmt"
	"time"

	"github.com/chiaro/chiaro/sfs/bundle/kernel"
	"github.com/chiaro/chiaro/sfs/pose"
)

// StopReason says why [Solve] returned.
type StopReason string

// The reasons.
const (
	Converged      StopReason = "converged"       // no step lowers chi2 by more than Options.Tolerance
	TargetReached  StopReason = "target-reached"  // chi2 is at most Options.TargetChi2
	IterationLimit StopReason = "iteration-limit" // Options.MaxIterations steps were accepted
)

// Iteration is the state after an accepted step, or before the first.
type Iteration struct {
	Chi2 float64 `json:"chi2"` // with the loss applied
	// Damping is the λ of the accepted step, and RejectedSteps the number of trials before it.
	Damping       float64 `json:"damping"`
	RejectedSteps int     `json:"rejected_steps"`
	// Seconds is the time since Solve was called.
	Seconds float64 `json:"seconds"`
}

// Result is the record of a run. Iterations[k] is the state after k steps.
type Result struct {
	Iterations []Iteration
	Stop       StopReason
}

// The schedule of the damping λ.
const (
	initialDamping = 1e-4
	minDamping     = 1e-12
	maxDamping     = 1e16
	minGainRatio   = 1e-3
)

// Solve adjusts the free vertices of the problem in place. After an error the problem is unchanged.
func Solve(ctx context.Context, problem *Problem, options Options) (Result, error) {
	start := time.Now()
	if err := options.Validate(); err != nil {
		return Result{}, err
	}
	if err := problem.Validate(); err != nil {
		return Result{}, err
	}
	stepper, err := newStepper(problem, &options)
	if err != nil {
		return Result{}, err
	}
	defer stepper.Close()
	result, err := minimize(ctx, stepper, &options, start)
	if err != nil {
		return Result{}, err
	}
	estimate, err := stepper.ReadEstimate()
	if err != nil {
		return Result{}, err
	}
	copy(problem.Cameras, estimate.Cameras)
	copy(problem.Poses, estimate.Poses)
	copy(problem.Landmarks, estimate.Landmarks)
	return result, nil
}

// Preload makes an [Accelerator] load its kernels, which the first [Solve] would otherwise wait for. Call it
// while the problem is being read or built.
func Preload(ctx context.Context, backend Backend) error {
	problem := Problem{
		Cameras: []Camera{{Fx: 1, Fy: 1}}, Poses: []Pose{{CameraToWorld: pose.Identity()}},
		Landmarks: []Landmark{{Position: [3]float64{0.1, 0, 1}}}, Observations: []Observation{{Information: 1}},
	}
	_, err := Solve(ctx, &problem, Options{MaxIterations: 1, Backend: backend})
	return err
}

func newStepper(problem *Problem, options *Options) (Stepper, error) {
	accelerator, accelerated := options.Backend.(Accelerator)
	if !accelerated {
		return newCPUStepper(problem, options)
	}
	system, err := buildSystem(problem, options)
	if err != nil {
		return nil, err
	}
	return accelerator.NewBundleStepper(&system)
}

func buildSystem(problem *Problem, options *Options) (kernel.System, error) {
	structure, err := analyzeStructure(problem, options.MemoryLimit)
	return kernel.System{
		Observations: problem.Observations, Current: problem.getEstimate(), Structure: structure,
		Parameters: kernel.Parameters{Loss: options.Loss, LossScale: options.LossScale},
	}, err
}

// minimize runs Levenberg-Marquardt with Nielsen's update of the damping.
func minimize(ctx context.Context, stepper Stepper, options *Options, start time.Time) (result Result, err error) {
	record := func(iteration Iteration) {
		iteration.Seconds = time.Since(start).Seconds()
		result.Iterations = append(result.Iterations, iteration)
		if options.Progress != nil {
			options.Progress(iteration)
		}
	}
	chi2, err := stepper.ComputeChi2()
	if err != nil {
		return result, err
	}
	if !areFinite(chi2) {
		return result, fmt.Errorf("the initial chi2 is %g: the problem's values overflow float64", chi2)
	}
	record(Iteration{Chi2: chi2})
	damping, rejectedSteps, converged := initialDamping, 0, false
	for {
		switch {
		case options.TargetChi2 > 0 && chi2 <= options.TargetChi2:
			result.Stop = TargetReached
		case converged || chi2 == 0 || damping > maxDamping:
			result.Stop = Converged
		case len(result.Iterations) > options.MaxIterations:
			result.Stop = IterationLimit
		}
		if result.Stop != "" || ctx.Err() != nil {
			return result, ctx.Err()
		}
		score, err := stepper.TryStep(damping)
		if err != nil {
			return result, err
		}
		decrease := chi2 - score.Chi2
		if gainRatio := decrease / score.Decrease; decrease > 0 && gainRatio > minGainRatio {
			stepper.AcceptStep()
			converged = decrease < options.Tolerance*chi2
			chi2 = score.Chi2
			record(Iteration{Chi2: chi2, Damping: damping, RejectedSteps: rejectedSteps})
			centered := 2*gainRatio - 1
			damping, rejectedSteps = max(minDamping, damping*max(1.0/3, 1-centered*centered*centered)), 0
		} else {
			// More damping only shortens the step, so a predicted decrease at rounding level is final.
			converged = score.Decrease >= 0 && score.Decrease <= 1e-14*chi2
			rejectedSteps++
			damping *= float64(int(1) << rejectedSteps)
		}
	}
}
