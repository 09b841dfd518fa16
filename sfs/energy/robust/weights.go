package robust

import (
	"math"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
)

// getImageWeight returns the user's shading weight, and 0 where the image cannot be used.
func (p *pipeline) getImageWeight() float64 {
	if p.isUnlit {
		return 0
	}
	return p.Values.Weight(energy.ShadingTerm)
}

// computeShadingWeights divides the image by its shading, and trusts it as far as that leaves a uniform albedo.
func (p *pipeline) computeShadingWeights(c energy.Context) {
	t := p.parameters
	albedo := kernel.RobustAlbedo{
		Links: p.links, LogDepth: p.logDepth, ChromaWeight: p.chromaWeight, Confidence: p.confidence, LogImage: p.logImage,
		Camera: p.Inputs.Camera.Array(), Light: p.light, LogEpsilon: t.LogEpsilon, ShadingSoftness: t.ShadingSoftness,
	}.Run(c.Scope)
	if p.zoom == 1 { // at a larger size the depth is not independent evidence
		p.unexplained = min(max(math.Pow(albedo.GradientSum/max(p.gradientSum, 1e-9), 2), t.MinUnexplained), t.MaxUnexplained)
		p.strength = math.Pi / 2 * albedo.ShadingChange / max(albedo.NormalChange, 1e-9)
	}
	// Under a soft light, the same change of the image stands for a larger rotation of the normal.
	weight := p.blend(t.ShadingStrength, t.PriorShadingStrength) / (p.strength*p.strength + t.MinLightStrength*t.MinLightStrength)
	weight *= math.Pow(t.ReferenceUnexplained/p.unexplained, t.ExplainedPower)
	switch {
	case p.isUnlit:
		weight = 0
	case p.FixedLight == nil: // a fitted light may correlate with the image by chance
		weight /= 1 + math.Pow(t.HalfTrustCorrelation/max(p.correlation, 1e-9), 4)
	}
	// An image that is trusted this far has few outliers, and shows relief that the network takes for paint.
	p.dominance = math.Hypot(1, min(1, p.getImageWeight())*weight/t.DominantShadingWeight)
	p.trust = kernel.RobustTrust{
		Links: p.links, Albedo: albedo.Albedo, GradientNorm: albedo.GradientNorm, ChromaWeight: p.chromaWeight, LogImage: p.logImage,
		Factors: p.trustFactors, DimShading: t.DimShading, Weight: weight, Attenuation: t.TrustAttenuation * p.zoom,
	}.Run(c.Scope).Trust
}

// computeSmoothnessWeights adapts the smoothness term to the current surface and, unless the shading
// weight is 0, to the image.
func (p *pipeline) computeSmoothnessWeights(c energy.Context) {
	t, imageShare := p.parameters, min(1, p.getImageWeight())
	gain := math.Pow(t.ReferenceContrast/max(p.contrast, t.MinContrast), t.ContrastPower)
	priorStrength := t.PriorSmoothStrength * math.Pow(max(p.getRelativeNoise(), 1), t.SmoothNoisePower)
	tensor := kernel.RobustDiffusionTensor{
		Links: p.links, LogDepth: p.logDepth, LogImage: p.logImage, ChromaWeight: p.chromaWeight, Confidence: p.confidence,
		Strength: p.blend(imageShare*t.SmoothStrength+(1-imageShare)*t.DepthOnlySmoothStrength, priorStrength),
		Creases:  t.CreaseAnisotropy, Edges: imageShare * gain * t.EdgeAnisotropy, CurvatureLimit: t.EdgeCurvatureLimit,
	}
	if p.isDeblurring() {
		// Weak smoothing restores the creases that the later outer iterations detect.
		tensor.Strength, tensor.Creases, tensor.Edges = t.DeblurSmoothStrength, 0, tensor.Edges*t.DeblurEdgeShare
	}
	p.diffusionTensor = tensor.Run(c.Scope).DiffusionTensor
	if p.outerIteration == 0 { // the unknown is still 0
		p.unknownScale = p.computeUnknownScale(c.Scope)
	}
	p.logDepth = nil
}

func (p pipeline) computeMasks(s *compute.Scope) kernel.RobustMasksResult {
	// At a trust of one half, shading and smoothness constrain a fine detail equally.
	half := p.parameters.SmoothStrength / max(p.strength*p.strength, 1e-6)
	return kernel.RobustMasks{Trust: p.trust, ChromaWeight: p.chromaWeight, Half: half}.Run(s)
}

func (p pipeline) computeTrustLayer(c energy.Context) *compute.DeviceImage {
	return p.computeMasks(c.Scope).Trust
}

func (p pipeline) computeEdgesLayer(c energy.Context) *compute.DeviceImage {
	return p.computeMasks(c.Scope).Cuts
}
