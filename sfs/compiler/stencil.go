package compiler

import (
	"cmp"
	"maps"
	"slices"

	. "github.com/chiaro/chiaro/sfs/expr"
)

// maxStencilSize bounds the entries in each row of a stored matrix, since each costs an image and a load.
// Beyond it, the Jacobian and its transpose are applied instead.
const maxStencilSize = 21

// stencil is one row of a sparse matrix: the coefficient of the vector's value at each offset.
type stencil map[Offset]Expr

// extractStencil returns the coefficients of an expression that is linear in the image vector. It returns nil
// if there are over maxStencilSize, or if an offset is strided.
func extractStencil(g *Graph, product, vector Expr) stencil {
	isVarying, rows := FindDependents([]Expr{product}, vector), map[Expr]stencil{vector: {{}: Const(1)}}
	ok := true
	Walk([]Expr{product}, func(n Expr) bool { return !ok || !isVarying[n] }, func(n Expr) {
		if !ok || !isVarying[n] || n == vector {
			return
		}
		operands, row := n.Args(), stencil{}
		if n.Op == SymmetricOp {
			operands = operands[:1]
		}
		var offsets []Offset
		for _, a := range operands {
			offsets = slices.AppendSeq(offsets, maps.Keys(rows[a]))
		}
		// By linearity, a coefficient is the node's operation on its operands' coefficients.
		for _, offset := range slices.Compact(sortOffsets(offsets)) {
			coefficients := slices.Clone(operands)
			for i, a := range operands {
				if isVarying[a] {
					coefficients[i] = cmp.Or(rows[a][offset], Const(0))
				}
			}
			row[offset.Plus(n.Offset)] = g.Intern(n.With(coefficients))
		}
		rows[n], ok = row, len(row) <= maxStencilSize && n.Offset.StridedX == 0 && n.Offset.StridedY == 0
	})
	if !ok {
		return nil
	}
	return rows[product]
}

func sortOffsets(offsets []Offset) []Offset {
	slices.SortFunc(offsets, func(a, b Offset) int { return cmp.Compare(packOffset(a), packOffset(b)) })
	return offsets
}

// multiplySymmetric returns the product of a symmetric matrix with the vector. It passes the coefficients of
// the upper triangle to store, which returns the image that holds them.
func (row stencil) multiplySymmetric(vector Expr, store func(coefficient Expr) Expr) Expr {
	product := Const(0)
	for _, offset := range sortOffsets(slices.Collect(maps.Keys(row))) {
		if packOffset(offset) < 0 {
			continue
		}
		image := store(row[offset])
		if product = Add(product, Mul(image, vector.Shifted(offset))); offset != (Offset{}) {
			product = Add(product, Mul(image.Shifted(offset.Reversed()), vector.Shifted(offset.Reversed())))
		}
	}
	return product
}
