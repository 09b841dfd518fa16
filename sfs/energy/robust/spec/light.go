package spec

import (
	. "github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// shadedSurface is what the kernels that compare a surface with the image all read.
type shadedSurface struct {
	Links
	camera               Camera
	normal, chromaWeight []Expr
	confidence           Expr
}

func declareShadedSurface(p *KernelSpec) shadedSurface {
	l, c := DeclareLinks(p), DeclareCamera(p)
	return shadedSurface{l, c, Map(l.ComputeNormal(c, p.Input("LogDepth")), Checkpoint), p.Inputs("ChromaWeight", 2), p.Input("Confidence")}
}

// resolvedSigma leaves the scales at which the depth determines the shape on its own.
const resolvedSigma = 2

// blurToResolved returns the surface and the log image at those scales. A light fitted to finer ones would
// grow to make up for all that the smoothness takes from the surface.
func (v shadedSurface) blurToResolved(image Expr) (shadedSurface, Expr) {
	const lightSigma = 1.5
	// The blur spreads albedo edges and unknown pixels, so the weight falls around them.
	around := v.GaussianBlur(resolvedSigma, Checkpoint(Min(v.chromaWeight[0], v.chromaWeight[1])))
	v.confidence = Checkpoint(Mul(v.confidence, Square(Square(around))))
	n := Map(v.normal, func(e Expr) Expr { return v.GaussianBlur(lightSigma, e) })
	v.normal = Map(Normalise(n[0], n[1], Sub(n[2], Const(1e-6))), Checkpoint)
	return v, Checkpoint(Log(v.GaussianBlur(lightSigma, Checkpoint(Exp(image)))))
}

// weight is how much the wide difference along an axis tells of the light.
func (v shadedSurface) weight(axis int) Expr {
	return Mul(v.confidence, minOverSpan(v.chromaWeight[axis], axis))
}

// wideDifference is the wide difference of e along an axis.
func wideDifference(e Expr, axis int) Expr { return Sub(Shift(e, axis, span), e) }

// computeGradientNorm is the length of e's gradient at the scales that the depth resolves, without albedo edges.
func computeGradientNorm(l Links, chromaWeight []Expr, e Expr) Expr {
	squares := Zero
	for axis, c := range chromaWeight {
		squares = Add(squares, Square(l.GaussianBlur(resolvedSigma, Checkpoint(Mul(c, Sub(Shift(e, axis, 1), e))))))
	}
	return Checkpoint(Sqrt(squares))
}

// rootMagnitude is the root of |e|. Its mean, squared, is a typical size that outliers hardly move.
func rootMagnitude(e Expr) Expr { return Sqrt(Abs(e)) }

var lightKernel = Define("RobustLight", "sums the normal equations of a step toward the light under which albedo changes least.", func(p *KernelSpec) {
	v, model, image, scale := declareShadedSurface(p), declareShadingModel(p), p.Input("LogImage"), p.Param("Scale")
	v, image = v.blurToResolved(image)
	value, slope := computeShading(model, v.normal)
	albedo, gain, functions := Checkpoint(Sub(image, Log(value))), Checkpoint(Div(slope, value)), Basis(v.normal)

	// A known albedo has been divided out, so that what is left should be 0 as well as uniform.
	gram, moments := NormalEquations(Mul(p.Param("LevelWeight"), v.weight(0)), albedo, Map(functions, func(f Expr) Expr { return Mul(gain, f) }))
	for axis := range Axes {
		shifted := Basis(Map(v.normal, func(e Expr) Expr { return Shift(e, axis, span) }))
		changes := make([]Expr, len(functions))
		for i, f := range functions {
			changes[i] = Sub(Mul(Shift(gain, axis, span), shifted[i]), Mul(gain, f))
		}
		residual := wideDifference(albedo, axis)
		g, m := NormalEquations(Mul(v.weight(axis), Rsqrt(Add(One, Square(Div(residual, scale))))), residual, changes)
		gram, moments = addLists(gram, g), addLists(moments, m)
	}
	p.Sum("Gram", gram...)
	p.Sum("Moments", moments...)
	p.Sum("Basis", Map(functions, func(f Expr) Expr { return Mul(v.weight(0), f) })...)
	p.Sum("Brightness", Mul(v.weight(0), Sub(Exp(image), model.logEpsilon)))
})

// addLists adds two lists entry by entry.
func addLists(a, b []Expr) []Expr {
	for i := range a {
		b[i] = Add(a[i], b[i])
	}
	return b
}

var albedoKernel = Define("RobustAlbedo", "gives the log albedo, and sums how well the light explains the image.", func(p *KernelSpec) {
	v := declareShadedSurface(p)
	value, _ := computeShading(declareShadingModel(p), v.normal)
	shading := Checkpoint(Log(value))
	albedo := Checkpoint(Sub(p.Input("LogImage"), shading))
	shadingChange, normalChange := Zero, Zero
	for axis := range Axes {
		difference := Map(v.normal, func(e Expr) Expr { return wideDifference(e, axis) })
		shadingChange = Add(shadingChange, Mul(v.weight(axis), Abs(wideDifference(shading, axis))))
		normalChange = Add(normalChange, Mul(v.weight(axis), Sqrt(Dot(difference, difference))))
	}
	p.Output("Albedo", albedo)
	gradientNorm := computeGradientNorm(v.Links, v.chromaWeight, albedo)
	p.Output("GradientNorm", gradientNorm)
	p.Sum("GradientSum", Mul(v.confidence, Sqrt(gradientNorm)))
	p.Sum("ShadingChange", shadingChange)
	p.Sum("NormalChange", normalChange)
})
