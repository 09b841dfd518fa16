package robust

import (
	"math"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
	"github.com/chiaro/chiaro/sfs/prior"
)

const (
	radiansPerDegree = math.Pi / 180
	// maxStepFactor bounds the factor by which the steps of the integration grow.
	maxStepFactor = 4
)

var (
	// PriorTerm holds the surface to the slopes of package prior.
	PriorTerm = energy.Term{
		Name: "prior", Label: "Prior", SliderOrder: -4,
		Help: "More follows the network's slopes; 0 solves without the network.",
	}
	priorNormalsLayer = &energy.Layer{
		Name: "prior-normals", Label: "Prior normals", Help: "The normals that the network, or a given normal map, asks for.", Kind: energy.NormalKind,
	}
	priorUncertaintyLayer = &energy.Layer{
		Name: "prior-uncertainty", Label: "Prior uncertainty", Help: "The expected error of those normals.", Unit: "°", Kind: energy.MagnitudeKind,
	}
)

// priorKey holds the values on which a priorSurface depends.
type priorKey struct {
	view                       [2]float64
	normalsShare, normalsError float64
	integration                prior.Integration
}

// priorSurface is the prediction with the user's normals and confidence, and the integral of its slopes.
type priorSurface struct {
	prior.Prediction
	integral *compute.DeviceImage
}

// makePriorView hides the image from the networks where the shading weight is 0.
func (p *pipeline) makePriorView() prior.View {
	in := p.Inputs
	view := prior.View{Depth: p.surfaceMask, Image: in.Image, Known: in.Known, Zoom: p.zoom}
	if p.Values.Weight(energy.ShadingTerm) > 0 {
		view.Exposure = in.Exposure
	}
	return view
}

// applyPrior starts from the prior's surface, with the blur and noise that it has measured. The network's
// result is cached, so a change of weights only solves again.
func (p *pipeline) applyPrior(c energy.Context) {
	if p.priorShare == 0 {
		return
	}
	in, t, view := p.Inputs, p.parameters, p.makePriorView()
	viewKey := [...]float64{view.Exposure, t.MinAlbedo}
	prediction := energy.Cached(in, "prior prediction", viewKey, func(s *compute.Scope) prior.Prediction {
		view := view
		if view.Exposure > 0 && in.Albedo[0] != nil {
			view.Image, view.Known, view.Exposure = p.removeAlbedo(s, in.Known)
		}
		wait := prior.QueuePrediction(s, view, p.inputLogDepth, p.links, p.getRoughness)
		// Later stages need these, and the host is idle while a GPU runs the network.
		p.getImageMaximum()
		p.getBorderSlopeRatio()
		return wait()
	})
	key := priorKey{viewKey, t.NormalsShare, t.NormalsError, prior.Integration{
		Screening: t.IntegrationScreening, Exponent: t.IntegrationPower, StepCount: p.countIntegrationSteps(),
	}}
	p.prior = energy.Cached(in, "prior surface", key, func(s *compute.Scope) priorSurface {
		if confidence := in.Confidence(); confidence != nil {
			prediction = prediction.WithConfidence(s, view, confidence[0])
		}
		if normals := in.Normals(); normals != nil {
			prediction = prediction.WithNormals(s, view, in.Camera, [3]*compute.DeviceImage(normals), t.NormalsShare, t.NormalsError*radiansPerDegree)
		}
		return priorSurface{prediction, prediction.Integrate(s, p.links, key.integration)}
	})

	// A sharp input may have finer relief than the network can tell from noise, so the prior yields to it.
	sharpness := p.measureSharpness()
	p.priorShare, p.sharpness, p.initialLogDepth = p.priorShare*(1-sharpness), sharpness, p.prior.integral
	if p.zoom > 1 {
		p.initialLogDepth = p.correctCoarseShape(c.Scope, key)
	} else if sharpness > 0 {
		mix := kernel.RobustMix{From: p.prior.integral, To: p.inputLogDepth, Share: sharpness, Confidence: in.Depth}
		if confidence := in.Confidence(); confidence != nil {
			mix.Confidence, mix.HasConfidence = confidence[0], 1
		}
		p.initialLogDepth = mix.Run(c.Scope).Value
	}
	p.computePriorWeights(c.Scope)
	// High noise is mostly wide, also where the network sees little of it, and a fit would bring it back.
	fitStrength := t.PriorFitStrength / (1 + math.Pow(p.getRelativeNoise(), 6))
	if p.zoom == 1 { // without blur the noise is white, and averages out where the prior's bias does not
		fitStrength *= math.Pow(t.UnblurredFitFactor, p.measureFocus()*(1-sharpness))
	}
	p.fitStrength = p.blend(1, fitStrength) * math.Pow(p.computeSharpFitStrength(), sharpness)
	p.prepareFit(c.Scope, p.prior.Noise, min(p.prior.Blur, t.SensorBlur*p.zoom)*(1-sharpness))
}

