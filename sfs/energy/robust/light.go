package robust

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
)

const (
	noShadingNote    = "The light cannot be fitted, because the image shows no shading where there is depth." + energy.UnlitNoteSuffix
	uncorrelatedNote = "The light cannot be fitted, because the image does not follow the shape of the surface." + energy.UnlitNoteSuffix
	backlitNote      = "The given light leaves the surface dark." + energy.UnlitNoteSuffix
)

// lighting is the pipeline's state of the image and the light.
type lighting struct {
	logImage     *compute.DeviceImage
	chromaWeight [2]*compute.DeviceImage // how far each difference to the right and down may be shading

	light         energy.Light // for the image divided by its mean
	meanLuminance float64      // which converts that light to the image's units
	isUnlit       bool

	contrast    float64 // the typical magnitude of the log image's wide differences
	gradientSum float64 // the sum of the roots of its gradient, at the scales that the depth resolves
	correlation float64 // of those differences with the initial surface's shading
	strength    float64 // the change of the log shading as the normal turns by a radian
	// unexplained is the share of the image's gradient that is left in the albedo: about 0.1 in a
	// rendering, 0.4 on plaster and 1 in a room.
	unexplained float64
}

func (p *pipeline) estimateLight(c energy.Context) {
	if c.OuterIteration == 0 {
		p.prepareLight(c.Scope)
	} else if p.Inputs.Previous == nil || c.OuterIteration == 1 {
		// Once the last frame and the shading have both shaped the surface, a refit only reproduces
		// the last light, and light and relief would drift together.
		p.refitLight(c.Scope)
	}
	if p.FixedLight != nil {
		p.status.Light = *p.FixedLight
	} else {
		floats.ScaleTo(p.status.Light[:], p.meanLuminance, p.light[:])
	}
}

// prepareLight prepares the image and fits the first light.
func (p *pipeline) prepareLight(s *compute.Scope) {
	if p.zoom > 1 {
		p.prepareImage(s) // the light is the one found at the sensor's size
		return
	}
	p.light, p.unexplained = energy.Light{1}, p.parameters.ReferenceUnexplained
	normalVariance := p.prepareImage(s)
	switch {
	case p.meanLuminance == 0:
		p.disableShading(energy.BlackImageNote)
	case normalVariance < p.parameters.MinNormalVariance && p.FixedLight == nil:
		p.disableShading(energy.FlatSurfaceNote)
	case p.contrast == 0:
		p.disableShading(noShadingNote)
	case p.FixedLight != nil:
		p.useFixedLight(s)
	}
	if p.isUnlit {
		return
	}
	p.refitLight(s)
	p.refitLight(s)
	if p.measureCorrelation(s); p.correlation < p.parameters.MinCorrelation && p.FixedLight == nil {
		p.light = energy.Light{1}
		p.disableShading(uncorrelatedNote)
	}
}

// measureCorrelation measures the correlation of the shading with the image.
func (p *pipeline) measureCorrelation(s *compute.Scope) {
	in, t := p.Inputs, p.parameters
	sums := kernel.RobustCorrelation{
		Links: p.links, LogDepth: p.logDepth, ChromaWeight: p.chromaWeight, Confidence: p.confidence, LogImage: p.logImage,
		Camera: in.Camera.Array(), Light: p.light, Scale: 2 * max(p.contrast, t.MinContrast),
		LogEpsilon: t.LogEpsilon, ShadingSoftness: t.ShadingSoftness,
	}.Run(s).Wide
	p.correlation = max(sums[0]/max(math.Sqrt(sums[1]*sums[2]), 1e-20), 0)
}

func (p *pipeline) disableShading(note string) { p.isUnlit, p.status.Notes = true, []string{note} }

func (p *pipeline) computeLightSums(s *compute.Scope) kernel.RobustLightResult {
	t := p.parameters
	k := kernel.RobustLight{
		Links: p.links, LogDepth: p.logDepth, ChromaWeight: p.chromaWeight, Confidence: p.confidence, LogImage: p.logImage,
		Camera: p.Inputs.Camera.Array(), Light: p.light, Scale: max(p.contrast, t.MinContrast),
		LogEpsilon: t.LogEpsilon, ShadingSoftness: t.ShadingSoftness,
	}
	if p.Inputs.Albedo[0] != nil {
		k.LevelWeight = t.KnownAlbedoWeight
	}
	return k.Run(s)
}

// useFixedLight scales the given light so that its mean shading is the image's mean.
func (p *pipeline) useFixedLight(s *compute.Scope) {
	sums, light := p.computeLightSums(s), p.FixedLight[:]
	shadingSum := floats.Dot(sums.Basis[:], light)
	if !(shadingSum > 1e-3*sums.Basis[0]*floats.Norm(light, 2)) {
		p.disableShading(backlitNote)
		return
	}
	floats.ScaleTo(p.light[:], sums.Brightness/shadingSum, light)
}

// refitLight takes one reweighted Gauss-Newton step toward the light that leaves the least change
// in the albedo. Differences do not determine the scale, so the mean shading is held at the image's.
func (p *pipeline) refitLight(s *compute.Scope) {
	if p.isUnlit || p.FixedLight != nil || p.zoom > 1 {
		return
	}
	sums := p.computeLightSums(s)
	totalWeight := sums.Basis[0]
	if !(totalWeight > 0) {
		return
	}
	const yy, zz, xx = 9, 17, 24 // the first-order diagonal entries of the packed upper triangle
	trace := sums.Gram[yy] + sums.Gram[zz] + sums.Gram[xx] + 1e-9*totalWeight
	meanResidual, index := (sums.Brightness-floats.Dot(sums.Basis[:], p.light[:]))/totalWeight, 0
	for i, a := range sums.Basis {
		sums.Moments[i] += a * meanResidual
		for _, b := range sums.Basis[i:] {
			sums.Gram[index] += a * b / totalWeight
			index++
		}
	}

	// A hemisphere of normals does not determine nine coefficients, so the second order is regularised
	// toward 0, the less the better the light fits.
	var ridge, prior energy.Light
	previous, memory := p.getPreviousLight()
	for i := 1; i < len(ridge); i++ {
		damping := p.parameters.LightRidge * p.unexplained * p.unexplained
		if i < 4 {
			damping *= p.parameters.FirstOrderRidgeShare
		}
		ridge[i], prior[i] = (damping+memory)*trace/sums.Gram[0], previous[i]*memory/(damping+memory+1e-20)-p.light[i]
	}
	if step, ok := (energy.NormalEquations{Gram: sums.Gram[:], Moments: sums.Moments[:]}).Solve(ridge[:], prior[:]); ok {
		floats.Add(p.light[:], step)
	}
}

// getPreviousLight returns the last frame's light and its weight as a prior. That is high while the
// fit stays near it, since light and relief could otherwise drift together, and low once the light
// has changed.
func (p *pipeline) getPreviousLight() (previous energy.Light, weight float64) {
	given := p.Inputs.Frame.PreviousLight
	if given == nil {
		return previous, 0
	}
	floats.ScaleTo(previous[:], 1/p.meanLuminance, given[:])
	change := floats.Distance(p.light[1:4], previous[1:4], 2) / (p.parameters.LightChange*floats.Norm(previous[1:4], 2) + 1e-9)
	return previous, p.parameters.LightMemory / (1 + math.Pow(change, 4))
}
