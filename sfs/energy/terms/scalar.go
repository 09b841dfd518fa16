package terms

import (
	"math"

	"github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// The scalar functions that the IR lacks are built from those that it has, so their derivatives follow.

// computeLog is -Inf where x is not positive, so that the term is reported as not finite.
func computeLog(x Expr) Expr { return IfLess(pixel.Zero, x, Log(x), Const(math.Inf(-1))) }

// computePower multiplies for a constant integer exponent. Otherwise it is 0 unless the base is positive.
func computePower(base, exponent Expr) Expr {
	n := exponent.Value
	switch {
	case exponent.Op != ConstOp || n != math.Trunc(n) || math.Abs(n) > 1024:
		return Where(base, Power(Max(base, Const(1e-30)), exponent))
	case n < 0:
		return Div(pixel.One, computePower(base, Const(-n)))
	}
	power := pixel.One
	for k := int(n); k > 0; k, base = k/2, Square(base) {
		if k%2 == 1 {
			power = Mul(power, base)
		}
	}
	return power
}

func computeFloor(x Expr) Expr { return Sub(Round(x), Less(x, Round(x))) }

// sumTaylorSeries returns the series of the cosine for firstPower 0 and of the sine for 1, after
// reducing x to [-π, π]. Its truncation error is below 1e-8.
func sumTaylorSeries(x Expr, firstPower int) Expr {
	x = Sub(x, Scale(2*math.Pi, Round(Scale(1/(2*math.Pi), x))))
	coefficients := []float64{1}
	for k := firstPower + 2; k < 20; k += 2 {
		coefficients = append(coefficients, -coefficients[len(coefficients)-1]/float64(k*(k-1)))
	}
	return Mul(computePower(x, Const(float64(firstPower))), Polynomial(Square(x), coefficients...))
}

// computeAtan halves the angle three times, which brings its tangent below 0.2.
func computeAtan(x Expr) Expr {
	for range 3 {
		x = Div(x, Add(pixel.One, Sqrt(Add(pixel.One, Square(x)))))
	}
	return Mul(Const(8), x, Polynomial(Square(x), 1, -1./3, 1./5, -1./7, 1./9, -1./11))
}

// computeAsin clamps x to [-1, 1], which the dot product of two unit vectors can exceed by rounding.
func computeAsin(x Expr) Expr {
	x = Clamp(x, -1, 1)
	return Scale(2, computeAtan(Div(x, Add(pixel.One, Sqrt(Max(Sub(pixel.One, Square(x)), Const(1e-30)))))))
}

func computeTanh(x Expr) Expr {
	return Sub(pixel.One, Div(Const(2), Add(pixel.One, Exp(Scale(2, Clamp(x, -20, 20))))))
}

// computeHuber is q up to c², and grows with the norm beyond.
func computeHuber(q, c Expr) Expr {
	return IfLess(q, Square(c), q, Sub(Mul(Const(2), c, Sqrt(Max(Square(c), q))), Square(c)))
}

// computeCharbonnier is 2c² (sqrt(1 + q/c²) - 1), in a form without cancellation.
func computeCharbonnier(q, c Expr) Expr {
	return Div(Scale(2, q), Add(pixel.One, Sqrt(Add(pixel.One, Div(q, Square(c))))))
}
