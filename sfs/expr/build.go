package expr

// Const is a constant.
func Const(v float64) Expr {
	if v == 0 {
		v = 0 // -0 and 0 are one node
	}
	return makeNode(key{Op: ConstOp, Value: v}, nil)
}

// The leaves that every spec may use without declaring them.
var (
	X       = makeNode(key{Op: XOp}, nil) // the pixel's column
	Y       = makeNode(key{Op: YOp}, nil) // the pixel's row
	Width   = makeNode(key{Op: ParamOp, Name: "width"}, nil)
	Height  = makeNode(key{Op: ParamOp, Name: "height"}, nil)
	Stride  = makeNode(key{Op: ParamOp, Name: "Stride"}, nil)  // the factor of AtStrided's offsets
	Unknown = makeNode(key{Op: ImageOp, Name: "unknown"}, nil) // the image over which an energy is minimised

	zero, one = Const(0), Const(1)
)

// At is n at the pixel dx to the right and dy down.
func (n *Node) At(dx, dy int) Expr { return n.Shifted(Offset{X: dx, Y: dy}) }

// AtStrided is n at the pixel dx strides to the right and dy strides down.
func (n *Node) AtStrided(dx, dy int) Expr { return n.Shifted(Offset{StridedX: dx, StridedY: dy}) }

// Shifted is n at the offset o.
func (n *Node) Shifted(o Offset) Expr {
	switch {
	case n.Uniform || o == Offset{}:
		return n
	case n.Op == ShiftOp:
		return n.args[0].Shifted(o.Plus(n.Offset))
	case n.Op == XOp:
		return Add(n, Add(Const(float64(o.X)), Scale(float64(o.StridedX), Stride)))
	case n.Op == YOp:
		return Add(n, Add(Const(float64(o.Y)), Scale(float64(o.StridedY), Stride)))
	}
	factor, rest := splitFactor(n)
	if !factor.IsConst(1) {
		return Mul(factor, rest.Shifted(o))
	}
	return makeNode(key{Op: ShiftOp, args: [4]Expr{n}, Offset: o}, nil)
}

// Checkpoint is e, marked so that derivatives are chained through it and the compiler may store it.
// Mark the few values on which many others depend, such as a pixel's two slopes.
func Checkpoint(e Expr) Expr {
	factor, rest := splitFactor(e)
	if e.Uniform || rest.Op == ImageOp || rest.Op == CheckpointOp || rest.Op == ShiftOp {
		return e
	}
	return Mul(factor, makeNode(key{Op: CheckpointOp, args: [4]Expr{rest}}, nil))
}

// Symmetric is operator(e), for a linear operator that is its own adjoint, such as a blur whose
// weight from p to q is that from q to p. Its derivatives then cost no more than the operator does.
func Symmetric(operator func(Expr) Expr, e Expr) Expr {
	return makeNode(key{Op: SymmetricOp, args: [4]Expr{operator(e), e}}, operator)
}

// splitFactor writes e as a uniform factor times the rest.
func splitFactor(e Expr) (factor, rest Expr) {
	switch {
	case e.Uniform:
		return e, one
	case e.Op == NegOp:
		return Const(-1), e.args[0]
	case e.Op == MulOp && e.args[0].Uniform:
		return e.args[0], e.args[1]
	}
	return one, e
}

// Add is the sum of its terms.
func Add(terms ...Expr) Expr {
	switch len(terms) {
	case 0:
		return zero
	case 1:
		return terms[0]
	}
	a, b := Add(terms[:len(terms)-1]...), terms[len(terms)-1]
	switch {
	case a.IsConst(0):
		return b
	case b.IsConst(0):
		return a
	case b.Op == NegOp:
		return Sub(a, b.args[0])
	case a.Op == NegOp:
		return Sub(b, a.args[0])
	case Equal(a, b):
		return Scale(2, a)
	}
	return combine(AddOp, a, b)
}

// Sub is a - b.
func Sub(a, b Expr) Expr {
	switch {
	case Equal(a, b):
		return zero
	case b.IsConst(0):
		return a
	case a.IsConst(0):
		return Neg(b)
	case b.Op == NegOp:
		return Add(a, b.args[0])
	}
	return combine(SubOp, a, b)
}

// combine adds or subtracts, with a common uniform factor taken out.
func combine(op Op, a, b Expr) Expr {
	fa, ra := splitFactor(a)
	fb, rb := splitFactor(b)
	switch {
	case a.Uniform || b.Uniform || fa.IsConst(1):
	case Equal(fa, fb):
		return Mul(fa, node(op, ra, rb))
	case Equal(fa, Neg(fb)):
		return Mul(fa, node(AddOp+SubOp-op, ra, rb))
	}
	return node(op, a, b)
}

