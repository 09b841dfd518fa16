package terms

import (
	"slices"

	. "github.com/chiaro/chiaro/sfs/expr"
)

const (
	hoistedSource = "hoisted"
	// maxHoisted bounds the images that hoisting adds. Further invariants are recomputed.
	maxHoisted = 16
	// minHoistedSize is the node count below which recomputing is cheaper than loading.
	minHoistedSize = 4
)

// hoistInvariants replaces the checkpoints that do not depend on the unknown with images, and returns
// their values, which are computed once per outer iteration instead of in every step.
//
// Within a residual, a value that can be infinite or NaN stays an expression, since expr.Derive guards
// only the derivatives in which it sees a singular operation.
func (e *evaluator) hoistInvariants(blocks []ResidualBlock) (hoisted []Expr) {
	leaves := e.bindImages(hoistedSource, maxHoisted, nil)
	replace := func(roots []Expr, allowSingular bool) []Expr {
		roots = e.graph.InternAll(roots)
		substitutes := map[Expr]Expr{}
		Walk(roots, func(n Expr) bool {
			if n.Op != CheckpointOp || e.dependsOnUnknown(n) || countNodes(n) < minHoistedSize || !allowSingular && IsSingular(n) {
				return n == e.logDepth
			}
			if !slices.Contains(hoisted, n) && len(hoisted) < maxHoisted {
				hoisted = append(hoisted, n)
			}
			if i := slices.Index(hoisted, n); i >= 0 {
				substitutes[n] = leaves[i]
			}
			return true
		}, func(Expr) {})
		return e.graph.Replace(roots, substitutes)
	}
	for i := range blocks {
		b := &blocks[i]
		factors := replace([]Expr{b.Mask, b.Weight}, true)
		b.Mask, b.Weight, b.Residuals = factors[0], factors[1], replace(b.Residuals, false)
	}
	return hoisted
}

func countNodes(root Expr) (count int) {
	Walk([]Expr{root}, nil, func(n Expr) {
		if !n.Uniform {
			count++
		}
	})
	return count
}
