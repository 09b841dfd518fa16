package robust

import (
	"math"

	"github.com/chiaro/chiaro/sfs/camera"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/internal/kernel"
	"github.com/chiaro/chiaro/sfs/raster"
)

// prepareFit computes the fit and temporal terms for a sensor with the given noise image and blur.
// The fit compares the blurred surface with the input, and is weak where the noise is high.
func (p *pipeline) prepareFit(s *compute.Scope, noise *compute.DeviceImage, blur float64) {
	in, t := p.Inputs, p.parameters
	// Sharpening by k times the Laplacian subtracts 2k from the blur's variance.
	p.blurTaps = computeBlurTaps(blur * math.Sqrt(1-2*t.Sharpen))
	fit := kernel.RobustFit{
		Links: p.links, LogDepth: p.inputLogDepth, Start: p.initialLogDepth, Depth: in.Depth, Confidence: in.Depth,
		Noise: noise, NoiseFloor: t.NoiseFloor * p.zoom, Power: t.NoisePower, Blur: p.blurTaps, Sharpen: t.Sharpen * blur * blur,
	}
	if confidence := in.Confidence(); confidence != nil {
		fit.Confidence, fit.HasConfidence = confidence[0], 1
	}
	switch {
	case p.zoom > 1: // the fit holds the initial surface, and leaves free what is finer than the sensor's pixels
		fit.LogDepth, fit.BorderWidth = p.initialLogDepth, raster.MaxSide
	case !(p.getBorderSlopeRatio() < t.BorderSlopeRatio):
		fit.BorderWidth = float64(len(p.blurTaps))
	}
	result := fit.Run(s)
	p.fitScale, p.fitTarget, p.confidence = result.FitScale, result.FitTarget, result.Confidence

	p.previousLogDepth, p.temporalWeight = p.status.Start, p.status.Start
	if in.Previous != nil {
		temporal := kernel.RobustTemporal{
			Links: p.links, Depth: in.Depth, PreviousDepth: in.Previous, Start: p.initialLogDepth, LogDepth: p.inputLogDepth, Confidence: p.confidence,
			Camera: in.Camera.Array(), Distance: in.Distance, Blur: p.blurTaps, Threshold: t.MotionThreshold * t.NoiseFloor * p.zoom,
		}.Run(s)
		p.previousLogDepth, p.temporalWeight = temporal.Previous, temporal.TemporalWeight
	}
}

func (p *pipeline) getBorderSlopeRatio() float64 {
	f, maxSlope := p.Inputs.Frame, p.parameters.BorderMaxSlope
	return energy.Cached(p.Inputs, "border slope ratio", maxSlope, func(*compute.Scope) float64 { return measureBorderSlopeRatio(f.Depth, f.Camera, maxSlope) })
}

// measureBorderSlopeRatio returns how far slopes level off toward the border of the depth map, or NaN if
// there are none. It is about a half where a blur was applied to the map itself, and 1 where the sensor saw beyond it.
func measureBorderSlopeRatio(depth *raster.Map, intrinsics camera.Pinhole, maxSlope float64) float64 {
	const outer, inner, end = 2, 5, 11 // the slopes are taken from 0 to outer, and from inner to end
	var product, square float64
	addLine := func(start, stride int) {
		at := func(k int) float32 { return depth.Values[start+k*stride] }
		for k := range end {
			if !intrinsics.Linked(at(k), at(k+1)) {
				return
			}
		}
		slope := func(a, b int) float64 { return intrinsics.Fx * float64((at(b)-at(a))/at(a)) / float64(b-a) }
		innerSlope := slope(inner, end)
		weight := innerSlope / max(1, innerSlope*innerSlope/(maxSlope*maxSlope))
		product, square = product+weight*slope(0, outer), square+weight*innerSlope
	}
	w, h := depth.Width, depth.Height
	if min(w, h) <= end {
		return math.NaN()
	}
	for y := range h {
		addLine(y*w, 1)
		addLine(y*w+w-1, -1)
	}
	for x := range w {
		addLine(x, w)
		addLine((h-1)*w+x, -w)
	}
	return product / square
}

// computeBlurTaps returns a Gaussian's weights beside its centre, whose own is 1.
func computeBlurTaps(sigma float64) (taps [5]float64) {
	for i := range taps {
		if k := float64(i + 1); k < 6*sigma {
			taps[i] = math.Exp(-k * k / (2 * sigma * sigma))
		}
	}
	return taps
}
