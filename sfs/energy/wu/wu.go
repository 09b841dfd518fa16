// Package wu is the energy of Wu et al. 2014, "Real-time shading-based refinement for consumer depth
// cameras", in the form that Opt minimises. It filters the depth, fits the light once, and masks
// albedo edges. The unknown is the depth in metres.
package wu

import (
	"github.com/chiaro/chiaro/sfs/camera"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/energy/wu/spec"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
)

// Name is the value of --energy.
const Name = "wu"

const (
	lightStage  = "light"
	albedoStage = "albedo"
	masksStage  = "masks and trust"
)

// Definition declares the energy.
var Definition = &energy.Definition{
	Name:  Name,
	Terms: []energy.Term{energy.FitTerm, energy.SmoothTerm, energy.ShadingTerm},
	Stages: []energy.Stage{
		energy.NewSetupStage("depth filter", (*pipeline).filterDepth),
		energy.NewSetupStage("normals", (*pipeline).computeNormals),
		energy.NewSetupStage(lightStage, (*pipeline).estimateLight),
		energy.NewSetupStage(albedoStage, (*pipeline).estimateAlbedo),
		energy.NewSetupStage(masksStage, (*pipeline).computeMasks),
	},
	Inputs: []energy.Input{edgesInput, weightsInput, lightInput},
	Layers: []energy.LayerSource{
		{Layer: energy.ShadingLayer, Stage: lightStage, Compute: energy.ComputeShading},
		{Layer: energy.AlbedoLayer, Stage: albedoStage, Compute: energy.ComputeAlbedo},
		{Layer: energy.TrustLayer, Stage: masksStage, Compute: energy.FromPipeline(pipeline.computeTrustLayer)},
		{Layer: energy.EdgesLayer, Stage: masksStage, Compute: energy.FromPipeline(pipeline.computeEdgesLayer)},
	},
	Parameters:     parameterStruct.Parameters,
	Extensibility:  energy.Extensibility{Kernel: spec.EnergyKernel(), GetPairTrust: getEdgeWeights},
	PeakImageCount: 30,
	New: func(c energy.Config) energy.Pipeline {
		return pipeline{
			Config: c, parameters: parameterStruct.Bind(c.Values), inputSet: InputSetOf(c.Inputs.Frame),
			status: energy.Status{Unit: c.Inputs.Footprint()},
		}
	},
}

// NoneName is the value of --energy with which users' terms stand alone.
const NoneName = "none"

// NoneDefinition declares an energy with the Wu energy's stages and unknown, and no terms.
var NoneDefinition = func() *energy.Definition {
	d := *Definition
	d.Name, d.Terms, d.Parameters = NoneName, nil, energy.DeclareParameters[stageParameters]().Parameters
	d.Extensibility = energy.Extensibility{GetPairTrust: getEdgeWeights}
	return &d
}()

func getEdgeWeights(p energy.Pipeline) [2]*compute.DeviceImage { return p.(pipeline).edgeWeights }

type pipeline struct {
	energy.Config
	parameters *parameters
	inputSet   *InputSet // or nil
	status     energy.Status
	isUnlit    bool

	normals, albedo   [3]*compute.DeviceImage
	luminance, target *compute.DeviceImage // the target is the luminance that the shading should have
	edgeWeights       [2]*compute.DeviceImage
}

func (p *pipeline) filterDepth(c energy.Context) {
	// The depth of an Opt input set is already filtered.
	if in := p.Inputs; p.inputSet != nil {
		p.status.Start = in.Depth
	} else {
		p.status.Start = kernel.WuFilter{Depth: in.Depth, Camera: in.Camera.Array(), Limit: p.parameters.FilterRange}.Run(c.Scope).Depth
	}
}

// computeNormals serves the light and the edges, which an Opt input set already has.
func (p *pipeline) computeNormals(c energy.Context) {
	if p.inputSet == nil {
		p.normals = p.Inputs.ComputeNormals(c.Scope, c.Unknown)
	}
}

func (p *pipeline) estimateLight(c energy.Context) {
	in, s := p.Inputs, c.Scope
	p.luminance = kernel.Brightness{Image: in.Image}.Run(s).Brightness
	if in.Albedo[0] != nil {
		p.luminance = kernel.WuRemoveAlbedo{Brightness: p.luminance, Albedo: in.Albedo, MinAlbedo: p.parameters.MinAlbedo}.Run(s).Brightness
	}
	switch {
	case p.FixedLight != nil:
		p.status.Light = *p.FixedLight
	case p.inputSet != nil:
		p.status.Light = p.inputSet.Light
	default:
		p.fitLight(s)
	}
}

