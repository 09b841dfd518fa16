package conformance

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// depthField returns the depth at a pixel, and NaN in holes and outside the image.
type depthField func(x, y int) float64

// randomExpression is an expression of the terms language with an independent float64 evaluation,
// which is NaN where the expression is undefined.
type randomExpression struct {
	text     string
	evaluate func(z depthField, x, y int) float64
}

// The templates keep every operand within its function's domain and every value moderate.
var expressionTemplates = []struct {
	format string
	apply  func(a, b float64) float64
}{
	{"(%s + %s)", func(a, b float64) float64 { return a + b }},
	{"(%s - 0.5 * %s)", func(a, b float64) float64 { return a - 0.5*b }},
	{"(%s * tanh(%s))", func(a, b float64) float64 { return a * math.Tanh(b) }},
	{"(%s / (1 + %s^2))", func(a, b float64) float64 { return a / (1 + b*b) }},
	{"length(vec(%s, %s, 1))", func(a, b float64) float64 { return math.Sqrt(a*a + b*b + 1) }},
	{"(log(2 + abs(%s)) - exp(-%s^2))", func(a, b float64) float64 { return math.Log(2+math.Abs(a)) - math.Exp(-b*b) }},
	{"(sin(3 * %s) + cos(%s))", func(a, b float64) float64 { return math.Sin(3*a) + math.Cos(b) }},
	{"(atan(%s) * acos(0.9 * sin(%s)))", func(a, b float64) float64 { return math.Atan(a) * math.Acos(0.9*math.Sin(b)) }},
	{"max(min(%s, 0.7), %s - 0.3)", func(a, b float64) float64 { return max(min(a, 0.7), b-0.3) }},
	{"pow(1.5 + cos(%s), k + sin(%s))", func(a, b float64) float64 { return math.Pow(1.5+math.Cos(a), 0.75+math.Sin(b)) }},
	{"normalize(cross(vec(%s, 1, 0), vec(0, %s, 1))).y", func(a, b float64) float64 { return -a / math.Sqrt(1+a*a+a*a*b*b) }},
	// The branch that is not selected is NaN.
	{"select(%s > 0.1, sqrt(%[1]s), %s)", func(a, b float64) float64 {
		if a > 0.1 {
			return math.Sqrt(a) + 0*b
		}
		return b + 0*a
	}},
	{"fill(%s, %s)", func(a, b float64) float64 {
		if math.IsNaN(a) {
			return b
		}
		return a
	}},
}

const randomTermsHeader = "parameter k = 0.75\ndiscontinuity off\n"

func newRandomExpression(random *rand.Rand, depth int) randomExpression {
	if depth == 0 {
		switch random.IntN(6) {
		case 0:
			return randomExpression{"k", func(depthField, int, int) float64 { return 0.75 }}
		case 1:
			return randomExpression{"((x - y) / width)", func(_ depthField, x, y int) float64 { return float64(x-y) / randomTermsWidth }}
		case 2: // infinite in holes
			return randomExpression{"(6 / depth - 9.5)", func(z depthField, x, y int) float64 { return 6/z(x, y) - 9.5 }}
		}
		return randomExpression{"(20 * depth - 12.2)", func(z depthField, x, y int) float64 { return 20*z(x, y) - 12.2 }}
	}
	a := newRandomExpression(random, depth-1)
	if random.IntN(3) == 0 {
		dx, dy := random.IntN(3)-1, random.IntN(3)-1
		return randomExpression{fmt.Sprintf("(%s[%d, %d])", a.text, dx, dy), func(z depthField, x, y int) float64 {
			path := z(x, y) + z(x+dx, y) + z(x+dx, y+dy)
			if dx == 0 && dy == 0 {
				path = 0
			}
			return a.evaluate(z, x+dx, y+dy) + 0*path
		}}
	}
	b, template := newRandomExpression(random, random.IntN(depth)), expressionTemplates[random.IntN(len(expressionTemplates))]
	return randomExpression{fmt.Sprintf(template.format, a.text, b.text), func(z depthField, x, y int) float64 {
		return template.apply(a.evaluate(z, x, y), b.evaluate(z, x, y))
	}}
}

// randomLosses lists each loss with its value at the squared norm q.
var randomLosses = []struct {
	text  string
	apply func(q float64) float64
}{
	{"squared", func(q float64) float64 { return q }},
	{"huber(0.5)", func(q float64) float64 { return min(q, 0.25) + max(math.Sqrt(q)-0.5, 0) }},
	{"cauchy(2)", func(q float64) float64 { return 4 * math.Log(1+q/4) }},
	{"charbonnier(0.5)", func(q float64) float64 { return 0.5 * (math.Sqrt(1+4*q) - 1) }},
	{"q / (k + q)", func(q float64) float64 { return q / (0.75 + q) }},
}
