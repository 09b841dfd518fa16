package sfs

import (
	"errors"
	"math"

	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
	"github.com/chiaro/chiaro/sfs/registration"
)

// External is the stop reason of a snapshot that holds another method's depth.
const External Stop = "external depth"

// NewDepthSnapshot returns a snapshot of another method's depth for the frame's view, untouched and
// at its own size. It has the layers that need no energy, and one record with the depth's error. The
// caller releases it.
func NewDepthSnapshot(f *Frame, depth *Map, backend Backend) (*Snapshot, error) {
	if depth == nil {
		return nil, errors.New("the external depth map is nil")
	}
	if err := errors.Join(f.Validate(), depth.Validate("external depth map", 1)); err != nil {
		return nil, err
	}
	view := &Frame{Depth: depth, Image: f.Image, Truth: f.Truth}
	view.Camera = f.Camera.Scaled(float64(depth.Width)/float64(f.Depth.Width), float64(depth.Height)/float64(f.Depth.Height))
	in, err := energy.NewInputs(view, energy.InputKey{Width: depth.Width, Height: depth.Height, MaxDepth: math.Inf(1), Registration: registration.Identity()}, backend)
	if err != nil {
		return nil, err
	}
	defer in.Release()
	scope := in.Scope()
	defer scope.Close()

	s := newSnapshot(energyState{definition: &energy.Definition{}, config: energy.Config{Inputs: in}}, DefaultOptions())
	s.Frame, s.Next, s.Stop, s.Records = f, SolveStage, External, []Record{{}}
	sensorDepth := f.Depth
	if !sensorDepth.SameSize(depth) {
		sensorDepth = energy.ResampleDepth(sensorDepth, f.Camera, depth.Width, depth.Height)
	}
	s.sensorDepth = kernel.KeepFinite{Depth: scope.Upload(sensorDepth.Values)}.Run(scope).Depth
	if in.Truth != nil {
		s.Records[0].Error = measureAccuracy(in, in.Depth)
	}
	return s.retainState()
}