// Mul is the product of its factors. Uniform factors are gathered, to be multiplied on the host.
func Mul(factors ...Expr) Expr {
	constant, factor, product := 1.0, one, one
	for _, f := range factors {
		uniform, rest := splitFactor(f)
		if uniform.Op == ConstOp {
			constant, uniform = constant*uniform.Value, one
		} else if uniform.Op == MulOp && uniform.args[0].Op == ConstOp {
			constant, uniform = constant*uniform.args[0].Value, uniform.args[1]
		}
		factor, product = multiply(factor, uniform), multiply(product, rest)
	}
	if factor = multiply(Const(constant), factor); factor.IsConst(-1) {
		return node(NegOp, product)
	}
	return multiply(factor, product)
}

func multiply(a, b Expr) Expr {
	switch {
	case a.IsConst(0) || b.IsConst(0):
		return zero
	case a.IsConst(1):
		return b
	case b.IsConst(1):
		return a
	}
	return node(MulOp, a, b)
}

// Scale is k times e.
func Scale(k float64, e Expr) Expr { return Mul(Const(k), e) }

// Neg is -e.
func Neg(e Expr) Expr { return Scale(-1, e) }

// Square is e times e.
func Square(e Expr) Expr { return Mul(e, e) }

// Div is a / b.
func Div(a, b Expr) Expr {
	if b.Uniform {
		return Mul(node(DivOp, one, b), a)
	}
	factor, rest := splitFactor(a)
	return Mul(factor, node(DivOp, rest, b))
}

// Dot is the sum of the products of a's and b's entries.
func Dot(a, b []Expr) Expr {
	sum := zero
	for i := range a {
		sum = Add(sum, Mul(a[i], b[i]))
	}
	return sum
}

// Min is the minimum of its operands.
func Min(first Expr, rest ...Expr) Expr { return fold(MinOp, first, rest) }

// Max is the maximum of its operands.
func Max(first Expr, rest ...Expr) Expr { return fold(MaxOp, first, rest) }

func fold(op Op, first Expr, rest []Expr) Expr {
	for _, e := range rest {
		first = node(op, first, e)
	}
	return first
}

// Abs is |e|.
func Abs(e Expr) Expr { return Max(e, Neg(e)) }

// Clamp is e, clamped to [low, high].
func Clamp(e Expr, low, high float64) Expr { return Min(Max(e, Const(low)), Const(high)) }

// Sqrt is the square root of e.
func Sqrt(e Expr) Expr { return node(SqrtOp, e) }

// Rsqrt is 1 / sqrt(e).
func Rsqrt(e Expr) Expr { return node(RsqrtOp, e) }

// Log is the natural logarithm. At 0 it is about -88, so that a weight of 0 still cancels it.
func Log(e Expr) Expr { return node(LogOp, e) }

// Exp is the exponential of e, for |e| up to 80.
func Exp(e Expr) Expr { return node(ExpOp, e) }

// Power is a positive base to an exponent.
func Power(base, exponent Expr) Expr { return Exp(Mul(exponent, Log(base))) }

// Round is the integer nearest to e, for |e| up to a million.
func Round(e Expr) Expr { return node(RoundOp, e) }

// IfLess is yes where a < b, and no elsewhere, also where a or b is NaN.
func IfLess(a, b, yes, no Expr) Expr {
	if Equal(yes, no) {
		return yes
	}
	return node(IfLessOp, a, b, yes, no)
}

// Less is 1 where a < b, and 0 elsewhere.
func Less(a, b Expr) Expr { return IfLess(a, b, one, zero) }

// Positive is 1 where e > 0, and 0 elsewhere.
func Positive(e Expr) Expr { return Less(zero, e) }

// Select is yes where the condition is positive, and no elsewhere.
func Select(condition, yes, no Expr) Expr {
	if c := condition; c.Op == IfLessOp && c.args[2].IsConst(1) && c.args[3].IsConst(0) {
		return IfLess(c.args[0], c.args[1], yes, no)
	}
	return IfLess(zero, condition, yes, no)
}

// Where is e where the condition is positive, and 0 elsewhere.
func Where(condition, e Expr) Expr { return Select(condition, e, zero) }

// Polynomial is the sum of coefficients[k] x^k.
func Polynomial(x Expr, coefficients ...float64) Expr {
	if len(coefficients) == 1 {
		return Const(coefficients[0])
	}
	return Add(Mul(Polynomial(x, coefficients[1:]...), x), Const(coefficients[0]))
}
