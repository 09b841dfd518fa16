package spec

import (
	"slices"

	. "github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// upsampled is a small log depth at the result's size. The kernel's stride is one pixel of the sensor.
type upsampled struct {
	depth          Expr
	smooth, planar Expr   // cubic interpolation, and the tangent plane of the nearest sensor pixel
	slopes         []Expr // of that plane
}

func declareUpsampled(p *KernelSpec) upsampled {
	channels := p.Inputs("Upsampled", 4)
	return upsampled{p.Input("Depth"), channels[0], channels[1], channels[2:]}
}

func listNeighbours() [8][2]int {
	return [8][2]int{{-1, -1}, {0, -1}, {1, -1}, {-1, 0}, {1, 0}, {-1, 1}, {0, 1}, {1, 1}}
}

// findExtreme returns the minimum or maximum of the planes of 5x5 sensor pixels.
func (u upsampled) findExtreme(choose func(Expr, ...Expr) Expr) Expr {
	extreme := u.planar
	for axis := range Axes {
		line := extreme
		for _, k := range []int{-2, -1, 1, 2} {
			extreme = choose(extreme, Select(shiftStrided(u.depth, axis, k), shiftStrided(line, axis, k), line))
		}
		extreme = Checkpoint(extreme)
	}
	return extreme
}

// listCandidates returns the interpolated log depth, the planes of 3x3 sensor pixels, and the extremes of 5x5.
func (u upsampled) listCandidates() []Expr {
	candidates := []Expr{u.smooth, u.planar}
	for _, offset := range listNeighbours() {
		there := func(e Expr) Expr { return e.AtStrided(offset[0], offset[1]) }
		rise := Mul(Stride, Add(Scale(float64(offset[0]), there(u.slopes[0])), Scale(float64(offset[1]), there(u.slopes[1]))))
		candidates = append(candidates, Select(there(u.depth), Sub(there(u.planar), rise), u.planar))
	}
	return append(candidates, u.findExtreme(Min), u.findExtreme(Max))
}

var outlineFeaturesKernel = Define("PriorOutlineFeatures", "gives the outline network's features.", func(p *KernelSpec) {
	u, colour := declareUpsampled(p), p.Inputs("Colour", 3)
	features := slices.Concat(
		[]Expr{One, Sub(p.Param("LogZoom"), One)},
		compress(1.0/16, Map(u.listCandidates()[1:], func(e Expr) Expr { return Sub(e, u.smooth) })...), compress(1, u.slopes...), colour,
	)
	appendDistance := func(there func(Expr) Expr) {
		change := subtract(Map(colour, there), colour)
		features = append(features, Where(there(u.depth), compress(4, Sqrt(Dot(change, change)))[0]))
	}
	for _, offset := range listNeighbours() {
		appendDistance(func(e Expr) Expr { return e.AtStrided(offset[0], offset[1]) })
	}
	for axis := range Axes {
		appendDistance(func(e Expr) Expr { return Shift(e, axis, 1) })
	}
	p.Output("Features", mask(u.depth, features)...)
})

// isNearStep is 1 where a second difference of the sensor's pixels, at this one or the next on an axis, exceeds
// minBend. A steep but smooth surface has none, whatever edges its paint has.
func (u upsampled) isNearStep(minBend Expr) Expr {
	bend := Zero
	for axis := range Axes {
		for centre := -1; centre <= 1; centre++ {
			at := func(e Expr, k int) Expr { return shiftStrided(e, axis, centre+k) }
			difference := Sub(Add(at(u.smooth, -1), at(u.smooth, 1)), Scale(2, at(u.smooth, 0)))
			bend = Max(bend, Where(Min(at(u.depth, -1), at(u.depth, 0), at(u.depth, 1)), Abs(difference)))
		}
	}
	return Less(minBend, bend)
}

var selectKernel = Define("PriorSelect", "gives each pixel the candidate with the highest score, unless the interpolation is nearly as likely.", func(p *KernelSpec) {
	u, scores := declareUpsampled(p), p.Inputs("Scores", 12)
	best, bestScore := u.smooth, scores[0]
	for i, candidate := range u.listCandidates()[1:] {
		best, bestScore = IfLess(bestScore, scores[i+1], candidate, best), Max(bestScore, scores[i+1])
	}
	sigmoid := func(score Expr) Expr { return Div(One, Add(One, Exp(Clamp(Neg(score), -30, 30)))) }
	isLikely := Less(p.Param("Margin"), Sub(sigmoid(bestScore), sigmoid(scores[0])))
	p.Output("LogDepth", Where(u.depth, Select(Mul(isLikely, u.isNearStep(p.Param("MinBend"))), best, u.smooth)))
})

var medianKernel = Define("PriorMedian", "takes the median of five pixels a stride apart on each axis, which leaves slopes and steps as they are.", func(p *KernelSpec) {
	depth, value := p.Input("Depth"), p.Input("LogDepth")
	for axis := range Axes {
		// A pair with a hole is replaced by the centre, so that the window stays symmetric.
		var low, high []Expr
		for k := 1; k <= 2; k++ {
			hasPair := Min(shiftStrided(depth, axis, -k), shiftStrided(depth, axis, k))
			a, b := Select(hasPair, shiftStrided(value, axis, -k), value), Select(hasPair, shiftStrided(value, axis, k), value)
			low, high = append(low, Min(a, b)), append(high, Max(a, b))
		}
		a, b := Max(low[0], low[1]), Min(high[0], high[1])
		value = Checkpoint(Where(depth, Max(Min(a, b), Min(Max(a, b), value))))
	}
	p.Output("LogDepth", value)
})

var snapKernel = Define("PriorSnap", "moves the pixels near a step whose interpolated slope exceeds MaxSlope to its nearer side.", func(p *KernelSpec) {
	u, slope := declareUpsampled(p), Zero
	for axis := range Axes {
		for _, k := range []int{-1, 1} {
			slope = Max(slope, Where(Shift(u.depth, axis, k), Abs(Sub(Shift(u.smooth, axis, k), u.smooth))))
		}
	}
	near, far := u.findExtreme(Min), u.findExtreme(Max)
	side := IfLess(Sub(u.smooth, near), Sub(far, u.smooth), near, far)
	p.Output("LogDepth", Where(u.depth, Select(Mul(Less(p.Param("MaxSlope"), slope), u.isNearStep(p.Param("MinBend"))), side, u.smooth)))
})
