// Package spec holds the per-pixel mathematics of the prior. The features and the decoding must equal
// those of the trainer, whose constants are therefore not parameters.
package spec

import (
	. "github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// Kernels lists the kernels from which code is generated.
func Kernels() []Definition {
	return []Definition{
		colourKernel, maskFlyingKernel, slopesKernel, blurKernel, depthFeaturesKernel, lightKernel, imageFeaturesKernel, decodeKernel,
		outlineFeaturesKernel, selectKernel, medianKernel, snapKernel,
		useNormalsKernel, useConfidenceKernel, systemKernel, relaxKernel, sumKernel, normalsKernel,
	}
}

// compress is linear near 0, and a signed square root far from it.
func compress(scale float64, values ...Expr) []Expr {
	return Map(values, func(e Expr) Expr { return Mul(Scale(scale, e), Rsqrt(Add(One, Abs(Scale(scale, e))))) })
}

func subtract(a, b []Expr) []Expr {
	differences := make([]Expr, len(a))
	for i := range a {
		differences[i] = Sub(a[i], b[i])
	}
	return differences
}

func multiply(factor Expr, values []Expr) []Expr {
	return Map(values, func(e Expr) Expr { return Mul(factor, e) })
}

// mask is each value where depth is positive, and 0 elsewhere.
func mask(depth Expr, values []Expr) []Expr {
	return Map(values, func(e Expr) Expr { return Where(depth, e) })
}

// shiftStrided is e at k strides along an axis.
func shiftStrided(e Expr, axis, k int) Expr { return e.AtStrided(k*Axes[axis][0], k*Axes[axis][1]) }

// blurWide is a normalised, separable Gaussian blur with taps a stride apart, over the pixels that have
// depth. With a positive rangeSigma it is bilateral in the values.
func blurWide(depth Expr, rangeSigma float64, values ...Expr) []Expr {
	const sigma = 3 // in strides
	for axis := range Axes {
		values = Map(values, Checkpoint)
		totals, weight := append([]Expr(nil), values...), One
		for k := -LinkRadius; k <= LinkRadius; k++ {
			if k == 0 {
				continue
			}
			others := Map(values, func(e Expr) Expr { return shiftStrided(e, axis, k) })
			tap := Where(shiftStrided(depth, axis, k), Const(Gaussian(k, sigma)))
			if change := subtract(others, values); rangeSigma > 0 {
				tap = Div(tap, Square(Add(One, Scale(1/(rangeSigma*rangeSigma), Dot(change, change)))))
			}
			for i, other := range others {
				totals[i] = Add(totals[i], Mul(tap, other))
			}
			weight = Add(weight, tap)
		}
		values = multiply(Div(One, weight), totals)
	}
	return values
}
