// Package optimize minimises an energy on any back end, by L-BFGS or Gauss-Newton.
//
// The host-driven minimiser needs only Device.Run, and so serves energies that are compiled at run
// time. A device's [compute.FusedMinimiser] is the fast path for the built-in ones.
package optimize

import (
	"slices"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
)

// Minimiser lowers an objective step by step. One goroutine uses it.
type Minimiser struct {
	scope               *compute.Scope
	job                 compute.Job
	work, linearisation []*compute.DeviceImage
}

// NewMinimiser starts from a copy of the unknown. With linearIterations 0 it is L-BFGS, whose first
// trial step has the norm firstStep, and otherwise Gauss-Newton. It stops at the target energy.
func NewMinimiser(energy *compute.Energy, unknown *compute.DeviceImage, linearIterations int, firstStep, target float64) *Minimiser {
	s := unknown.Workspace().Scope()
	m := &Minimiser{scope: s, job: compute.Job{Energy: energy, LinearIterations: linearIterations, FirstStep: firstStep, Target: target}}
	// Unused history has the weight 0, which cancels only finite values.
	copies := kernel.Replicate{Value: unknown}.Run(s).Copies
	m.work, m.job.Args.Buffers = copies[:], compute.ListBuffers(copies[:])
	if linearIterations > 0 {
		for range energy.CachedBufferCount {
			m.linearisation = append(m.linearisation, s.NewImage(false))
		}
	}
	m.Step(0, false) // loads the code and allocates scratch, so that neither counts as solve time
	return m
}

// Close releases the minimiser's images.
func (m *Minimiser) Close() { m.scope.Close() }

// KeepOnlyIterates releases the images that only further steps would need. None may follow.
func (m *Minimiser) KeepOnlyIterates() {
	m.scope.Drop(m.linearisation...)
	for _, image := range m.work {
		if !slices.Contains(m.job.Args.Buffers[:compute.GradientSlot], image.Buffer()) {
			m.scope.Drop(image)
		}
	}
}

// Start sets the objective, whose inputs the caller retains, evaluates it, and takes up to stepCount
// steps if its energy is finite. The first record is zero if the workspace has failed.
func (m *Minimiser) Start(o compute.Objective, stepCount int) (first compute.Record, steps []compute.Record) {
	a := &m.job.Args
	a.Buffers = append(a.Buffers[:compute.WorkBufferCount], compute.ListBuffers(slices.Concat(o.Inputs, m.linearisation))...)
	a.Uniforms = o.Uniforms
	if records := m.runJob(true, stepCount, false); len(records) > 0 {
		return records[0], records[1:]
	}
	return first, nil
}

// Step takes up to count steps, or with singleLinear one CG step, which has a record if it completes
// a Gauss-Newton step. The records are valid until the next call.
func (m *Minimiser) Step(count int, singleLinear bool) []compute.Record {
	return m.runJob(false, count, singleLinear)
}

// Trace is Step, and also returns the unknown after each step. It may take fewer, to bound memory.
func (m *Minimiser) Trace(s *compute.Scope, count int, singleLinear bool) ([]compute.Record, []*compute.DeviceImage) {
	const maxBytes = 32 << 20
	iterates := make([]*compute.DeviceImage, min(count, compute.MaxIterates, max(1, int(maxBytes/s.ImageBytes()))))
	for i := range iterates {
		iterates[i] = s.NewImage(false)
	}
	m.job.IterateBuffers = compute.ListBuffers(iterates)
	records := m.Step(len(iterates), singleLinear)
	m.job.IterateBuffers = nil
	return records, iterates[:len(records)]
}

func (m *Minimiser) runJob(start bool, steps int, singleLinear bool) []compute.Record {
	j := &m.job
	j.Start, j.Steps, j.SingleLinearIteration, j.Records = start, steps, singleLinear && j.LinearIterations > 0, j.Records[:0]
	scratchCount := j.Energy.Evaluate.ScratchCount
	if j.LinearIterations > 0 {
		scratchCount = max(j.Energy.Linearise.ScratchCount, j.Energy.Product.ScratchCount)
	}
	m.scope.WithScratch(&j.Args, scratchCount, func(d compute.Device) error { return RunJob(d, j) })
	return j.Records
}

// SetCancel makes steps end early once the channel is closed; nil never does.
func (m *Minimiser) SetCancel(cancel <-chan struct{}) { m.job.Cancel = cancel }

// Status returns the reason why the last call ended.
func (m *Minimiser) Status() compute.Status { return m.job.State.Status }

// LinearIteration returns the number of CG steps taken toward the next step.
func (m *Minimiser) LinearIteration() int { return int(m.job.State.LinearIteration) }

// Unknown returns a copy of the current unknown.
func (m *Minimiser) Unknown(s *compute.Scope) *compute.DeviceImage {
	return m.copySlot(s, compute.CurrentSlot)
}

// AdjacentIterate returns a copy of the unknown before the last step or, during a linear solve, of the
// unknown plus CG's solution so far.
func (m *Minimiser) AdjacentIterate(s *compute.Scope) *compute.DeviceImage {
	if m.job.LinearIterations > 0 {
		return m.copySlot(s, compute.TrialSlot)
	}
	return m.copySlot(s, compute.CurrentSlot+1)
}

func (m *Minimiser) copySlot(s *compute.Scope, slot int) *compute.DeviceImage {
	image := s.NewImage(false)
	s.WithDevice(func(d compute.Device) error { return d.Copy(image.Buffer(), m.job.Args.Buffers[slot]) })
	return image
}
