package bundle

import (
	"fmt"

	"github.com/chiaro/chiaro/sfs/bundle/kernel"
)

// Loss is the function of an observation's weighted squared residual that is summed into chi2.
type Loss = kernel.Loss

// The losses.
const (
	Squared = kernel.Squared // least squares
	Huber   = kernel.Huber   // linear in the residual beyond LossScale
	Tukey   = kernel.Tukey   // constant beyond LossScale, so outliers have no influence; needs a good start
)

// Options control [Solve]. Start from [DefaultOptions].
type Options struct {
	// MaxIterations limits the number of accepted steps.
	MaxIterations int
	// Tolerance stops the solver when a step lowers chi2 by less than this fraction.
	Tolerance float64
	// TargetChi2 stops the solver when chi2 is at most this value.
	TargetChi2 float64

	Loss Loss
	// LossScale is the length of the weighted residual, in standard deviations, from which Huber and
	// Tukey treat an observation as an outlier.
	LossScale float64

	// Backend does the arithmetic if it is an [Accelerator]. Otherwise, and for nil, the CPU does.
	Backend Backend
	// MemoryLimit bounds the bytes of the reduced system's factor. 0 means a quarter of the machine's memory.
	MemoryLimit int64
	// Progress, if set, is called with the initial state and after each accepted step.
	Progress func(Iteration)
}

// DefaultOptions returns least squares on the CPU, run to convergence. Its LossScale covers 95% of
// three-dimensional Gaussian residuals.
func DefaultOptions() Options {
	return Options{MaxIterations: 50, Tolerance: 1e-6, LossScale: 2.8}
}

// Validate reports the first option that is out of range.
func (o *Options) Validate() error {
	switch {
	case o.MaxIterations < 0:
		return fmt.Errorf("the iteration limit is %d: it must not be negative", o.MaxIterations)
	case !(o.Tolerance >= 0 && o.Tolerance < 1):
		return fmt.Errorf("the tolerance is %g: it must be in [0, 1)", o.Tolerance)
	case !areFinite(o.TargetChi2) || o.TargetChi2 < 0:
		return fmt.Errorf("the target chi2 is %g: it must be finite and not negative", o.TargetChi2)
	case o.Loss < Squared || o.Loss > Tukey:
		return fmt.Errorf("loss %d is not Squared, Huber or Tukey", o.Loss)
	case o.Loss != Squared && !(o.LossScale >= 1e-12 && o.LossScale <= 1e12):
		return fmt.Errorf("the loss scale is %g: it must be in [1e-12, 1e12]", o.LossScale)
	case o.MemoryLimit < 0:
		return fmt.Errorf("the memory limit is %d bytes: it must not be negative", o.MemoryLimit)
	}
	return nil
}

// Backend is the part of sfs.Backend that this package needs.
type Backend interface{ Name() string }

// Accelerator is a back end that computes steps itself.
type Accelerator interface {
	Backend
	// NewBundleStepper copies a system that has neither a candidate nor a workspace. It leaves it unchanged.
	NewBundleStepper(*kernel.System) (Stepper, error)
}

// Stepper holds a current estimate and computes Levenberg-Marquardt steps from it.
type Stepper interface {
	// ComputeChi2 evaluates the current estimate.
	ComputeChi2() (float64, error)
	// TryStep computes and scores a candidate. The score is not finite if the damped system is singular.
	TryStep(damping float64) (kernel.Score, error)
	// AcceptStep makes the last candidate the current estimate.
	AcceptStep()
	// ReadEstimate returns the current estimate.
	ReadEstimate() (kernel.Estimate, error)
	// Close frees the stepper's memory.
	Close()
}
