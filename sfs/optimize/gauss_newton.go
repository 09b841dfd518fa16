package optimize

import (
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
)

// stepGaussNewton continues the linear solve and, once that is complete, takes its step.
func (m *hostMinimiser) stepGaussNewton() {
	s := &m.State
	for {
		if s.LinearIteration == 0 {
			m.stepCG(0, 0, 1, 1)
		} else if s.LinearIteration%compute.RestartInterval == 0 {
			m.runProgram(kernel.Restart)
			m.stepCG(0, 0, 1, 0)
		}
		if int(s.LinearIteration) == m.LinearIterations-1 {
			break
		}
		m.stepCG(s.Alpha, s.Beta, 0, 0)
		if s.LinearIteration++; m.SingleLinearIteration {
			m.runProgram(kernel.ApplyDelta, 0)
			return
		}
	}
	m.runProgram(kernel.ApplyDelta, s.Alpha)
	s.LinearIteration = 0
	if _, ok := m.backtrack(); !ok {
		s.Status = compute.Stalled
	}
}

// stepCG takes a CG step, and computes the coefficients of the next.
func (m *hostMinimiser) stepCG(alpha, beta, restart, isFirst float32) {
	m.runProgram(m.Energy.Product, alpha, beta, restart, isFirst)
	b := m.Args.Buffers
	b[compute.ProductSlot], b[compute.NextProductSlot] = b[compute.NextProductSlot], b[compute.ProductSlot]
	m.State.Alpha, m.State.Beta = 0, 0
	rr, pq := m.Sums[compute.RRSum], m.Sums[compute.PQSum]
	if restart == 1 {
		m.State.ResidualFloor = float32(compute.LinearTolerance*rr + compute.MinCurvature)
	}
	if rr > float64(m.State.ResidualFloor) && pq > compute.MinCurvature {
		// The next residual's norm follows from these sums, which saves a second reduction.
		length := rr / pq
		m.State.Alpha, m.State.Beta = float32(length), float32(max(0, 1+(length*m.Sums[compute.QQSum]-2*m.Sums[compute.RQSum])/pq))
	}
}
