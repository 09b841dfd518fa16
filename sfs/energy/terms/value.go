package terms

import (
	"slices"

	"github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// value is a scalar or a vector at every pixel.
type value struct {
	components []Expr
	// domain holds conditions, each 0 or 1 and independent of the unknown. The value is defined where
	// all are 1, and may be anything elsewhere.
	domain []Expr
	// radius bounds the offsets that the value reads along each axis.
	radius int
}

func newValue(components ...Expr) value { return value{components: components} }

// derive returns a value with the given components, which is defined where all operands are.
func derive(components []Expr, operands ...value) value {
	v := value{components: components}
	for _, operand := range operands {
		v.radius = max(v.radius, operand.radius)
		for _, condition := range operand.domain {
			if !slices.Contains(v.domain, condition) {
				v.domain = append(v.domain, condition)
			}
		}
	}
	return v
}

// computeMask returns 1 where the value is defined, and 0 elsewhere.
func (v value) computeMask() Expr {
	if len(v.domain) == 0 {
		return pixel.One
	}
	return Checkpoint(Min(v.domain[0], v.domain[1:]...))
}

// shift returns v at an offset. That is defined where v is, and where the path to it, first along the
// row and then along the column, crosses no hole, border or discontinuity.
func (e *evaluator) shift(at Position, v value, dx, dy int) value {
	radius := v.radius + max(dx, -dx, dy, -dy)
	if radius > MaxRadius {
		at.fail("the offsets add up to %d pixels; the limit is %d", radius, MaxRadius)
	}
	move := func(x Expr) Expr { return e.graph.Intern(x.At(dx, dy)) }
	shifted := value{pixel.Map(v.components, move), pixel.Map(v.domain, move), radius}
	var path value
	for x := min(dx, 0); x < max(dx, 0); x++ {
		path.domain = append(path.domain, e.getLink(0).At(x, 0))
	}
	for y := min(dy, 0); y < max(dy, 0); y++ {
		path.domain = append(path.domain, e.getLink(1).At(dx, y))
	}
	return derive(shifted.components, shifted, path)
}

// getLink returns 1 where a pixel and the next one along an axis lie on one surface.
func (e *evaluator) getLink(axis int) Expr {
	z := e.getStartDepth()
	return Checkpoint(e.getCamera().Linked(z, pixel.Shift(z, axis, 1), Const(e.file.discontinuity)))
}

// toCondition returns 1 where x is positive, and 0 elsewhere.
func toCondition(x Expr) Expr {
	if isCondition(x, 8) {
		return x
	}
	return Positive(x)
}

// isCondition reports whether x is evidently 0 or 1, looking at most depth operations deep.
func isCondition(x Expr, depth int) bool {
	a := x.Args()
	switch {
	case x.IsConst(0) || x.IsConst(1):
		return true
	case depth == 0:
		return false
	case x.Op == IfLessOp:
		return isCondition(a[2], depth-1) && isCondition(a[3], depth-1)
	case x.Op == MinOp || x.Op == MaxOp:
		return isCondition(a[0], depth-1) && isCondition(a[1], depth-1)
	}
	return (x.Op == CheckpointOp || x.Op == ShiftOp) && isCondition(a[0], depth-1)
}

// isolate gives a branch its own partial derivatives, so that they can be infinite or NaN where the
// branch is not selected without affecting the selected one.
func isolate(branch Expr) Expr {
	if IsSingular(branch) {
		return Checkpoint(branch)
	}
	return branch
}
