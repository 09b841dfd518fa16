package expr

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func newRowEnv(values ...float64) Env {
	return Env{Width: len(values), Height: 1, Images: map[string][]float64{Unknown.Name: values}, Params: map[string]float64{Stride.Name: 2, "k": 1.5}}
}

func TestOffsets(t *testing.T) {
	actual := newRowEnv(1, 2, 3, 4).Eval(Unknown.At(1, 0), Unknown.AtStrided(-1, 0), Mul(X, Unknown).At(-1, 0), Unknown.At(0, 1))
	expected := [][]float64{{2, 3, 4, 0}, {0, 0, 1, 2}, {0, 0, 2, 6}, {0, 0, 0, 0}}
	if !slices.EqualFunc(actual, expected, slices.Equal) {
		t.Errorf("actual %v, expected %v", actual, expected)
	}
}

// randomExpr returns an expression with the function that it should equal, whatever the constructors
// simplify.
func randomExpr(r *rand.Rand, graph *Graph, depth int) (Expr, func(u float64) float64) {
	if depth == 0 {
		c := float64(r.IntN(4) - 1)
		switch r.IntN(4) {
		case 0:
			return Const(c), func(float64) float64 { return c }
		case 1:
			return graph.Param("k"), func(float64) float64 { return 1.5 }
		}
		return Unknown, func(u float64) float64 { return u }
	}
	a, f := randomExpr(r, graph, depth-1)
	b, g := randomExpr(r, graph, r.IntN(depth))
	positive, h := Add(Const(1), Square(b)), func(u float64) float64 { return 1 + g(u)*g(u) }
	switch r.IntN(10) {
	case 0:
		return Add(a, b), func(u float64) float64 { return f(u) + g(u) }
	case 1:
		return Sub(a, b), func(u float64) float64 { return f(u) - g(u) }
	case 2:
		return Mul(a, b), func(u float64) float64 { return f(u) * g(u) }
	case 3:
		return Neg(Checkpoint(a)), func(u float64) float64 { return -f(u) }
	case 4:
		return Div(a, positive), func(u float64) float64 { return f(u) / h(u) }
	case 5:
		return Mul(a, Rsqrt(positive)), func(u float64) float64 { return f(u) / math.Sqrt(h(u)) }
	case 6:
		return Sub(Sqrt(positive), a), func(u float64) float64 { return math.Sqrt(h(u)) - f(u) }
	case 7:
		return Add(Log(positive), a), func(u float64) float64 { return math.Log(h(u)) + f(u) }
	case 8:
		return Mul(Exp(Neg(positive)), a), func(u float64) float64 { return math.Exp(-h(u)) * f(u) }
	}
	return Max(Min(a, Const(0.7)), b), func(u float64) float64 { return max(min(f(u), 0.7), g(u)) }
}

func TestRandomExpressionsAndTheirGradients(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 2000 {
		spec := KernelSpec{Graph: NewGraph()}
		e, f := randomExpr(random, spec.Graph, 1+i%5)
		spec.Residuals("fit", Const(1), Squared, e)
		const h = 1e-6
		u := random.NormFloat64()
		actual := newRowEnv(u).Eval(e, Derive(&spec).Gradient())
		slope := (f(u+h)*f(u+h) - f(u-h)*f(u-h)) / (2 * h)
		if math.Abs(actual[0][0]-f(u)) > 1e-9*(1+math.Abs(f(u))) || math.Abs(actual[1][0]-slope) > 1e-5*(1+math.Abs(slope)) {
			t.Fatalf("expression %d at %g: value and gradient %v, expected %g and %g", i, u, actual, f(u), slope)
		}
	}
}

func TestGraphsShareNoNodes(t *testing.T) {
	shared := Sub(Width, X)
	first, second := NewGraph(), NewGraph()
	a, b := Mul(shared, first.Image("z")), Mul(shared, second.Image("z"))
	if a == b || !Equal(a, b) || a != Mul(Sub(Width, X), first.Image("z")) {
		t.Error("equal expressions must be one node within a graph, and two nodes in two graphs")
	}
	if shared.graph != nil || first.NodeCount() != 5 || second.NodeCount() != 5 {
		t.Errorf("the graphs have %d and %d nodes, expected 5 each", first.NodeCount(), second.NodeCount())
	}
}

func TestMaskedBlockHasFiniteDerivatives(t *testing.T) {
	spec := KernelSpec{Graph: NewGraph()}
	spec.AddBlock(ResidualBlock{Term: "inverse", Weight: one, Loss: Squared, Residuals: []Expr{Div(one, Unknown)}, Mask: Unknown})
	d := Derive(&spec)
	actual := newRowEnv(0, 2).Eval(spec.TermCost("inverse"), d.Gradient(), d.Product(one))
	if expected := [][]float64{{0, 0.25}, {0, -0.25}, {0, 0.125}}; !slices.EqualFunc(actual, expected, slices.Equal) {
		t.Errorf("cost, gradient and product are %v, expected %v", actual, expected)
	}
}