func (p *pipeline) fitLight(s *compute.Scope) {
	sums := kernel.WuLightSums{Normal: p.normals, Known: p.Inputs.Known, Brightness: p.luminance}.Run(s)
	equations := energy.NormalEquations{Gram: sums.Gram[:], Moments: sums.Moments[:]}
	// Only a hemisphere of normals is visible, and on it the nine functions are nearly dependent.
	r := p.parameters.LightRidge
	light, ok := equations.Solve([]float64{0, r, r, r, r, r, r, r, r}, make([]float64, len(energy.Light{})))
	switch {
	case !ok || p.Inputs.Exposure == 0:
		p.isUnlit, p.status.Notes = true, []string{energy.BlackImageNote}
	case equations.NormalVariance() < p.parameters.MinNormalVariance:
		p.isUnlit, p.status.Notes, p.status.Light = true, []string{energy.FlatSurfaceNote}, energy.Light{p.Inputs.Exposure}
	default:
		p.status.Light = energy.Light(light)
	}
}

func (p *pipeline) estimateAlbedo(c energy.Context) {
	if p.inputSet != nil {
		return
	}
	shading := kernel.Shade{Normal: p.normals, Light: p.status.Light}.Run(c.Scope).Shading
	p.albedo, p.normals = p.Inputs.ComputeAlbedo(c.Scope, shading), [3]*compute.DeviceImage{}
}

func (p *pipeline) computeMasks(c energy.Context) {
	in, s := p.Inputs, c.Scope
	target := kernel.WuTarget{Depth: p.status.Start, Known: in.Known, Brightness: p.luminance, Camera: in.Camera.Array(), Limit: camera.StepSlope}
	if p.inputSet != nil {
		target.Limit = 1e30 // the set's masks alone decide
		masks := [2]*compute.DeviceImage(in.Extra(edgesInput.Name))
		p.edgeWeights = kernel.WuGivenEdges{Depth: p.status.Start, Masks: masks}.Run(s).Edges
	}
	if p.target = target.Run(s).Target; p.inputSet == nil {
		p.edgeWeights = kernel.WuEdges{
			Target: p.target, Albedo: p.albedo,
			BrightnessEdge: p.parameters.BrightnessEdge, ChromaEdge: p.parameters.ChromaEdge, Epsilon: p.parameters.AlbedoEpsilon,
		}.Run(s).Edges
	}
	p.luminance, p.albedo = nil, [3]*compute.DeviceImage{}
}

func (p pipeline) Objective() compute.Objective {
	in := p.Inputs
	k := kernel.Wu{Depth: p.status.Start, Target: p.target, Edges: p.edgeWeights, Camera: in.Camera.Array(), Light: p.status.Light}
	if set := p.inputSet; set != nil {
		k.Fit, k.Smooth, k.Shading, k.Jump = set.Fit, set.Smooth, set.Shading, p.parameters.OptDiscontinuity
	} else {
		area := in.Footprint() * in.Footprint()
		k.Fit, k.Smooth, k.Jump = p.parameters.Fit/area, p.parameters.Smooth/area, p.parameters.Discontinuity*in.Footprint()
		if !p.isUnlit && in.Exposure > 0 {
			k.Shading = p.parameters.Shading / (in.Exposure * in.Exposure)
		}
	}
	k.Fit *= p.Values.Weight(energy.FitTerm)
	k.Smooth *= p.Values.Weight(energy.SmoothTerm)
	k.Shading *= p.Values.Weight(energy.ShadingTerm)
	return k.Objective(in.Layout)
}

func (p pipeline) Status() energy.Status { return p.status }

func (pipeline) CountSteps(int) int { return energy.Unlimited }

func (pipeline) ComputeDepth(s *compute.Scope, unknown *compute.DeviceImage) *compute.DeviceImage {
	return kernel.KeepFinite{Depth: unknown}.Run(s).Depth
}

func (p pipeline) computeTrustLayer(c energy.Context) *compute.DeviceImage {
	return kernel.WuMasks{Edges: p.edgeWeights}.Run(c.Scope).Trust
}

func (p pipeline) computeEdgesLayer(c energy.Context) *compute.DeviceImage {
	return kernel.WuMasks{Edges: p.edgeWeights}.Run(c.Scope).Cuts
}
