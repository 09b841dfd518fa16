package spec

import (
	"math"

	. "github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// referenceSlopeError is the expected error of a slope whose weight is 1.
const referenceSlopeError = 0.07

var useNormalsKernel = Define("PriorUseNormals", "moves the slopes and their error by Share toward those of given normals, where these face the camera.", func(p *KernelSpec) {
	const minCosine = 0.1
	c, normal, slopes := DeclareCamera(p), p.Inputs("Normal", 3), p.Inputs("Slopes", 2)
	rx, ry := c.Ray()
	facing, length := Neg(Dot(normal, []Expr{rx, ry, One})), Sqrt(Dot(normal, normal))
	isKnown := Checkpoint(Where(p.Input("Depth"), Mul(Less(Const(0.5), length), Less(Scale(minCosine, length), facing))))
	given := multiply(Div(isKnown, Max(facing, Const(minCosine/2))), []Expr{normal[0], Mul(Div(c.Fx, c.Fy), normal[1])})
	share, normalError := p.Param("Share"), p.Input("NormalError")
	for axis, slope := range Map(given, Checkpoint) {
		// A slope lies between its pixel and the next.
		count := Add(isKnown, Shift(isKnown, axis, 1))
		mean := Div(Add(slope, Shift(slope, axis, 1)), Max(count, One))
		given[axis] = Add(slopes[axis], Where(count, Mul(share, Sub(mean, slopes[axis]))))
	}
	p.Output("Slopes", given...)
	slopeError := Mul(p.Param("Error"), Sqrt(Add(One, Dot(given, given))))
	p.Output("SlopeError", Map(p.Inputs("SlopeError", 2), func(e Expr) Expr { return Add(e, Mul(isKnown, share, Sub(slopeError, e))) })...)
	p.Sum("KnownCount", isKnown)
	p.Sum("Count", Positive(p.Input("Depth")))
	p.Output("NormalError", Add(normalError, Mul(isKnown, share, Sub(p.Param("Error"), normalError))))
})

var useConfidenceKernel = Define("PriorUseConfidence", "replaces the slopes of unreliable pixels by those of reliable ones nearby.", func(p *KernelSpec) {
	const ownWeight = 1e-3 // keeps a pixel's slopes where no reliable one is near
	depth, confidence, slopes := p.Input("Depth"), Clamp(p.Input("Confidence"), 0, 1), p.Inputs("Slopes", 2)
	sums := blurWide(depth, 0, append(multiply(confidence, slopes), confidence)...)
	var filled []Expr
	for axis, slope := range slopes {
		nearby := Div(Add(sums[axis], Scale(ownWeight, slope)), Add(sums[2], Const(ownWeight)))
		filled = append(filled, Add(slope, Mul(Square(Sub(One, confidence)), Sub(nearby, slope))))
	}
	p.Output("Slopes", mask(depth, filled)...)
	p.Output("DepthError", Div(p.Input("DepthError"), Add(confidence, Const(ownWeight))))
})

// sumEdges adds a value of each of the pixel's four edges: sign times it for those from the left and from above.
func sumEdges(edges []Expr, sign float64) Expr {
	return Add(edges[0], edges[1], Scale(sign, Add(edges[0].At(-1, 0), edges[1].At(0, -1))))
}

var systemKernel = Define("PriorSystem", "sets up the screened Poisson equation for the offset from LogDepth that follows the slopes.", func(p *KernelSpec) {
	const minSlopeError, minDepthError, halvingNoise = 0.005, 0.03, 0.45
	l, slopes, logDepth := DeclareLinks(p), p.Inputs("Slopes", 2), p.Input("LogDepth")
	slopeErrors, exponent := p.Inputs("SlopeError", 2), p.Param("Exponent")
	var weights, fluxes []Expr
	for axis, slope := range slopes {
		ratio := Scale(1/referenceSlopeError, Add(slopeErrors[axis], Const(minSlopeError)))
		weights = append(weights, Checkpoint(Where(l[axis], Power(ratio, Neg(exponent)))))
		fluxes = append(fluxes, Checkpoint(Mul(weights[axis], Sub(Sub(Shift(logDepth, axis, 1), logDepth), slope))))
	}
	// The predicted log depth keeps a share of a noisy sensor's fine structure, which the slopes do not.
	attenuation := Add(One, Square(Div(p.Input("Noise"), Const(halvingNoise))))
	screening := Div(p.Param("Screening"), Mul(attenuation, Add(p.Input("DepthError"), Const(minDepthError))))
	p.Output("Weights", weights...)
	p.Output("RightSide", sumEdges(fluxes, -1))
	p.Output("InverseDiagonal", Div(One, Add(sumEdges(weights, 1), screening, Const(1e-12))))
	p.Output("Zero", Zero)
})

var relaxKernel = Define("PriorRelax", "takes two Jacobi steps with momentum.", func(p *KernelSpec) {
	offset, previous, weights := p.Input("Offset"), p.Input("Previous"), p.Inputs("Weights", 2)
	rightSide, inverseDiagonal, momenta := p.Input("RightSide"), p.Input("InverseDiagonal"), p.Params("Momenta", 2)
	for i, step := range p.Params("Steps", 2) {
		total := rightSide
		for axis, weight := range weights {
			total = Add(total, Mul(weight, Shift(offset, axis, 1)), Mul(Shift(weight, axis, -1), Shift(offset, axis, -1)))
		}
		previous, offset = offset, Add(offset, Mul(step, Sub(Mul(inverseDiagonal, total), offset)), Mul(momenta[i], Sub(offset, previous)))
	}
	p.Output("Previous", previous)
	p.Output("Offset", offset)
})

var sumKernel = Define("PriorSum", "adds an offset to a log depth.", func(p *KernelSpec) {
	p.Output("LogDepth", Add(p.Input("LogDepth"), p.Input("Offset")))
})

var normalsKernel = Define("PriorNormals", "gives the unit normals of slopes, and their expected error in degrees.", func(p *KernelSpec) {
	l, slopes := DeclareLinks(p), p.Inputs("Slopes", 2)
	var centred []Expr
	for axis, slope := range slopes {
		before := Select(l.IsLinked(axis, -1), Shift(slope, axis, -1), slope)
		centred = append(centred, Scale(0.5, Add(before, Select(l[axis], slope, before))))
	}
	p.Output("Normal", DeclareCamera(p).NormalFromSlopes(centred[0], centred[1])...)
	p.Output("Degrees", Scale(180/math.Pi, p.Input("NormalError")))
})
