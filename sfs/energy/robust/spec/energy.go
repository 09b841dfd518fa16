package spec

import (
	. "github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// The default energy; docs/energy.md gives it term by term. Its weights are images that the other
// Robust kernels estimate from the frame, anew in each outer iteration. Its targets have the initial surface
// taken out, so that float32 only has to hold the small offset from it.
var energyKernel = Define("Robust", "is the robust energy.", func(p *KernelSpec) {
	l, c := DeclareLinks(p), DeclareCamera(p)
	delta := precondition(p, Unknown)

	// The surface as the sensor would see it. Both images hold the root of the pixel's weight.
	observed := Mul(p.Input("FitScale"), l.SumLinked(p.Params("Blur", LinkRadius), delta))
	p.Residuals("fit", p.Param("Fit"), Squared, Sub(observed, p.Input("FitTarget")))

	// The Hessian, less a share of the initial surface's, times the Cholesky factor of a diffusion tensor.
	start := p.Input("Start")
	xx, xy, yy := l.ComputeHessian(delta, Mul(Sub(One, p.Param("CurvatureShare")), start))
	s := p.Inputs("DiffusionTensor", 3)
	p.Residuals("smooth", p.Param("Smooth"), charbonnier(p.Param("SmoothLossScale")),
		Add(Mul(s[0], xx), Mul(s[1], xy)), Add(Mul(s[0], xy), Mul(s[1], yy)), Mul(s[2], xy), Mul(s[2], yy))

	// The log albedo should not change, neither to the next pixel nor over a span. Trust holds the
	// root of the weight of each difference to the next pixel.
	albedo, trust := computeLogAlbedo(p, l.ComputeNormal(c, start, delta)), p.Inputs("Trust", 2)
	wide, loss := p.Param("Wide"), Cauchy(p.Param("ShadingLossScale"))
	var near, far []Expr
	for axis, t := range trust {
		near = append(near, Mul(t, Sub(Shift(albedo, axis, 1), albedo)))
		far = append(far, Mul(wide, minOverSpan(t, axis), Sub(Shift(albedo, axis, span), albedo)))
	}
	weight := p.Param("Shading")
	p.Residuals("shading", weight, loss, near...)
	p.Residuals("shading", weight, loss, far...)

	p.Residuals("temporal", Mul(p.Param("Temporal"), p.Input("TemporalWeight")), Squared, Sub(delta, p.Input("Previous")))

	// The initial surface is the integral of the prior's slopes, so the offset's slopes are the residuals.
	var departures []Expr
	for axis := range Axes {
		departures = append(departures, Where(l[axis], Sub(Shift(delta, axis, 1), delta)))
	}
	p.Residuals("prior", Mul(p.Param("Prior"), p.Input("PriorWeight")), Squared, departures...)
})

// charbonnier is the loss that turns from a length's square into the length itself, at about c.
func charbonnier(c Expr) Loss {
	return func(q Expr) Expr { return Mul(Const(2), Square(c), Sub(Sqrt(Add(One, Div(q, Square(c)))), One)) }
}

// minOverSpan is the least of the weights of the differences within a span.
func minOverSpan(weight Expr, axis int) Expr {
	minimum := weight
	for k := 1; k < span; k++ {
		minimum = Min(minimum, Shift(weight, axis, k))
	}
	return minimum
}

// shadingModel is a light with the constants that keep the logarithm of its shading finite.
type shadingModel struct {
	light                []Expr
	logEpsilon, softness Expr
}

func declareShadingModel(p *KernelSpec) shadingModel {
	return shadingModel{p.Params("Light", 9), p.Param("LogEpsilon"), p.Param("ShadingSoftness")}
}

// computeShading is the shading of a normal, softly clamped to be positive, plus logEpsilon; and its
// derivative by the unclamped shading.
func computeShading(model shadingModel, normal []Expr) (value, slope Expr) {
	shading := Shade(model.light, normal)
	root := Sqrt(Add(Square(shading), Square(model.softness)))
	return Add(Scale(0.5, Add(shading, root)), model.logEpsilon), Scale(0.5, Add(One, Div(shading, root)))
}

// computeLogAlbedo is what the light leaves unexplained of the kernel's log image.
func computeLogAlbedo(p *KernelSpec, normal []Expr) Expr {
	shading, _ := computeShading(declareShadingModel(p), normal)
	return Checkpoint(Sub(p.Input("LogImage"), Log(shading)))
}
