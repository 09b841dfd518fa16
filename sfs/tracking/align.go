package tracking

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/chiaro/chiaro/sfs/pose"
)

// ErrLost is wrapped by the error for a frame whose pose could not be estimated.
var ErrLost = errors.New("tracking is lost")

var (
	errNoDepth    = fmt.Errorf("%w: the frame has no valid depth", ErrLost)
	errDegenerate = fmt.Errorf("%w: neither shape nor texture constrains the pose", ErrLost)
)

// schedule holds the Gauss-Newton settings of each pyramid level, finest first.
var schedule = [levelCount]struct {
	pointCount, maxIterations int
	// gate bounds the distance between associated points, and sigma is the point-to-plane distance at
	// which the Cauchy weight is 1/2. Both are relative to the depth.
	gate, sigma float32
	// intensitySigma is the photometric residual at which the Cauchy weight is 1/2, and photometricWeight
	// scales such residuals against geometric ones, both in sigmas. With the finest level's small sigma,
	// images that agree closely outweigh the depth's noise, and those that blur, shading or a rolling
	// shutter bias do not.
	intensitySigma, photometricWeight float32
}{{4000, 8, 0.04, 0.004, 0.012, 0.6}, {1500, 10, 0.08, 0.01, 0.04, 0.3}, {1200, 20, 0.2, 0.03, 0.04, 0.3}}

// An alignment is accepted if it meets all of these.
const (
	minOverlap     = 0.2
	minInlierRatio = 0.55
	minInlierCount = 30
	minCorrelation = 0.5
)

// Eigenvectors of the normal equations with λ/λmax < minInverseCondition are dropped from a step.
// A smallest ratio above safeInverseCondition skips the degeneracy test.
const minInverseCondition, safeInverseCondition = 5e-4, 0.05

// twist is a small motion in metres: a rotation vector about the source's centroid, multiplied by
// its radius, and a translation.
type twist [6]float64

// alignment is an estimate of the motion from a source's frame to a target's.
type alignment struct {
	statistics
	motion pose.Pose
	err    error // why it is rejected, or nil
}

// aligner aligns one source frame to targets. One goroutine at a time uses it.
type aligner struct {
	source    *Frame
	points    [levelCount][]point
	equations normalEquations
}

func newAligner(source *Frame) *aligner {
	a := &aligner{source: source}
	for i := range a.points {
		a.points[i] = source.levels[i].samplePoints(schedule[i].pointCount)
	}
	return a
}

// gaussNewtonStep is the solution of one linearization.
type gaussNewtonStep struct {
	statistics
	update           twist
	weakestDirection twist // the eigenvector of the smallest eigenvalue
	inverseCondition float64
}

// align refines an initial motion from coarse to fine.
func (a *aligner) align(t *target, motion pose.Pose, useColor bool) alignment {
	var step gaussNewtonStep
	gain := 0.0
	if useColor {
		gain = 1
	}
	for level := levelCount - 1; level >= 0; level-- {
		for range schedule[level].maxIterations {
			step = a.computeStep(t, motion, level, gain)
			motion = a.applyTwist(motion, step.update, 1)
			if useColor && step.sourceIntensity.sum > 0 {
				gain = step.targetIntensity.sum / step.sourceIntensity.sum
			}
			if floats.Norm(step.update[:], 2) < 0.02*float64(schedule[level].sigma)*a.source.medianDepth() {
				break
			}
		}
	}
	result := alignment{step.statistics, orthonormalize(motion), step.validate(useColor)}
	if result.err == nil && a.isDegenerate(t, motion, &step, gain) {
		result.err = errDegenerate
	}
	return result
}

func (a *aligner) applyTwist(motion pose.Pose, t twist, factor float64) pose.Pose {
	floats.Scale(factor, t[:])
	pivot, radius := pose.FromTranslation(motion.Apply(a.source.centroid)), a.source.radius
	update := pose.FromRotationVector([3]float64{t[0] / radius, t[1] / radius, t[2] / radius})
	update.T = [3]float64(t[3:])
	return pivot.Mul(update).Mul(pivot.Inverse()).Mul(motion)
}

