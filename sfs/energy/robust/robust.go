// Package robust is the default energy. The learned prior gives its initial surface and measures the
// sensor. Each outer iteration refits the light, estimates from the albedo how far shading can be trusted,
// and lets the image shape the surface. Without the prior, the first outer iteration deblurs the depth alone.
//
// The unknown is the offset of the log depth from that of the initial surface, in footprints; the
// subpackage spec has the mathematics.
package robust

import (
	"math"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
	"github.com/chiaro/chiaro/sfs/raster"
)

// Name is the value of --energy.
const Name = "robust"

const (
	priorStage  = "prior"
	lightStage  = "light"
	albedoStage = "albedo"
	masksStage  = "masks and trust"
)

var temporalTerm = energy.Term{
	Name: "temporal", Label: "Temporal", Help: "More keeps the surface closer to the last frame's, in a sequence.",
	AppliesTo: func(f *energy.Frame) bool { return f.Previous != nil },
}

// Definition declares the energy.
var Definition = &energy.Definition{
	Name:  Name,
	Terms: []energy.Term{energy.FitTerm, energy.SmoothTerm, energy.ShadingTerm, temporalTerm, PriorTerm},
	Stages: []energy.Stage{
		energy.NewSetupStage("depth filter", (*pipeline).filterDepth),
		energy.NewSetupStage(priorStage, (*pipeline).applyPrior),
		energy.NewStage("normals", (*pipeline).updateSurface),
		energy.NewStage(lightStage, (*pipeline).estimateLight),
		energy.NewStage(albedoStage, (*pipeline).computeShadingWeights),
		energy.NewStage(masksStage, (*pipeline).computeSmoothnessWeights),
	},
	Layers: []energy.LayerSource{
		{Layer: priorNormalsLayer, Stage: priorStage, IsAvailable: usesPrior, Compute: computePriorNormalsLayer},
		{Layer: priorUncertaintyLayer, Stage: priorStage, IsAvailable: usesPrior, Compute: computePriorUncertaintyLayer},
		{Layer: energy.ShadingLayer, Stage: lightStage, Compute: energy.ComputeShading},
		{Layer: energy.AlbedoLayer, Stage: albedoStage, Compute: energy.ComputeAlbedo},
		{Layer: energy.TrustLayer, Stage: masksStage, Compute: energy.FromPipeline(pipeline.computeTrustLayer)},
		{Layer: energy.EdgesLayer, Stage: masksStage, Compute: energy.FromPipeline(pipeline.computeEdgesLayer)},
	},
	Parameters:        parameterStruct.Parameters,
	Extensibility:     extensibility,
	RegistersImage:    true,
	Upsamples:         true,
	PeakImageCount:    128,
	DefaultIterations: 30,
	New: func(c energy.Config) energy.Pipeline {
		return pipeline{
			Config: c, parameters: parameterStruct.Bind(c.Values), status: energy.Status{Unit: 1},
			zoom: c.Inputs.Zoom(), priorShare: min(1, c.Values.Weight(PriorTerm)),
		}
	},
}

type pipeline struct {
	energy.Config
	parameters     *parameters
	status         energy.Status // its Start is the offset 0
	outerIteration int
	// zoom is the number of the result's pixels along one of the sensor's.
	zoom float64
	// sharpness is 1 for an input that has neither blur nor much noise, and 0 for most sensors. priorShare is
	// the prior's weight, up to 1, and falls to 0 as the sharpness rises.
	sharpness, priorShare float64

	// Set by the depth filter and prior stages.
	links                            [2]*compute.DeviceImage
	surfaceMask                      *compute.DeviceImage // positive at the pixels with depth that belong to a surface
	inputLogDepth, initialLogDepth   *compute.DeviceImage
	coarseLogDepth                   *raster.Map // the result of the pass at the sensor's size
	prior                            priorSurface
	priorWeight                      *compute.DeviceImage
	trustFactors, cutFactors         [2]*compute.DeviceImage // of the shading term's weights, and of chromaWeight
	fitStrength                      float64
	fitScale, fitTarget              *compute.DeviceImage
	confidence                       *compute.DeviceImage // the weight of the sensor's depth, up to 1
	previousLogDepth, temporalWeight *compute.DeviceImage
	blurTaps                         [5]float64

	lighting

	// unknownScale is part of the preconditioner. It is set in the first outer iteration.
	unknownScale *compute.DeviceImage

	// Set in each outer iteration. The log depth is dropped once the weights are computed.
	logDepth        *compute.DeviceImage
	trust           [2]*compute.DeviceImage
	diffusionTensor [3]*compute.DeviceImage
	dominance       float64 // of the shading term over the prior, at least 1
}

