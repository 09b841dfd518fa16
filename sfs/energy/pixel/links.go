package pixel

import (
	"math"

	. "github.com/chiaro/chiaro/sfs/expr"
)

// LinkRadius is the longest run of pixels that links count, and so the largest radius of a blur along them.
const LinkRadius = 5

// Links holds, for each axis, how many of the next pixels lie on a pixel's own surface.
type Links []Expr

// DeclareLinks declares the input Links.
func DeclareLinks(p *KernelSpec) Links { return p.Inputs("Links", 2) }

// IsLinked is 1 where the pixel k along an axis lies on the same surface.
func (l Links) IsLinked(axis, k int) Expr {
	return Less(Const(math.Abs(float64(k))-0.5), Shift(l[axis], axis, min(k, 0)))
}

// hasBothNeighbours is 1 where both neighbours along an axis are linked.
func (l Links) hasBothNeighbours(axis int) Expr {
	return Positive(Min(l[axis], Shift(l[axis], axis, -1)))
}

// IsInterior is 1 where all four neighbours are linked.
func (l Links) IsInterior() Expr { return Positive(Min(l[0], l[0].At(-1, 0), l[1], l[1].At(0, -1))) }

// ComputeGradient returns the central differences of a sum of parts, and 0 beside a hole or step.
func (l Links) ComputeGradient(parts ...Expr) (x, y Expr) {
	along := func(axis int) Expr {
		rises := Map(parts, func(e Expr) Expr { return Sub(Shift(e, axis, 1), Shift(e, axis, -1)) })
		return Checkpoint(Scale(0.5, Where(l.hasBothNeighbours(axis), Add(rises...))))
	}
	return along(0), along(1)
}

// ComputeHessian returns the second differences xx, xy and yy of a sum of parts, and 0 across a step.
func (l Links) ComputeHessian(parts ...Expr) (xx, xy, yy Expr) {
	h := []Expr{Zero, Zero, Zero}
	for _, e := range parts {
		along := func(axis int) Expr { return Add(Sub(Shift(e, axis, 1), e), Sub(Shift(e, axis, -1), e)) }
		mixed := Scale(0.25, Sub(Sub(e.At(1, 1), e.At(-1, 1)), Sub(e.At(1, -1), e.At(-1, -1))))
		h = []Expr{Add(h[0], along(0)), Add(h[1], mixed), Add(h[2], along(1))}
	}
	corners := Min(l[1], l[1].At(0, -1), l[0].At(0, 1), l[0].At(-1, 1), l[0].At(0, -1), l[0].At(-1, -1))
	return Checkpoint(Where(l.hasBothNeighbours(0), h[0])), Checkpoint(Where(corners, h[1])), Checkpoint(Where(l.hasBothNeighbours(1), h[2]))
}

// SumLinked sums the linked pixels around each, with the weights of taps from the centre outward.
// Divided by the same of a mask, it is a blur that stops at depth steps.
func (l Links) SumLinked(taps []Expr, e Expr) Expr {
	for axis := range Axes {
		e = Symmetric(func(v Expr) Expr {
			sum := v
			for k := 1; k <= len(taps); k++ {
				pair := Add(Where(l.IsLinked(axis, k), Shift(v, axis, k)), Where(l.IsLinked(axis, -k), Shift(v, axis, -k)))
				sum = Add(sum, Mul(taps[k-1], pair))
			}
			return sum
		}, e)
	}
	return Checkpoint(e)
}

// GaussianBlur is a Gaussian blur in which a pixel stands in for those that are not linked to it.
func (l Links) GaussianBlur(sigma float64, e Expr) Expr {
	for axis := range Axes {
		e = l.GaussianBlurAlong(axis, sigma, e)
	}
	return Checkpoint(e)
}

// GaussianBlurAlong is GaussianBlur along one axis.
func (l Links) GaussianBlurAlong(axis int, sigma float64, e Expr) Expr {
	sum, total := e, 1.0
	for k := 1; k <= min(LinkRadius, int(2.5*sigma)); k++ {
		weight := Gaussian(k, sigma)
		pair := Add(Select(l.IsLinked(axis, k), Shift(e, axis, k), e), Select(l.IsLinked(axis, -k), Shift(e, axis, -k), e))
		sum, total = Add(sum, Scale(weight, pair)), total+2*weight
	}
	return Scale(1/total, sum)
}

// Gaussian is the weight of a tap k pixels from the centre, whose own is 1.
func Gaussian(k int, sigma float64) float64 { return math.Exp(-float64(k*k) / (2 * sigma * sigma)) }

// ComputeNormal is the unit normal of a log depth, given as the sum of its parts.
func (l Links) ComputeNormal(c Camera, parts ...Expr) []Expr {
	return c.NormalFromSlopes(l.ComputeGradient(parts...))
}

var linksKernel = Define("Links", "counts the next pixels whose log depth changes by less than Limit from each to the next.", func(p *KernelSpec) {
	depth, logDepth, limit := p.Input("Depth"), p.Input("LogDepth"), p.Param("Limit")
	runs := []Expr{Zero, Zero}
	for axis := range Axes {
		link := Checkpoint(Where(Min(depth, Shift(depth, axis, 1)), Less(Abs(Sub(Shift(logDepth, axis, 1), logDepth)), limit)))
		for k := LinkRadius - 1; k >= 0; k-- {
			runs[axis] = Where(Shift(link, axis, k), Add(One, runs[axis]))
		}
	}
	p.Output("Links", runs...)
	p.Output("Zero", Zero)
})
