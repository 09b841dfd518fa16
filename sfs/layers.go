package sfs

import (
	"math"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
)

// The layers that every energy has.
var (
	InputLayer       = &Layer{Name: "input", Label: "Input depth", Help: "The sensor's depth.", Unit: "m", Kind: DepthKind}
	FilteredLayer    = &Layer{Name: "filtered", Label: "Filtered depth", Help: "The surface from which the minimiser starts.", Unit: "m", Kind: DepthKind}
	DepthLayer       = &Layer{Name: "depth", Label: "Refined depth", Help: "The depth at this iteration.", Unit: "m", Kind: DepthKind}
	DifferenceLayer  = &Layer{Name: "difference", Label: "Refined - input", Help: "How far the surface has moved.", Unit: "mm", Kind: SignedKind}
	NormalsLayer     = &Layer{Name: "normals", Label: "Normals", Help: "Normals of the refined depth.", Kind: NormalKind}
	ImageLayer       = &Layer{Name: "image", Label: "Image", Help: "The image at the surface's size, aligned with it.", Kind: ColourKind}
	GradientLayer    = &Layer{Name: "gradient", Label: "Gradient", Help: "The energy's derivative by each pixel's unknown.", Kind: SignedKind}
	StepLayer        = &Layer{Name: "step", Label: "Last step", Help: "The change of depth in the last step.", Unit: "mm", Kind: SignedKind}
	TruthLayer       = &Layer{Name: "truth", Label: "True depth", Help: "The ground truth.", Unit: "m", Kind: DepthKind, NeedsTruth: true}
	DepthErrorLayer  = &Layer{Name: "depth-error", Label: "Depth error", Help: "Refined minus true depth.", Unit: "mm", Kind: SignedKind, NeedsTruth: true}
	NormalErrorLayer = &Layer{Name: "normal-error", Label: "Normal error", Help: "The angle between refined and true normals.", Unit: "°", Kind: MagnitudeKind, NeedsTruth: true}
)

// The layers that both built-in energies declare.
var (
	ShadingLayer = energy.ShadingLayer
	AlbedoLayer  = energy.AlbedoLayer
	TrustLayer   = energy.TrustLayer
	EdgesLayer   = energy.EdgesLayer
)

// Layers lists the layers of all built-in energies, in the order in which they are shown.
var Layers = listLayers(
	mergeDeclarations(func(d *energy.Definition) []energy.LayerSource { return d.Layers }, func(s energy.LayerSource) string { return s.Name }),
	mergeDeclarations(func(d *energy.Definition) []Term { return d.Terms }, func(t Term) string { return t.Name }),
)

const residualSuffix = "-residual"

func listLayers(declared []energy.LayerSource, terms []Term) []*Layer {
	layers := []*Layer{InputLayer, FilteredLayer, DepthLayer, DifferenceLayer, NormalsLayer, ImageLayer}
	for _, source := range declared {
		layers = append(layers, source.Layer)
	}
	for _, term := range terms {
		layers = append(layers, newResidualLayer(term))
	}
	return append(layers, GradientLayer, StepLayer, TruthLayer, DepthErrorLayer, NormalErrorLayer)
}

func newResidualLayer(t Term) *Layer {
	label, _, _ := strings.Cut(t.Label, " ")
	return &Layer{Name: t.Name + residualSuffix, Label: label + " residual", Help: "The root of the " + t.Name + " term at each pixel.", Kind: MagnitudeKind}
}

// Layers lists the layers of the options' energy. A built-in one is the same pointer as in [Layers].
func (o Options) Layers() []*Layer {
	d := o.definition()
	layers := listLayers(d.Layers, d.Terms)
	for i, l := range layers {
		if builtIn := findLayer(Layers, l.Name); builtIn != nil {
			layers[i] = builtIn
		}
	}
	return layers
}

// FindLayer returns the layer with the given name, or nil. Users' terms are known only at run time,
// so every NAME-residual is a layer; [Snapshot.Has] says whether a run has that term.
func FindLayer(name string) *Layer {
	if l := findLayer(Layers, name); l != nil {
		return l
	}
	if term, ok := strings.CutSuffix(name, residualSuffix); ok && term != "" {
		return newResidualLayer(Term{Name: term, Label: term})
	}
	return nil
}

func findLayer(layers []*Layer, name string) *Layer {
	if i := slices.IndexFunc(layers, func(l *Layer) bool { return l.Name == name }); i >= 0 {
		return layers[i]
	}
	return nil
}

// ResidualLayer returns the layer that shows the square root of the named term's cost at each pixel.
func ResidualLayer(term string) *Layer { return FindLayer(term + residualSuffix) }

// layerSource says how one snapshot computes a layer.
type layerSource struct {
	// pendingStage, unless empty, has to run before the layer exists.
	pendingStage Stage
	compute      func(*compute.Scope) []*compute.DeviceImage
}