// computePriorWeights sets the weights that follow from the network's expected errors.
func (p *pipeline) computePriorWeights(s *compute.Scope) {
	t := p.parameters
	weights := kernel.RobustPriorWeights{
		Depth: p.Inputs.Depth, Slopes: p.prior.Slopes, SlopeError: p.prior.SlopeError, WeightPower: t.PriorWeightPower, SlopePower: t.PriorSlopePower,
		ReferenceError: t.ReferenceNormalError * radiansPerDegree, MinError: t.MinNormalError * radiansPerDegree,
		AlbedoChange: p.prior.AlbedoChange, ReferenceChange: t.ReferenceAlbedoChange,
		AlbedoPower: p.blend(0, t.AlbedoTrustPower), CutPower: p.blend(0, t.AlbedoCutPower),
	}.Run(s)
	p.priorWeight, p.trustFactors, p.cutFactors = weights.Weight, weights.TrustFactors, weights.CutFactors
}

// getRelativeNoise returns the frame's mean noise in units of half-fit-noise, or 0 without the prior.
func (p *pipeline) getRelativeNoise() float64 {
	return p.prior.MeanNoise / (p.parameters.HalfFitNoise * p.zoom)
}

// countIntegrationSteps allows for the longer paths in an upsampled depth and across unreliable regions.
func (p *pipeline) countIntegrationSteps() int {
	if p.Inputs.Frame.Confidence != nil {
		return maxStepFactor * p.parameters.IntegrationSteps
	}
	return int(min(p.zoom, maxStepFactor) * float64(p.parameters.IntegrationSteps))
}

// measureFocus is 1 where the network has measured no blur, and 0 for most sensors.
func (p *pipeline) measureFocus() float64 {
	return 1 - ramp(p.prior.Blur, p.parameters.SharpBlur, 1.3*p.parameters.SharpBlur)
}

// measureSharpness is 1 for an input of the result's size that has neither blur nor much noise, and 0 for most sensors.
func (p *pipeline) measureSharpness() float64 {
	if p.zoom == 1 && p.Inputs.Frame.Normals == nil {
		return (1 - p.computeBlurShare()) * p.measureFocus()
	}
	return 0
}

func usesPrior(c energy.Context) bool { return c.Values.Weight(PriorTerm) > 0 }

func computePriorNormals(c energy.Context) kernel.PriorNormalsResult {
	p := c.Pipeline.(pipeline)
	return kernel.PriorNormals{Links: p.links, Slopes: p.prior.Slopes, NormalError: p.prior.NormalError, Camera: c.Inputs.Camera.Array()}.Run(c.Scope)
}

func computePriorNormalsLayer(c energy.Context) []*compute.DeviceImage {
	normals := computePriorNormals(c).Normal
	return normals[:]
}

func computePriorUncertaintyLayer(c energy.Context) []*compute.DeviceImage {
	return []*compute.DeviceImage{computePriorNormals(c).Degrees}
}
