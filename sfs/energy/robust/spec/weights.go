package spec

import (
	. "github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

var trustKernel = Define("RobustTrust", "weighs the shading term: little where the albedo has to change to explain the image.", func(p *KernelSpec) {
	const sigma = 3
	l, albedo, chromaWeight := DeclareLinks(p), p.Input("Albedo"), p.Inputs("ChromaWeight", 2)
	attenuation := Add(One, Mul(p.Param("Attenuation"), Square(l.GaussianBlur(sigma, p.Input("GradientNorm")))))
	// Where the light itself is dim, its logarithm is steep, and the least reliable.
	dimness := Exp(Sub(albedo, p.Input("LogImage")))
	weight := Div(p.Param("Weight"), Mul(attenuation, Add(One, Square(Mul(p.Param("DimShading"), dimness)))))
	factors := p.Inputs("Factors", 2)
	p.Output("Trust", Sqrt(Mul(weight, chromaWeight[0], factors[0])), Sqrt(Mul(weight, chromaWeight[1], factors[1])))
})

var diffusionTensorKernel = Define("RobustDiffusionTensor", "lets the surface bend across its own creases and the image's edges, but not along them.", func(p *KernelSpec) {
	const tensorSigma, curvatureSigma = 1.25, 3
	l, logDepth, confidence := DeclareLinks(p), p.Input("LogDepth"), p.Input("Confidence")
	xx, xy, yy := l.ComputeHessian(logDepth)
	ix, iy := computeImageGradient(p)

	// An edge of the image counts only as far as the depth is curved too, and is reliable enough to show it.
	curvature := Square(l.GaussianBlur(curvatureSigma, Checkpoint(Sqrt(Add(Square(xx), Square(yy), Scale(2, Square(xy)))))))
	limit := Add(Mul(p.Param("CurvatureLimit"), curvature, Square(confidence)), Const(1e-6))
	edges := p.Param("Edges")
	edges = Checkpoint(Div(Mul(edges, limit), Add(limit, Mul(edges, Add(Square(ix), Square(iy))))))
	creases := p.Param("Creases")
	computeEntry := func(edge, crease Expr) Expr {
		return l.GaussianBlur(tensorSigma, Checkpoint(Add(Mul(edges, edge), Mul(creases, crease))))
	}
	a := Add(One, computeEntry(Square(ix), Add(Square(xx), Square(xy))))
	b := computeEntry(Mul(ix, iy), Mul(xy, Add(xx, yy)))
	c := Add(One, computeEntry(Square(iy), Add(Square(yy), Square(xy))))

	// The tensor is the inverse of [a b; b c].
	k := p.Param("Strength")
	first := Sqrt(Div(k, Mul(c, Max(Sub(Mul(a, c), Square(b)), One))))
	p.Output("DiffusionTensor", Mul(c, first), Neg(Mul(b, first)), Sqrt(Div(k, c)))
})

// computeImageGradient is the gradient of the kernel's log image, and 0 where that is not usable.
func computeImageGradient(p *KernelSpec) (x, y Expr) {
	image, chromaWeight := p.Input("LogImage"), p.Inputs("ChromaWeight", 2)
	along := func(axis int) Expr {
		both := Min(chromaWeight[axis], Shift(chromaWeight[axis], axis, -1))
		return Checkpoint(Scale(0.5, Where(both, Sub(Shift(image, axis, 1), Shift(image, axis, -1)))))
	}
	return along(0), along(1)
}

var masksKernel = Define("RobustMasks", "shows the shading term's weights as trust, which is a half at Half, and its cuts.", func(p *KernelSpec) {
	trust, chromaWeight := p.Inputs("Trust", 2), p.Inputs("ChromaWeight", 2)
	weight := Scale(0.5, Dot(trust, trust))
	p.Output("Trust", Div(weight, Add(weight, p.Param("Half"))))
	p.Output("Cuts", Sub(One, Min(chromaWeight[0], chromaWeight[1])))
})

var priorWeightsKernel = Define("RobustPriorWeights", "turns the network's expected errors into the prior's weight, and into factors of the shading term's.", func(p *KernelSpec) {
	depth, slopes, reference := p.Input("Depth"), p.Inputs("Slopes", 2), p.Param("ReferenceError")
	slopeRatio := Div(Max(Scale(0.5, Add(p.Inputs("SlopeError", 2)...)), p.Param("MinError")), reference)
	steepness := Add(One, Dot(slopes, slopes))
	p.Output("Weight", Where(depth, Mul(Power(slopeRatio, Neg(p.Param("WeightPower"))), Power(steepness, Neg(p.Param("SlopePower"))))))

	referenceChange, albedoPower, cutPower := p.Param("ReferenceChange"), p.Param("AlbedoPower"), p.Param("CutPower")
	var trustFactors, cutFactors []Expr
	for _, change := range p.Inputs("AlbedoChange", 2) {
		attenuation := Add(One, Square(Div(change, referenceChange)))
		trustFactors = append(trustFactors, Where(depth, Power(attenuation, Neg(albedoPower))))
		cutFactors = append(cutFactors, Where(depth, Power(attenuation, Neg(cutPower))))
	}
	p.Output("TrustFactors", trustFactors...)
	p.Output("CutFactors", cutFactors...)
})
