package robust

import (
	"math"

	"github.com/chiaro/chiaro/sfs/camera"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
	"github.com/chiaro/chiaro/sfs/prior"
)

// filterDepth brings the input to the result's size, and finds its depth steps.
func (p *pipeline) filterDepth(c energy.Context) {
	in := p.Inputs
	p.surfaceMask, p.unknownScale = in.Depth, in.Depth
	if p.zoom > 1 {
		p.adoptSensorPass()
	}
	if p.priorShare == 0 {
		p.filterWithoutPrior(c.Scope)
		return
	}
	view := p.makePriorView()
	logDepth := energy.Cached(in, "prior input", view.Exposure, func(s *compute.Scope) *compute.DeviceImage {
		if p.zoom > 1 {
			return prior.Upsample(s, view, p.convertSensorDepth(in.SensorMap()))
		}
		return p.convertInput(s)
	})
	// The network would take a flying pixel for the flank of a surface, and bend its neighbours toward it.
	p.surfaceMask = kernel.PriorMaskFlying{Depth: in.Depth, LogDepth: logDepth, Limit: prior.LinkThreshold}.Run(c.Scope).Depth
	p.setInput(c.Scope, prior.LinkThreshold, logDepth)
}

func (p *pipeline) convertInput(s *compute.Scope) *compute.DeviceImage {
	return kernel.RobustInput{Depth: p.Inputs.Depth, Camera: p.Inputs.Camera.Array(), Distance: p.Inputs.Distance}.Run(s).LogDepth
}

func (p *pipeline) setInput(s *compute.Scope, linkThreshold float64, logDepth *compute.DeviceImage) {
	links := kernel.Links{Depth: p.surfaceMask, LogDepth: logDepth, Limit: linkThreshold}.Run(s)
	p.inputLogDepth, p.initialLogDepth, p.links, p.status.Start = logDepth, logDepth, links.Links, links.Zero
}

func (p *pipeline) getRoughness() prior.Roughness {
	f := p.Inputs.Frame
	return energy.Cached(p.Inputs, "roughness", 0, func(*compute.Scope) prior.Roughness { return prior.MeasureRoughness(f.Depth, f.Camera) })
}

// ramp rises linearly from 0 at low to 1 at high.
func ramp(value, low, high float64) float64 { return min(max((value-low)/max(high-low, 1e-6), 0), 1) }

// computeBlurShare is 0 for a smooth input and 1 for a rough one: sensors that blur also add noise and quantise.
func (p *pipeline) computeBlurShare() float64 {
	return ramp(p.getRoughness().Median, p.parameters.SharpRoughness, p.parameters.BlurredRoughness)
}

// computeSharpFitStrength holds an input the more firmly the smoother it is.
func (p *pipeline) computeSharpFitStrength() float64 {
	t := p.parameters
	return min(max(math.Pow(t.UnitFitRoughness/max(p.getRoughness().Median, 1e-6), t.RoughnessPower*(1-p.computeBlurShare())), 1), t.MaxFitStrength)
}

// filterWithoutPrior prepares the initial surface and the fit from the input's roughness alone.
func (p *pipeline) filterWithoutPrior(s *compute.Scope) {
	in, t := p.Inputs, p.parameters
	blurShare := p.computeBlurShare()
	p.fitStrength = p.computeSharpFitStrength()
	initialBlur, blur := blurShare*t.InitialBlur, min(blurShare*t.AssumedBlur, t.SensorBlur)
	if p.zoom > 1 {
		p.setInput(s, camera.StepSlope, prior.UpsampleWithoutNetwork(s, p.makePriorView(), p.coarseLogDepth))
		initialBlur, blur = 0, t.CoarseFitBlur
	} else {
		p.sharpness = 1 - blurShare
		p.setInput(s, camera.StepSlope, p.convertInput(s))
	}
	start := kernel.RobustStart{Links: p.links, LogDepth: p.inputLogDepth, Depth: in.Depth, Blur: computeBlurTaps(initialBlur)}.Run(s)
	p.initialLogDepth, p.priorWeight = start.Start, p.status.Start
	p.trustFactors = [2]*compute.DeviceImage{start.Valid, start.Valid}
	p.cutFactors = p.trustFactors
	if confidence := in.Confidence(); confidence != nil {
		p.initialLogDepth = prior.FillUnreliable(s, p.links, start.Start, start.Valid, confidence[0], p.countIntegrationSteps())
	}
	noise := kernel.RobustNoise{Links: p.links, LogDepth: p.inputLogDepth, Depth: in.Depth, DepthRange: t.NoiseDepthRange, Stride: t.NoiseStride}.Run(s).Noise
	p.prepareFit(s, noise, blur)
}
