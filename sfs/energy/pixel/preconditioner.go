package pixel

import . "github.com/chiaro/chiaro/sfs/expr"

// NewBlurPreconditioner returns a separable blur with the taps (tap, 1, tap), confined to the pixels
// where depth is positive. It is positive definite while tap is below a half.
func NewBlurPreconditioner(tap float64, depth Expr) func(gradient Expr) Expr {
	return func(g Expr) Expr { return Where(depth, Convolve(g, Const(tap))) }
}

// Convolve applies a symmetric filter along both axes. Its centre has the weight 1, and the taps follow outward.
func Convolve(v Expr, taps ...Expr) Expr {
	for _, axis := range []int{1, 0} { // with the columns first, a GPU thread's adjacent pixels share their sums
		sum := v
		for k, tap := range taps {
			sum = Add(sum, Mul(tap, Add(Shift(v, axis, -k-1), Shift(v, axis, k+1))))
		}
		v = sum
	}
	return v
}
