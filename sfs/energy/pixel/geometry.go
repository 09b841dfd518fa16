package pixel

import (
	. "github.com/chiaro/chiaro/sfs/expr"
)

// The most frequent constants.
var (
	Zero = Const(0)
	One  = Const(1)
)

// Axes holds the unit offsets to the right and down.
var Axes = [2][2]int{{1, 0}, {0, 1}}

// Shift is e at k pixels along an axis.
func Shift(e Expr, axis, k int) Expr { return e.At(k*Axes[axis][0], k*Axes[axis][1]) }

// Camera is a pinhole camera.
type Camera struct{ Fx, Fy, Cx, Cy Expr }

// DeclareCamera declares the parameter Camera: fx, fy, cx, cy.
func DeclareCamera(p *KernelSpec) Camera {
	c := p.Params("Camera", 4)
	return Camera{c[0], c[1], c[2], c[3]}
}

// Ray is the pixel's ray at depth 1, without its last coordinate.
func (c Camera) Ray() (x, y Expr) { return Div(Sub(X, c.Cx), c.Fx), Div(Sub(Y, c.Cy), c.Fy) }

// Linked is 1 where two depths are less than limit footprints apart, as in sfs.Camera.Linked.
func (c Camera) Linked(a, b, limit Expr) Expr {
	return Less(Mul(Min(c.Fx, c.Fy), Abs(Sub(a, b))), Mul(limit, Min(a, b)))
}

// Normal is the unit normal of depth z by central differences, or by one-sided ones beside a hole
// or a discontinuity of limit footprints.
func (c Camera) Normal(z, limit Expr) []Expr {
	// A tangent is rise times the ray, plus run along its own axis; both are relative to z.
	tangent := func(before, after, focal Expr) (rise, run Expr) {
		hasBefore, hasAfter := c.Linked(z, before, limit), c.Linked(z, after, limit)
		rise = Sub(Select(hasAfter, after, z), Select(hasBefore, before, z))
		span := Add(Where(hasAfter, after), Where(hasBefore, before))
		return Mul(focal, rise), Select(span, span, One)
	}
	gx, gy := Div(tangent(z.At(-1, 0), z.At(1, 0), c.Fx)), Div(tangent(z.At(0, -1), z.At(0, 1), c.Fy))
	rx, ry := c.Ray()
	return Normalise(gx, gy, Neg(Add(One, Mul(gx, rx), Mul(gy, ry))))
}

// NormalFromSlopes is the unit normal of a surface whose log depth, Fx log(z), has the given derivatives.
func (c Camera) NormalFromSlopes(gx, gy Expr) []Expr {
	gy = Mul(Div(c.Fy, c.Fx), gy)
	rx, ry := c.Ray()
	return Normalise(gx, gy, Neg(Add(One, Mul(gx, rx), Mul(gy, ry))))
}

// Normalise scales a vector to length 1.
func Normalise(v ...Expr) []Expr {
	scale := Rsqrt(Dot(v, v))
	return Map(v, func(e Expr) Expr { return Mul(e, scale) })
}

// Basis is the spherical harmonics of a unit normal, in the order of sfs.LightBasis.
func Basis(n []Expr) []Expr {
	x, y, z := n[0], n[1], n[2]
	xx, yy := Square(x), Square(y)
	return []Expr{One, y, z, x, Mul(x, y), Mul(y, z), Sub(Scale(2, Square(z)), Add(xx, yy)), Mul(z, x), Sub(xx, yy)}
}

// Shade is the dot product of a light with the Basis of a normal, by Horner's rule. With its derivative, that
// takes under half the operations.
func Shade(light, n []Expr) Expr {
	x, y, z := n[0], n[1], n[2]
	return Add(light[0],
		Mul(z, Add(light[2], Mul(Scale(2, light[6]), z))),
		Mul(y, Add(light[1], Mul(Neg(Add(light[6], light[8])), y), Mul(light[5], z))),
		Mul(x, Add(light[3], Mul(Sub(light[8], light[6]), x), Mul(light[4], y), Mul(light[7], z))))
}

// Luminance is the brightness of a linear colour with sRGB's primaries.
func Luminance(rgb []Expr) Expr { return Dot([]Expr{Const(0.2126), Const(0.7152), Const(0.0722)}, rgb) }

// Map applies f to every entry of a list.
func Map(list []Expr, f func(Expr) Expr) []Expr {
	out := make([]Expr, len(list))
	for i, e := range list {
		out[i] = f(e)
	}
	return out
}
