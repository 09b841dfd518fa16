package expr

import "slices"

// Derivatives is an energy's chain rule: the checkpoints between the unknown and the residuals, each
// with its partial derivatives with respect to the checkpoints before it.
type Derivatives struct {
	unknown     Expr
	blocks      []ResidualBlock
	checkpoints []Expr // in post-order
	edges       map[Expr][]edge
	slopes      []Expr // of each block's cost with respect to its squared norm
}

// edge is the partial derivative of a checkpoint with respect to an earlier one.
type edge struct{ from, partial Expr }

// Derive prepares the derivatives of an energy.
func Derive(p *KernelSpec) *Derivatives {
	g := p.Graph
	d := &Derivatives{unknown: g.Intern(Unknown), blocks: p.Blocks, edges: map[Expr][]edge{}}
	var roots, maskedRoots []Expr
	for _, b := range p.Blocks {
		roots = append(roots, b.Residuals...)
		slope := deriveLoss(g, b)
		if b.Mask != nil {
			maskedRoots, slope = append(maskedRoots, b.Residuals...), zeroIfNotFinite(slope)
		}
		d.slopes = append(d.slopes, g.Intern(Checkpoint(b.applyMask(Mul(b.Weight, slope)))))
	}

	isVarying, isMasked := FindDependents(roots, d.unknown), FindDependents(maskedRoots, d.unknown)
	isCheckpoint := map[Expr]bool{d.unknown: true}
	for _, r := range roots {
		isCheckpoint[r] = true
	}
	var order []Expr
	Walk(roots, nil, func(n Expr) {
		order = append(order, n)
		switch n.Op {
		case CheckpointOp:
			isCheckpoint[n] = true
		case ShiftOp:
			isCheckpoint[n], isCheckpoint[n.args[0]] = true, true
		case SymmetricOp:
			isCheckpoint[n], isCheckpoint[n.args[1]] = true, true
		}
	})
	for _, n := range order {
		if !isVarying[n] || !isCheckpoint[n] {
			continue
		}
		d.checkpoints = append(d.checkpoints, n)
		if n == d.unknown || n.Op == ShiftOp || n.Op == SymmetricOp {
			continue
		}
		for _, e := range derivePartials(n, isVarying, func(m Expr) bool { return m != n && isCheckpoint[m] }) {
			if isMasked[n] {
				e.partial = zeroIfNotFinite(e.partial)
			}
			d.edges[n] = append(d.edges[n], edge{e.from, g.Intern(Checkpoint(e.partial))})
		}
	}
	return d
}

// deriveLoss returns the derivative of a block's loss at its squared norm.
func deriveLoss(g *Graph, b ResidualBlock) Expr {
	q := g.Image("squared norm")
	cost := g.Intern(b.Loss(q))
	edges := derivePartials(cost, FindDependents([]Expr{cost}, q), func(n Expr) bool { return n == q })
	if len(edges) == 0 {
		return zero
	}
	return g.Replace([]Expr{Checkpoint(edges[0].partial)}, map[Expr]Expr{q: Dot(b.Residuals, b.Residuals)})[0]
}

// IsSingular reports whether e contains an operation whose value or derivative can be infinite or
// NaN for finite operands.
func IsSingular(e Expr) (found bool) {
	Walk([]Expr{e}, func(n Expr) bool { return found || n.Uniform }, func(n Expr) {
		found = found || !n.Uniform && (n.Op == DivOp || n.Op == SqrtOp || n.Op == RsqrtOp || n.Op == LogOp || n.Op == ExpOp)
	})
	return found
}

// zeroIfNotFinite replaces NaN, and values whose square overflows float32, with 0.
func zeroIfNotFinite(e Expr) Expr {
	if !IsSingular(e) {
		return e
	}
	factor, rest := splitFactor(e)
	return Mul(factor, IfLess(Square(rest), Const(3e38), rest, zero))
}

// derivePartials differentiates root in reverse mode, within one pixel, with respect to the varying
// nodes for which isInput is true.
func derivePartials(root Expr, isVarying map[Expr]bool, isInput func(Expr) bool) []edge {
	var order []Expr
	Walk([]Expr{root}, func(n Expr) bool { return !isVarying[n] || isInput(n) }, func(n Expr) { order = append(order, n) })
	adjoints := map[Expr]Expr{root: one}
	var edges []edge
	for _, n := range slices.Backward(order) {
		switch a := adjoints[n]; {
		case !isVarying[n] || a == nil || a.IsConst(0):
		case isInput(n):
			edges = append(edges, edge{n, a})
		case n.Op == MulOp && n.args[0] == n.args[1]:
			accumulate(adjoints, n.args[0], Mul(Const(2), a, n.args[0]))
		default:
			for i, arg := range n.Args() {
				accumulate(adjoints, arg, applyChainRule(n, i, a))
			}
		}
	}
	return edges
}

