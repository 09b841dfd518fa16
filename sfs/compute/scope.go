package compute

import (
	"slices"

	"github.com/chiaro/chiaro/sfs/prior/network"
)

// Scope owns the images that are allocated through it, until it is closed. Retain those that must
// live longer. One goroutine uses a scope.
type Scope struct {
	*Workspace
	images []*DeviceImage
}

// Scope returns an empty scope in the workspace.
func (w *Workspace) Scope() *Scope { return &Scope{Workspace: w} }

// Close releases the scope's images.
func (s *Scope) Close() {
	for _, m := range s.images {
		m.Release()
	}
	s.images = nil
}

// Drop releases some of the scope's images early, to lower the peak memory.
func (s *Scope) Drop(images ...*DeviceImage) {
	for _, m := range images {
		if i := slices.Index(s.images, m); i >= 0 {
			s.images = slices.Delete(s.images, i, i+1)
			m.Release()
		}
	}
}

// NewImage returns an image that is 0 outside the active tiles and undefined inside them. The caller
// fills it through [Workspace.WithDevice], and may write outside those tiles only if dense is true.
func (s *Scope) NewImage(dense bool) *DeviceImage {
	m := s.newImage(dense)
	s.images = append(s.images, m)
	return m
}

// Upload returns a dense image with the given values, in row-major order.
func (s *Scope) Upload(values []float32) *DeviceImage {
	m := s.NewImage(true)
	s.WithDevice(func(d Device) error { return d.Write(m.buffer, values) })
	return m
}

// Run queues a program and returns its outputs, and its sums, which are valid after Wait. Package
// kernel has typed wrappers for the built-in programs.
func (s *Scope) Run(program *Program, inputs []*DeviceImage, uniforms Uniforms) ([]*DeviceImage, []float64) {
	outputs, sums := make([]*DeviceImage, program.OutputCount), make([]float64, program.SumCount)
	for i := range outputs {
		outputs[i] = s.NewImage(program.Dense)
	}
	args := Args{Buffers: ListBuffers(slices.Concat(inputs, outputs)), Uniforms: uniforms}
	s.WithScratch(&args, program.ScratchCount, func(d Device) error { return d.Run(program, &args, sums) })
	return outputs, sums
}

// Infer queues a network on its InputCount inputs, and returns its outputs.
func (s *Scope) Infer(n *network.Network, inputs []*DeviceImage) []*DeviceImage {
	outputs := make([]*DeviceImage, n.OutputCount)
	for i := range outputs {
		outputs[i] = s.NewImage(true)
	}
	s.WithDevice(func(d Device) error { return d.Infer(n, ListBuffers(inputs), ListBuffers(outputs)) })
	return outputs
}

// Inspect returns an objective's gradient at the unknown, and the cost of each of Energy.Terms.
func (s *Scope) Inspect(o Objective, unknown *DeviceImage) (gradient *DeviceImage, costs []*DeviceImage) {
	outputs, _ := s.Run(o.Energy.Inspect, append([]*DeviceImage{unknown}, o.Inputs...), o.Uniforms)
	return outputs[0], outputs[1:]
}