// findLayerSource returns false if the snapshot's frame or energy never has the layer.
func (s *Snapshot) findLayerSource(l *Layer) (source layerSource, ok bool) {
	in := s.config.Inputs
	if l.NeedsTruth && in.Truth == nil {
		return source, false
	}
	if i := slices.IndexFunc(s.definition.Layers, func(d energy.LayerSource) bool { return d.Name == l.Name }); i >= 0 {
		declared := s.definition.Layers[i]
		source.compute = func(scope *compute.Scope) []*compute.DeviceImage {
			return declared.Compute(s.newContext(scope, s.unknown))
		}
		if slices.IndexFunc(s.definition.Stages, func(stage energy.Stage) bool { return stage.Name == declared.Stage }) >= s.completedStageCount {
			source.pendingStage = Stage(declared.Stage)
			return source, true
		}
		return source, declared.IsAvailable == nil || declared.IsAvailable(s.newContext(nil, s.unknown))
	}
	switch l.Name {
	case ImageLayer.Name:
		return layerSource{compute: func(*compute.Scope) []*compute.DeviceImage { return in.Image[:] }}, true
	case NormalsLayer.Name:
		return layerSource{compute: func(scope *compute.Scope) []*compute.DeviceImage {
			normals := in.ComputeNormals(scope, s.computeDepth(scope))
			return normals[:]
		}}, true
	}
	pendingStage, computeChannel := s.findScalarLayer(l)
	return layerSource{pendingStage, func(scope *compute.Scope) []*compute.DeviceImage {
		return []*compute.DeviceImage{computeChannel(scope)}
	}}, computeChannel != nil
}

// findScalarLayer returns the computation of a one-channel layer that no energy declares, or nil.
func (s *Snapshot) findScalarLayer(l *Layer) (pendingStage Stage, _ func(*compute.Scope) *compute.DeviceImage) {
	in := s.config.Inputs
	switch l.Name {
	case InputLayer.Name:
		return "", func(*compute.Scope) *compute.DeviceImage { return s.getSensorDepth() }
	case DepthLayer.Name:
		return "", s.computeDepth
	case DifferenceLayer.Name:
		return "", func(scope *compute.Scope) *compute.DeviceImage {
			return subtractInMillimetres(scope, s.computeDepth(scope), s.getSensorDepth())
		}
	case TruthLayer.Name:
		return "", func(*compute.Scope) *compute.DeviceImage { return in.Truth }
	case DepthErrorLayer.Name:
		return "", func(scope *compute.Scope) *compute.DeviceImage {
			return subtractInMillimetres(scope, s.computeDepth(scope), in.Truth)
		}
	case NormalErrorLayer.Name:
		return "", func(scope *compute.Scope) *compute.DeviceImage {
			return maskWithNaN(scope, in.Scored, newScoreKernel(in, s.computeDepth(scope)).Run(scope).Angle)
		}
	}
	if s.pipeline == nil {
		return "", nil
	}
	if l.Name == FilteredLayer.Name {
		if s.unknown == nil {
			pendingStage = s.Next
		}
		return pendingStage, func(scope *compute.Scope) *compute.DeviceImage {
			return s.pipeline.ComputeDepth(scope, s.pipeline.Status().Start)
		}
	}

	// The remaining layers need the minimiser.
	if s.adjacentIterate == nil || s.Preparing && l.Name != StepLayer.Name {
		pendingStage = Stage(s.definition.Stages[len(s.definition.Stages)-1].Name)
	}
	switch l.Name {
	case StepLayer.Name:
		return pendingStage, func(scope *compute.Scope) *compute.DeviceImage {
			after, before := s.pipeline.ComputeDepth(scope, s.unknown), s.pipeline.ComputeDepth(scope, s.adjacentIterate)
			if s.LinearStep > 0 {
				after, before = before, after
			}
			return subtractInMillimetres(scope, after, before)
		}
	case GradientLayer.Name:
		return pendingStage, func(scope *compute.Scope) *compute.DeviceImage {
			gradient, _ := scope.Inspect(s.objective, s.unknown)
			return gradient
		}
	}
	for _, term := range s.definition.Terms {
		if l.Name == term.Name+residualSuffix && (term.AppliesTo == nil || term.AppliesTo(s.Frame)) && (s.Preparing || s.findTermIndex(term.Name) >= 0) {
			return pendingStage, func(scope *compute.Scope) *compute.DeviceImage {
				_, costs := scope.Inspect(s.objective, s.unknown)
				return kernel.Root{Cost: costs[s.findTermIndex(term.Name)]}.Run(scope).Value
			}
		}
	}
	return "", nil
}

// computeLayer returns the channels of a layer that exists, with NaN off the surface where [Layer] says so.
func (s *Snapshot) computeLayer(scope *compute.Scope, l *Layer) []*compute.DeviceImage {
	source, _ := s.findLayerSource(l)
	channels := slices.Clone(source.compute(scope))
	if l.Kind != DepthKind && l.Name != ImageLayer.Name {
		for c, channel := range channels {
			channels[c] = maskWithNaN(scope, s.config.Inputs.Depth, channel)
		}
	}
	return channels
}

// computeDepth returns the refined depth, which is the sensor's until the first step, and
// while a pass has no initial surface yet.
func (s *Snapshot) computeDepth(scope *compute.Scope) *compute.DeviceImage {
	if s.Iteration == 0 || s.unknown == nil {
		return s.config.Inputs.SensorDepth()
	}
	return s.pipeline.ComputeDepth(scope, s.unknown)
}

func (s *Snapshot) getSensorDepth() *compute.DeviceImage {
	if s.sensorDepth != nil {
		return s.sensorDepth
	}
	return s.config.Inputs.SensorDepth()
}

// maskWithNaN returns the value, with NaN wherever the mask is not positive.
func maskWithNaN(scope *compute.Scope, mask, value *compute.DeviceImage) *compute.DeviceImage {
	return kernel.Blank{Depth: mask, Value: value, Fill: math.NaN()}.Run(scope).Value
}

func subtractInMillimetres(scope *compute.Scope, a, b *compute.DeviceImage) *compute.DeviceImage {
	return kernel.Difference{A: a, B: b, Scale: 1000, Fill: math.NaN()}.Run(scope).Value
}