func accumulate(sums map[Expr]Expr, n, e Expr) {
	if previous, ok := sums[n]; ok {
		e = Add(previous, e)
	}
	sums[n] = e
}

// applyChainRule returns a times the derivative of n with respect to its operand i.
func applyChainRule(n Expr, i int, a Expr) Expr {
	x, y := n.args[0], n.args[1]
	switch n.Op {
	case CheckpointOp, AddOp:
		return a
	case SubOp:
		return [2]Expr{a, Neg(a)}[i]
	case NegOp:
		return Neg(a)
	case MulOp:
		return Mul(a, n.args[1-i])
	case DivOp:
		return [2]Expr{Div(a, y), Neg(Mul(Div(a, y), n))}[i]
	case MinOp:
		return [2]Expr{IfLess(x, y, a, zero), IfLess(x, y, zero, a)}[i]
	case MaxOp:
		return [2]Expr{IfLess(y, x, a, zero), IfLess(y, x, zero, a)}[i]
	case SqrtOp:
		return Scale(0.5, Div(a, n))
	case RsqrtOp:
		return Mul(Const(-0.5), a, n, Square(n))
	case LogOp:
		return Div(a, x)
	case ExpOp:
		return Mul(a, n)
	case IfLessOp:
		return [4]Expr{zero, zero, IfLess(x, y, a, zero), IfLess(x, y, zero, a)}[i]
	}
	return zero // RoundOp is piecewise constant
}

// Gradient is the derivative of the whole energy with respect to the unknown at a pixel.
func (d *Derivatives) Gradient() Expr {
	return d.applyTranspose(func(b ResidualBlock, r Expr) Expr { return b.applyMask(r) })
}

// Product is the Gauss-Newton approximation of the Hessian, with each loss replaced by its tangent in
// the squared norm, times the given direction.
func (d *Derivatives) Product(direction Expr) Expr {
	tangents := map[Expr]Expr{d.unknown: direction}
	for _, n := range d.checkpoints {
		switch {
		case n == d.unknown:
		case n.Op == ShiftOp:
			tangents[n] = tangents[n.args[0]].Shifted(n.Offset)
		case n.Op == SymmetricOp:
			tangents[n] = Checkpoint(n.operator(tangents[n.args[1]]))
		default:
			sum := zero
			for _, e := range d.edges[n] {
				sum = Add(sum, Mul(e.partial, tangents[e.from]))
			}
			tangents[n] = Checkpoint(sum)
		}
	}
	return d.applyTranspose(func(_ ResidualBlock, r Expr) Expr {
		if tangent, ok := tangents[r]; ok {
			return tangent
		}
		return zero
	})
}

// Linearisation returns the coefficients in Product that depend on the unknown. They are constant
// throughout one linear solve.
func (d *Derivatives) Linearisation() []Expr {
	all := slices.Clone(d.slopes)
	for _, n := range d.checkpoints {
		for _, e := range d.edges[n] {
			all = append(all, e.partial)
		}
	}
	isVarying := FindDependents(all, d.unknown)
	var coefficients []Expr
	for _, e := range all {
		if _, rest := splitFactor(e); rest.Op == CheckpointOp && isVarying[rest] && !slices.Contains(coefficients, rest) {
			coefficients = append(coefficients, rest)
		}
	}
	return coefficients
}

// applyTranspose applies the transposed Jacobian to a weighted value for each residual.
func (d *Derivatives) applyTranspose(getValue func(b ResidualBlock, residual Expr) Expr) Expr {
	adjoints := map[Expr]Expr{d.unknown: zero}
	for i, b := range d.blocks {
		for _, r := range b.Residuals {
			accumulate(adjoints, r, Mul(Const(2), d.slopes[i], getValue(b, r)))
		}
	}
	for _, n := range slices.Backward(d.checkpoints) {
		a, ok := adjoints[n]
		switch {
		case !ok || n == d.unknown:
		case n.Op == ShiftOp:
			accumulate(adjoints, n.args[0], a.Shifted(n.Offset.Reversed()))
		case n.Op == SymmetricOp:
			accumulate(adjoints, n.args[1], n.operator(Checkpoint(a)))
		default:
			for _, e := range d.edges[n] {
				accumulate(adjoints, e.from, Mul(e.partial, Checkpoint(a)))
			}
		}
	}
	return adjoints[d.unknown]
}
