package optimize

import (
	"math"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
)

const pairs = compute.HistorySize

// stepLBFGS takes one step. If the line search fails, it clears the history and retries along the gradient.
func (m *hostMinimiser) stepLBFGS() {
	for s := &m.State; ; s.Rho, s.StepExponent = [pairs]float32{}, 0 {
		weights := computeDirection(s)
		m.runProgram(kernel.Advance, weights[:]...)
		if backtrackCount, ok := m.backtrack(); ok {
			updateHistory(s, m.Sums[:], backtrackCount)
			return
		}
		if s.Rho == [pairs]float32{} && s.StepExponent == 0 {
			s.Status = compute.Stalled
			return
		}
	}
}

// computeDirection runs the two-loop recursion (Nocedal and Wright, algorithm 7.4) on dot products alone,
// and returns the step as weights of the work buffers.
func computeDirection(s *compute.State) (weights [compute.WorkBufferCount]float32) {
	var alpha, coefficients [pairs]float32
	for i := range pairs {
		sq := s.SG[i]
		for j := range i {
			sq -= alpha[j] * s.SY[i][j]
		}
		alpha[i] = s.Rho[i] * sq
	}
	weights[compute.GradientSlot] = -s.Scale
	for i := pairs - 1; i >= 0; i-- {
		yr := s.YG[i]
		for j := range pairs {
			yr -= alpha[j] * s.YY[i][j]
		}
		yr *= s.Scale
		for j := i + 1; j < pairs; j++ {
			yr += coefficients[j] * s.SY[j][i]
		}
		coefficients[i] = alpha[i] - s.Rho[i]*yr
		weights[i] -= coefficients[i]
		weights[i+1] += coefficients[i]
		weights[compute.GradientSlot+i] += s.Scale * alpha[i]
		weights[compute.GradientSlot+i+1] -= s.Scale * alpha[i]
	}
	for i := range weights {
		weights[i] *= float32(math.Ldexp(1, -int(s.StepExponent)))
	}
	return weights
}

// updateHistory adds the pair of an accepted step. Its products with the older pairs are the changes in
// their products with the gradient.
func updateHistory(s *compute.State, sums []float64, backtrackCount int) {
	s.StepExponent = max(0, s.StepExponent+int32(backtrackCount)-compute.StepRecovery)
	for i := pairs - 1; i > 0; i-- {
		for j := pairs - 1; j > 0; j-- {
			s.SY[i][j], s.YY[i][j] = s.SY[i-1][j-1], s.YY[i-1][j-1]
		}
		s.Rho[i] = s.Rho[i-1]
	}
	for i := pairs - 1; i >= 0; i-- {
		s.SG[i], s.YG[i] = float32(sums[compute.SGSum+i]), float32(sums[compute.YGSum+i])
		if i > 0 {
			s.SY[i][0], s.YY[i][0] = s.SG[i]-s.SG[i-1], s.YG[i]-s.YG[i-1]
			s.YY[0][i] = s.YY[i][0]
		}
	}
	sy, yy := float32(sums[compute.SYSum]), float32(sums[compute.YYSum])
	s.YY[0][0] = yy
	if sy > compute.MinCurvature && yy > compute.MinCurvature {
		smoothing := float32(compute.ScaleSmoothing)
		if s.Rho[1] == 0 {
			smoothing = 1
		}
		s.Rho[0], s.Scale = 1/sy, s.Scale+smoothing*(sy/yy-s.Scale)
	} else {
		// The energy curves downward here, so a longer step is safe to try.
		s.Rho[0], s.Scale = 0, 2*s.Scale
	}
}
