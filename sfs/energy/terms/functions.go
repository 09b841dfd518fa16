package terms

import (
	"maps"
	"math"
	"slices"

	"github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// function is a built-in function or operator.
type function struct {
	minArgs, maxArgs int
	apply            func(c call) value
}

// call is one application of a function to evaluated arguments.
type call struct {
	*evaluator
	*node
	args []value
}

func (e *evaluator) evaluateCall(n *node) value {
	f, ok := functions[n.name]
	switch count := len(n.operands); {
	case !ok:
		n.fail("there is no function %q%s", n.name, suggestName(n.name, slices.Collect(maps.Keys(functions))))
	case count != f.minArgs && f.minArgs == f.maxArgs:
		n.fail("%s has %d arguments, expected %d", n.name, count, f.minArgs)
	case count < f.minArgs || count > f.maxArgs:
		n.fail("%s has %d arguments, expected %d to %d", n.name, count, f.minArgs, f.maxArgs)
	}
	c := call{evaluator: e, node: n}
	for _, operand := range n.operands {
		c.args = append(c.args, e.evaluate(operand))
	}
	return f.apply(c)
}

// broadcast applies f to each component of the arguments. A scalar stands for all components.
func (c call) broadcast(f func(operands []Expr) Expr) []Expr {
	size := 1
	for _, arg := range c.args {
		if n := len(arg.components); n != size && n != 1 {
			if size != 1 {
				c.fail("%s cannot combine vectors of %d and %d components", c.name, size, n)
			}
			size = n
		}
	}
	components := make([]Expr, size)
	for i := range components {
		var operands []Expr
		for _, arg := range c.args {
			operands = append(operands, arg.components[i%len(arg.components)])
		}
		components[i] = f(operands)
	}
	return components
}

// requireSize returns the components of an argument, which must have that many.
func (c call) requireSize(index, size int) []Expr {
	components := c.args[index].components
	if len(components) != size {
		c.operands[index].fail("argument %d of %s has %d components, expected %d", index+1, c.name, len(components), size)
	}
	return components
}

// newStrictFunction returns a function that is defined where all its arguments are.
func newStrictFunction(minArgs, maxArgs int, f func(call) []Expr) function {
	return function{minArgs, maxArgs, func(c call) value { return derive(f(c), c.args...) }}
}

func newElementwise(minArgs, maxArgs int, f func(a []Expr) Expr) function {
	return newStrictFunction(minArgs, maxArgs, func(c call) []Expr { return c.broadcast(f) })
}

func newUnary(f func(x Expr) Expr) function {
	return newElementwise(1, 1, func(a []Expr) Expr { return f(a[0]) })
}

func newBinary(f func(a, b Expr) Expr) function {
	return newElementwise(2, 2, func(a []Expr) Expr { return f(a[0], a[1]) })
}

// newExtremum returns a function that is elementwise, but reduces a single vector.
func newExtremum(f func(Expr, ...Expr) Expr) function {
	reduce := func(a []Expr) Expr { return f(isolate(a[0]), pixel.Map(a[1:], isolate)...) }
	return newStrictFunction(1, maxComponents, func(c call) []Expr {
		if len(c.args) == 1 {
			return []Expr{reduce(c.args[0].components)}
		}
		return c.broadcast(reduce)
	})
}

func newLoss(f func(q, c Expr) Expr) function {
	return newStrictFunction(1, 1, func(c call) []Expr {
		if c.squaredNorm == nil {
			c.fail("%s is a loss: write it after the residual, as in: loss %[1]s(0.1)", c.name)
		}
		return []Expr{f(c.squaredNorm, c.requireSize(0, 1)[0])}
	})
}

// newStencil returns a function that sums the differences from a pixel to some neighbours.
func newStencil(offsets ...[2]int) function {
	return function{1, 1, func(c call) value {
		centre := c.args[0]
		for _, offset := range offsets {
			c.args = append(c.args, c.shift(c.Position, centre, offset[0], offset[1]))
		}
		return derive(c.broadcast(func(a []Expr) Expr {
			return Add(pixel.Map(a[1:], func(neighbour Expr) Expr { return Sub(neighbour, a[0]) })...)
		}), c.args...)
	}}
}

func negateCondition(x Expr) Expr { return Select(x, pixel.Zero, pixel.One) }

var functions = map[string]function{
	"+": newElementwise(2, 2, func(a []Expr) Expr { return Add(a...) }), "-": newBinary(Sub), "unary -": newUnary(Neg),
	"*": newElementwise(2, 2, func(a []Expr) Expr { return Mul(a...) }), "/": newBinary(Div), "pow": newBinary(computePower),

	"<":   newBinary(Less),
	">":   newBinary(func(a, b Expr) Expr { return Less(b, a) }),
	"<=":  newBinary(func(a, b Expr) Expr { return negateCondition(Less(b, a)) }),
	">=":  newBinary(func(a, b Expr) Expr { return negateCondition(Less(a, b)) }),
	"==":  newBinary(func(a, b Expr) Expr { return negateCondition(Max(Less(a, b), Less(b, a))) }),
	"!=":  newBinary(func(a, b Expr) Expr { return Max(Less(a, b), Less(b, a)) }),
	"and": newBinary(func(a, b Expr) Expr { return Min(toCondition(a), toCondition(b)) }),
	"or":  newBinary(func(a, b Expr) Expr { return Max(toCondition(a), toCondition(b)) }),
	"not": newUnary(negateCondition),

	"abs": newUnary(Abs), "sqrt": newUnary(Sqrt), "exp": newUnary(Exp), "log": newUnary(computeLog),
	"round": newUnary(Round), "floor": newUnary(computeFloor), "tanh": newUnary(computeTanh),
	"sign": newUnary(func(x Expr) Expr { return Sub(Positive(x), Less(x, pixel.Zero)) }),
	"sin":  newUnary(func(x Expr) Expr { return sumTaylorSeries(x, 1) }),
	"cos":  newUnary(func(x Expr) Expr { return sumTaylorSeries(x, 0) }),
	"tan":  newUnary(func(x Expr) Expr { return Div(sumTaylorSeries(x, 1), sumTaylorSeries(x, 0)) }),
	"atan": newUnary(computeAtan), "asin": newUnary(computeAsin),
	"acos": newUnary(func(x Expr) Expr { return Sub(Const(math.Pi/2), computeAsin(x)) }),

	"min": newExtremum(Min), "max": newExtremum(Max),
	"clamp":  newElementwise(3, 3, func(a []Expr) Expr { return Min(Max(isolate(a[0]), isolate(a[1])), isolate(a[2])) }),
	"mix":    newElementwise(3, 3, func(a []Expr) Expr { return Add(a[0], Mul(a[2], Sub(a[1], a[0]))) }),
	"select": newElementwise(3, 3, func(a []Expr) Expr { return Select(a[0], isolate(a[1]), isolate(a[2])) }),

	"vec": newStrictFunction(1, maxComponents, func(c call) (components []Expr) {
		for _, arg := range c.args {
			components = append(components, arg.components...)
		}
		return components
	}),
	"sum": newStrictFunction(1, 1, func(c call) []Expr { return []Expr{Add(c.args[0].components...)} }),
	"dot": newStrictFunction(2, 2, func(c call) []Expr {
		return []Expr{Dot(c.args[0].components, c.requireSize(1, len(c.args[0].components)))}
	}),
	"length":    newStrictFunction(1, 1, func(c call) []Expr { return []Expr{Sqrt(Dot(c.args[0].components, c.args[0].components))} }),
	"normalize": newStrictFunction(1, 1, func(c call) []Expr { return pixel.Normalise(c.args[0].components...) }),
	"cross": newStrictFunction(2, 2, func(c call) (components []Expr) {
		a, b := c.requireSize(0, 3), c.requireSize(1, 3)
		for i := range 3 {
			components = append(components, Sub(Mul(a[(i+1)%3], b[(i+2)%3]), Mul(a[(i+2)%3], b[(i+1)%3])))
		}
		return components
	}),

	"dx": newStencil([2]int{1, 0}), "dy": newStencil([2]int{0, 1}),
	"laplacian": newStencil([2]int{-1, 0}, [2]int{1, 0}, [2]int{0, -1}, [2]int{0, 1}),
	"shade":     newStrictFunction(1, 1, func(c call) []Expr { return []Expr{c.computeShading(c.requireSize(0, 3))} }),
	"normal_of": {1, 1, func(c call) value {
		return c.computeNormal(c.Position, derive([]Expr{c.computeLogDepth(c.requireSize(0, 1)[0])}, c.args[0]))
	}},
	"defined": {1, 1, func(c call) value {
		return value{components: []Expr{c.args[0].computeMask()}, radius: c.args[0].radius}
	}},
	"fill": {2, 2, func(c call) value {
		mask := c.args[0].computeMask()
		components := c.broadcast(func(a []Expr) Expr { return Select(mask, isolate(a[0]), isolate(a[1])) })
		v := value{components: components, radius: max(c.args[0].radius, c.args[1].radius)}
		if len(c.args[1].domain) > 0 {
			v.domain = []Expr{c.graph.Intern(Checkpoint(Max(mask, c.args[1].computeMask())))}
		}
		return v
	}},

	"huber": newLoss(computeHuber), "charbonnier": newLoss(computeCharbonnier),
	"cauchy": newLoss(func(q, c Expr) Expr { return Cauchy(c)(q) }),
}
