package pixel

import (
	"math"
	"math/rand/v2"
	"testing"

	. "github.com/chiaro/chiaro/sfs/expr"
)

func TestShadeIsTheDotProductWithTheBasis(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	newValues := func(count int) []Expr {
		return Map(make([]Expr, count), func(Expr) Expr { return Const(random.NormFloat64()) })
	}
	for range 20 {
		light, normal := newValues(9), newValues(3)
		if values := new(Env).EvalUniform(Shade(light, normal), Dot(light, Basis(normal))); math.Abs(values[0]-values[1]) > 1e-12 {
			t.Errorf("Shade gives %g, expected %g", values[0], values[1])
		}
	}
}
