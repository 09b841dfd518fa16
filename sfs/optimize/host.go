package optimize

import (
	"cmp"
	"math"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
)

// hostMinimiser holds a job's scalar logic. gpu/kernels/minimise.cuh is the same logic on the GPU.
type hostMinimiser struct {
	*compute.Job
	device compute.Device
	err    error // the first error, after which no program runs and every sum is 0
}

// RunJob runs a job with the device's fused minimiser if it has one, and otherwise from the host.
// A job that neither starts nor steps only loads the code.
func RunJob(device compute.Device, job *compute.Job) error {
	if fused, ok := device.(compute.FusedMinimiser); ok && fused.CanMinimise(job.Energy) {
		return fused.Minimise(job)
	}
	m := hostMinimiser{Job: job, device: device}
	if preloader, ok := device.(compute.Preloader); ok && m.Steps == 0 && !m.Start {
		return m.preload(preloader)
	}
	if m.Start {
		m.start()
	}
	for i := 0; i < m.Steps && m.IsRunning() && m.err == nil; i++ {
		if m.LinearIterations == 0 {
			m.stepLBFGS()
		} else if m.stepGaussNewton(); m.SingleLinearIteration {
			break
		}
	}
	return m.err
}

func (m *hostMinimiser) preload(device compute.Preloader) error {
	if m.LinearIterations > 0 {
		return cmp.Or(device.Preload(m.Energy.Linearise), device.Preload(m.Energy.Product), device.Preload(kernel.ApplyDelta))
	}
	return cmp.Or(device.Preload(m.Energy.Evaluate), device.Preload(kernel.Advance))
}

func (m *hostMinimiser) start() {
	m.ResetHistory()
	m.evaluateTrial()
	m.Sums[compute.StepSum] = 0
	if m.acceptStep(0); !(m.State.Energy < math.MaxFloat64) {
		m.State.Status = compute.Stalled
	}
	if m.State.Scale == 0 && m.Sums[compute.GradientSum] > 0 {
		m.State.Scale = float32(m.FirstStep / math.Sqrt(m.Sums[compute.GradientSum]))
	}
}

// runProgram runs a program with the given coefficients, and waits for its sums if it has any.
func (m *hostMinimiser) runProgram(p *compute.Program, coefficients ...float32) {
	sums := m.Sums[:p.SumCount]
	clear(sums)
	copy(m.Args.Coefficients[:], coefficients)
	if m.err == nil {
		m.err = m.device.Run(p, &m.Args, sums)
	}
	if m.err == nil && len(sums) > 0 {
		m.err = m.device.Finish()
	}
}

// evaluateTrial returns the energy of the trial, or infinity if its gradient is not finite.
func (m *hostMinimiser) evaluateTrial() float64 {
	if m.LinearIterations > 0 {
		m.runProgram(m.Energy.Linearise)
	} else {
		m.runProgram(m.Energy.Evaluate)
	}
	if m.err != nil || !(m.Sums[compute.GradientSum] < math.MaxFloat32) {
		return math.Inf(1)
	}
	return m.makeRecord(0).Energy()
}

func (m *hostMinimiser) makeRecord(backtrackCount int) compute.Record {
	r, first := compute.Record{Step: m.Sums[compute.StepSum], BacktrackCount: int64(backtrackCount)}, compute.EvaluateSumCount
	if m.LinearIterations > 0 {
		first = compute.LineariseSumCount
	}
	copy(r.Terms[:len(m.Energy.Terms)], m.Sums[first:])
	return r
}

func (m *hostMinimiser) acceptStep(backtrackCount int) {
	r := m.makeRecord(backtrackCount)
	m.RotateHistory()
	if len(m.IterateBuffers) > 0 && m.err == nil {
		m.err = m.device.Copy(m.IterateBuffers[len(m.Records)], m.Args.Buffers[compute.CurrentSlot])
	}
	m.Records = append(m.Records, r)
	if m.State.Energy = r.Energy(); m.Target > 0 && m.State.Energy <= m.Target {
		m.State.Status = compute.TargetReached
	}
}

// backtrack halves the step to the trial until it lowers the energy, and reports whether it did.
func (m *hostMinimiser) backtrack() (count int, ok bool) {
	for ; ; count++ {
		if m.evaluateTrial() < m.State.Energy {
			m.acceptStep(count)
			return count, true
		}
		if count == compute.MaxBacktracks || m.Sums[compute.StepSum] == 0 {
			return count, false
		}
		m.runProgram(kernel.Backtrack)
	}
}