func (a *aligner) computeStep(t *target, motion pose.Pose, level int, gain float64) (step gaussNewtonStep) {
	a.equations.sums = [7][7]float64{}
	step.statistics = t.linearize(a.points[level], linearization{level, motion, newVector(motion.Apply(a.source.centroid)), float32(gain)}, &a.equations)
	inverseRadius := 1 / a.source.radius
	scale, hessian := twist{inverseRadius, inverseRadius, inverseRadius, 1, 1, 1}, mat.NewSymDense(6, nil)
	var gradient twist
	for i := range 6 {
		gradient[i] = a.equations.sums[i][6] * scale[i]
		for j := i; j < 6; j++ {
			hessian.SetSym(i, j, a.equations.sums[i][j]*scale[i]*scale[j])
		}
	}
	var eigen mat.EigenSym
	if step.testedCount < minInlierCount || !(hessian.Trace() > 0) || !eigen.Factorize(hessian, true) {
		return step
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil) // ascending
	for i, value := range values {
		var direction twist
		if mat.Col(direction[:], i, &vectors); value > minInverseCondition*values[5] {
			floats.AddScaled(step.update[:], floats.Dot(direction[:], gradient[:])/value, direction[:])
		}
	}
	mat.Col(step.weakestDirection[:], 0, &vectors)
	step.inverseCondition = values[0] / values[5]
	return step
}

// isDegenerate reports whether some motion leaves the residuals unchanged, as along a plain wall.
// Noise in the normals inflates the smallest eigenvalue, so a small one must be confirmed: at the
// coarsest level, which has little noise, or by a strong response to fine texture.
func (a *aligner) isDegenerate(t *target, motion pose.Pose, finest *gaussNewtonStep, gain float64) bool {
	const minCoarseInverseCondition, minCoarseRestoration, minFineRestoration = 0.0012, 0.05, 0.15
	if finest.inverseCondition > safeInverseCondition {
		return false
	}
	coarse := a.computeStep(t, motion, levelCount-1, gain)
	if coarse.inverseCondition > minCoarseInverseCondition && a.measureRestoration(t, motion, coarse.weakestDirection, levelCount-1, gain) > minCoarseRestoration {
		return false
	}
	return !(a.measureRestoration(t, motion, finest.weakestDirection, 0, gain) > minFineRestoration)
}

// measureRestoration perturbs the motion by two pixels each way along a direction, and returns the
// fraction of that which one step undoes.
func (a *aligner) measureRestoration(t *target, motion pose.Pose, direction twist, level int, gain float64) (fraction float64) {
	perturbation := 2 * a.source.medianDepth() / a.source.levels[level].camera.Fx
	for _, offset := range []float64{-perturbation, perturbation} {
		step := a.computeStep(t, a.applyTwist(motion, direction, offset), level, gain)
		fraction -= floats.Dot(step.update[:], direction[:]) / (2 * offset)
	}
	return fraction
}

// validate returns the reason to reject a converged alignment, or nil.
func (s *statistics) validate(useColor bool) error {
	switch {
	case s.getOverlap() < minOverlap:
		return fmt.Errorf("%w: only %.0f%% of the frame overlaps the keyframe", ErrLost, math.Floor(100*s.getOverlap()))
	case s.getInlierRatio() < minInlierRatio:
		return fmt.Errorf("%w: only %.0f%% of the overlap fits the keyframe's surface", ErrLost, math.Floor(100*s.getInlierRatio()))
	case s.distance.count < minInlierCount:
		return fmt.Errorf("%w: only %.0f points fit the keyframe's surface", ErrLost, s.distance.count)
	case useColor && s.getCorrelation() < minCorrelation:
		return fmt.Errorf("%w: the image's correlation with the keyframe's is only %.2f", ErrLost, s.getCorrelation())
	}
	return nil
}

// EstimateMotion returns the pose of a frame's camera in an earlier frame's, starting from an
// initial estimate. Unconstrained directions, such as along a plain wall, keep their initial values.
// An error wraps ErrLost.
func EstimateMotion(frame, earlier *Frame, initial pose.Pose) (pose.Pose, error) {
	if frame.IsEmpty() || earlier.IsEmpty() {
		return initial, errNoDepth
	}
	result := newAligner(frame).align(newTarget(earlier), initial, true)
	if errors.Is(result.err, errDegenerate) {
		return result.motion, nil
	}
	return result.motion, result.err
}
