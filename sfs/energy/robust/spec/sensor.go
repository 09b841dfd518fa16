package spec

import (
	. "github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

var noiseKernel = Define("RobustNoise", "estimates the sensor's noise around each pixel, in footprints.", func(p *KernelSpec) {
	const (
		bandSigma = 2    // the blur that separates noise from shape
		wideSigma = 2.5  // of the wide blur, in strides
		toMean    = 1.18 // a Gaussian's mean size over the square of its mean root
	)
	l, logDepth, z := DeclareLinks(p), p.Input("LogDepth"), p.Input("Depth")
	depthRange := p.Param("DepthRange")
	// Two high-pass filters remove slopes and curves, and the root keeps creases from counting much.
	highPass := Checkpoint(Sub(logDepth, l.GaussianBlur(bandSigma, logDepth)))
	highPass = Sub(highPass, l.GaussianBlur(bandSigma, highPass))
	sum, count := l.GaussianBlur(bandSigma, Checkpoint(Where(l.IsInterior(), Sqrt(Abs(highPass))))), l.GaussianBlur(bandSigma, Checkpoint(l.IsInterior()))
	for _, a := range Axes {
		blurWide := func(e Expr) Expr {
			total := e
			for k := -LinkRadius; k <= LinkRadius; k++ {
				if k != 0 {
					near := Less(Abs(Sub(logDepth.AtStrided(k*a[0], k*a[1]), logDepth)), depthRange)
					total = Add(total, Scale(Gaussian(k, wideSigma), Where(near, e.AtStrided(k*a[0], k*a[1]))))
				}
			}
			return Checkpoint(Where(z, total))
		}
		sum, count = blurWide(sum), blurWide(count)
	}
	p.Output("Noise", Scale(toMean, Square(Div(sum, Add(count, Const(1e-6))))))
})

var startKernel = Define("RobustStart", "blurs the input along its links, for an initial surface.", func(p *KernelSpec) {
	l, taps, valid := DeclareLinks(p), p.Params("Blur", LinkRadius), Checkpoint(Positive(p.Input("Depth")))
	p.Output("Start", Div(l.SumLinked(taps, p.Input("LogDepth")), Max(l.SumLinked(taps, valid), One)))
	p.Output("Valid", valid)
})

// declareConfidence returns the frame's confidence map, or 1 if it has none.
func declareConfidence(p *KernelSpec) Expr {
	return Select(p.Param("HasConfidence"), Clamp(p.Input("Confidence"), 0, 1), One)
}

var mixKernel = Define("RobustMix", "interpolates linearly between two images, by Share times the confidence.", func(p *KernelSpec) {
	from := p.Input("From")
	p.Output("Value", Add(from, Mul(p.Param("Share"), declareConfidence(p), Sub(p.Input("To"), from))))
})

var fitKernel = Define("RobustFit", "prepares the fit term.", func(p *KernelSpec) {
	l, logDepth, z := DeclareLinks(p), p.Input("LogDepth"), p.Input("Depth")
	noiseFloor, blur := p.Param("NoiseFloor"), p.Params("Blur", LinkRadius)
	confidence := Where(z, Mul(declareConfidence(p), Power(Div(noiseFloor, Max(p.Input("Noise"), noiseFloor)), p.Param("Power"))))
	root, total := Sqrt(confidence), Max(l.SumLinked(blur, Checkpoint(Positive(z))), One)

	// A sensor's noise is blurred too. Sharpening the input makes it whiter, as squares assume.
	xx, _, yy := l.ComputeHessian(logDepth)
	target := Sub(logDepth, Mul(p.Param("Sharpen"), Add(xx, yy)))

	// The blur flattens a slope at the border of the map. Where the sensor has not, within BorderWidth, the
	// input is blurred as well, so that nothing is undone.
	border := Min(X, Y, Sub(Sub(Width, One), X), Sub(Sub(Height, One), Y))
	target = IfLess(border, p.Param("BorderWidth"), Div(l.SumLinked(blur, logDepth), total), target)
	p.Output("FitTarget", Mul(root, Sub(target, Div(l.SumLinked(blur, p.Input("Start")), total))))
	p.Output("FitScale", Div(root, total))
	p.Output("Confidence", confidence)
})

var temporalKernel = Define("RobustTemporal", "gives the last frame's log depth, and its weight: none where the scene has moved.", func(p *KernelSpec) {
	l, z, before := DeclareLinks(p), p.Input("Depth"), p.Input("PreviousDepth")
	both, taps := Checkpoint(Positive(Min(z, before))), p.Params("Blur", LinkRadius)
	previous := Checkpoint(Mul(both, computeLogDepth(before, DeclareCamera(p), p.Param("Distance"))))
	logDepth, confidence := p.Input("LogDepth"), p.Input("Confidence")

	// The misfit of the last surface, as the sensor would see it, to the new depth.
	misfit := Checkpoint(Where(both, Sub(Div(l.SumLinked(taps, previous), Max(l.SumLinked(taps, both), One)), logDepth)))
	excess := Min(Const(1e4), Div(Mul(confidence, l.GaussianBlur(2, Checkpoint(Min(Square(misfit), Const(1e4))))), Square(p.Param("Threshold"))))
	p.Output("Previous", Sub(previous, p.Input("Start")))
	p.Output("TemporalWeight", Where(both, Div(confidence, Add(One, Square(Square(excess))))))
})
