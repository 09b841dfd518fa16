package spec

import (
	. "github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// precondition returns the offset of the log depth from that of the initial surface: the unknown,
// blurred and scaled. The blur damps the stiff, fine modes of the smoothness and shading terms, and the
// scale the stiff regions, so that a minimiser needs a fraction of the steps.
func precondition(p *KernelSpec, unknown Expr) Expr {
	taps, scale := p.Params("Preconditioner", 3), p.Input("UnknownScale")
	// This is symmetric, since the unknown and its adjoint are 0 wherever the scale is.
	blur := func(v Expr) Expr {
		return Where(scale, Div(Convolve(v, taps...), Square(Add(One, Scale(2, Add(taps...))))))
	}
	return Checkpoint(Mul(scale, Symmetric(blur, unknown)))
}

var unknownScaleKernel = Define("RobustUnknownScale", "gives the inverse root of the energy's curvature around each pixel, relative to the fit's.", func(p *KernelSpec) {
	const (
		sigma     = 3    // a rough scale would turn smooth modes into stiff ones
		slopeStep = 0.05 // of the shading's finite differences
		// The terms' curvatures for a blurred unknown, relative to that of the fit.
		shadingFactor, smoothFactor = 0.1, 0.033
	)
	l, c, model, depth := DeclareLinks(p), DeclareCamera(p), declareShadingModel(p), p.Input("Depth")
	gx, gy := l.ComputeGradient(p.Input("LogDepth"))
	computeLogShading := func(dx, dy float64) Expr {
		shading, _ := computeShading(model, c.NormalFromSlopes(Add(gx, Const(dx)), Add(gy, Const(dy))))
		return Log(shading)
	}
	change := []Expr{Sub(computeLogShading(slopeStep, 0), computeLogShading(0, 0)), Sub(computeLogShading(0, slopeStep), computeLogShading(0, 0))}
	trust, tensor := p.Inputs("Trust", 2), p.Inputs("DiffusionTensor", 3)
	curvature := Add(
		Scale(shadingFactor/(slopeStep*slopeStep), Mul(p.Param("Shading"), Dot(trust, trust), Dot(change, change))),
		Scale(smoothFactor, Mul(p.Param("Smooth"), Dot(tensor, tensor))),
	)
	for axis := range Axes {
		curvature = Checkpoint(Where(depth, curvature))
		sum, total := Zero, Const(1e-6)
		for k := -LinkRadius; k <= LinkRadius; k++ {
			sum = Add(sum, Scale(Gaussian(k, sigma), Shift(curvature, axis, k)))
			total = Add(total, Scale(Gaussian(k, sigma), Positive(Shift(depth, axis, k))))
		}
		curvature = Div(sum, total)
	}
	p.Output("Scale", Where(depth, Rsqrt(Add(One, Div(curvature, p.Param("Fit"))))))
})
