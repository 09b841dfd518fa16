package expr

// Op is the operation of a node.
type Op int

// The operations.
const (
	ConstOp Op = iota
	ParamOp
	ImageOp
	XOp
	YOp
	ShiftOp      // Args[0] at another pixel
	CheckpointOp // Args[0]; see Checkpoint
	SymmetricOp  // Args[0], which is a self-adjoint operator applied to Args[1]
	AddOp
	SubOp
	MulOp
	DivOp
	NegOp
	MinOp
	MaxOp
	SqrtOp
	RsqrtOp
	LogOp
	ExpOp
	IfLessOp // Args[2] if Args[0] < Args[1], else Args[3]
	RoundOp  // the nearest integer
)

// Offset is a displacement in pixels: (X, Y), plus (StridedX, StridedY) times the run's stride.
type Offset struct{ X, Y, StridedX, StridedY int }

// Plus returns the sum of two offsets.
func (o Offset) Plus(p Offset) Offset {
	return Offset{o.X + p.X, o.Y + p.Y, o.StridedX + p.StridedX, o.StridedY + p.StridedY}
}

// Reversed returns the negated offset.
func (o Offset) Reversed() Offset { return Offset{-o.X, -o.Y, -o.StridedX, -o.StridedY} }

// Node is one operation of a graph. It is immutable.
type Node struct {
	key
	// Uniform is true if the value is the same at every pixel.
	Uniform bool

	operator func(Expr) Expr // of a SymmetricOp
	graph    *Graph          // or nil
}

// Expr is an expression.
type Expr = *Node

type key struct {
	Op     Op
	args   [4]Expr
	Value  float64 // of a ConstOp
	Name   string  // of a ParamOp or ImageOp
	Offset Offset  // of a ShiftOp
}

// Args returns the node's operands.
func (n *Node) Args() []Expr {
	count := 0
	for count < len(n.args) && n.args[count] != nil {
		count++
	}
	return n.args[:count]
}

// IsConst reports whether n is the constant v.
func (n *Node) IsConst(v float64) bool { return n.Op == ConstOp && n.Value == v }

// node returns an arithmetic node, or its value if all operands are constants.
func node(op Op, args ...Expr) Expr {
	k := key{Op: op}
	copy(k.args[:], args)
	var values [4]float64
	for i, a := range args {
		if a.Op != ConstOp {
			return makeNode(k, nil)
		}
		values[i] = a.Value
	}
	return Const(apply(op, values))
}

// Walk visits every node under the roots once, in post-order. Nodes for which stop returns true are
// visited, but not their operands; stop may be nil.
func Walk(roots []Expr, stop func(Expr) bool, visit func(Expr)) {
	seen := map[Expr]bool{}
	var walk func(Expr)
	walk = func(n Expr) {
		if seen[n] {
			return
		}
		seen[n] = true
		if stop == nil || !stop(n) {
			for _, a := range n.Args() {
				walk(a)
			}
		}
		visit(n)
	}
	for _, r := range roots {
		walk(r)
	}
}

// With returns n's operation applied to other operands.
func (n *Node) With(a []Expr) Expr {
	switch n.Op {
	case ConstOp, ParamOp, ImageOp, XOp, YOp:
		return n
	case ShiftOp:
		return a[0].Shifted(n.Offset)
	case CheckpointOp, SymmetricOp:
		return Checkpoint(a[0])
	case AddOp:
		return Add(a...)
	case SubOp:
		return Sub(a[0], a[1])
	case MulOp:
		return Mul(a...)
	case NegOp:
		return Neg(a[0])
	}
	return node(n.Op, a...)
}