// updateSurface starts an outer iteration from the current unknown.
func (p *pipeline) updateSurface(c energy.Context) {
	p.outerIteration, p.logDepth = c.OuterIteration, p.computeLogDepth(c.Scope, c.Unknown)
	p.diffusionTensor = [3]*compute.DeviceImage{}
}

// isDeblurring reports whether this outer iteration has to restore what the prior would have.
func (p *pipeline) isDeblurring() bool {
	return p.outerIteration == 0 && p.zoom == 1 && p.priorShare == 0
}

// blend interpolates between a strength without the prior and one with it.
func (p *pipeline) blend(withoutPrior, withPrior float64) float64 {
	return withoutPrior + p.priorShare*(withPrior-withoutPrior)
}

func (p pipeline) Objective() compute.Objective {
	t, fit := p.parameters, p.fitStrength/p.zoom
	k := kernel.Robust{
		UnknownScale: p.unknownScale, Preconditioner: p.getPreconditionerTaps(),
		Links: p.links, Start: p.initialLogDepth, Camera: p.Inputs.Camera.Array(),
		Fit: p.Values.Weight(energy.FitTerm) * fit, FitScale: p.fitScale, FitTarget: p.fitTarget, Blur: p.blurTaps,
		Smooth: p.Values.Weight(energy.SmoothTerm), DiffusionTensor: p.diffusionTensor, CurvatureShare: p.getCurvatureShare(), SmoothLossScale: t.SmoothLossScale,
		Shading: p.getImageWeight(), LogImage: p.logImage, Trust: p.trust, Light: p.light, ShadingLossScale: t.ShadingLossScale * p.dominance,
		Wide: math.Sqrt(t.WideWeight), LogEpsilon: t.LogEpsilon, ShadingSoftness: t.ShadingSoftness,
		Temporal: p.Values.Weight(temporalTerm) * p.blend(fit*t.TemporalStrength, t.PriorTemporalStrength), Previous: p.previousLogDepth, TemporalWeight: p.temporalWeight,
		Prior: p.Values.Weight(PriorTerm) * (1 - p.sharpness) * t.PriorStrength / p.dominance, PriorWeight: p.priorWeight,
	}
	if p.isDeblurring() {
		k.Shading = 0
	}
	return k.Objective(p.Inputs.Layout)
}

// getCurvatureShare returns the share of the initial surface's curvature that the smoothness term does not penalise.
func (p *pipeline) getCurvatureShare() float64 {
	share := 0.0
	if p.zoom > 1 {
		share = p.parameters.CurvatureShare
	}
	return p.priorShare * (share + p.prior.GivenShare*(1-share))
}

func (p pipeline) Status() energy.Status { return p.status }

func (p pipeline) CountSteps(outerIteration int) int {
	refitCount := p.parameters.RefitCount
	if p.priorShare == 0 { // the first outer iteration only deblurs
		refitCount++
	}
	switch {
	case p.zoom > 1 || outerIteration >= refitCount:
		return energy.Unlimited
	case outerIteration == 0:
		return p.parameters.DeblurSteps
	}
	return p.parameters.RefitSteps
}

func (p *pipeline) computeLogDepth(s *compute.Scope, delta *compute.DeviceImage) *compute.DeviceImage {
	return kernel.RobustLogDepth{UnknownScale: p.unknownScale, Preconditioner: p.getPreconditionerTaps(), Start: p.initialLogDepth, Delta: delta}.Run(s).LogDepth
}

func (p pipeline) ComputeDepth(s *compute.Scope, delta *compute.DeviceImage) *compute.DeviceImage {
	in := p.Inputs
	return kernel.RobustDepth{LogDepth: p.computeLogDepth(s, delta), Input: in.Depth, Fx: in.Camera.Fx, Distance: in.Distance}.Run(s).Depth
}
