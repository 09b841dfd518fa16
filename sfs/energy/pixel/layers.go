package pixel

import (
	"math"

	. "github.com/chiaro/chiaro/sfs/expr"
)

var blankKernel = Define("Blank", "is Value where Depth is positive, and Fill elsewhere.", func(p *KernelSpec) {
	p.Dense = true
	p.Output("Value", Select(p.Input("Depth"), p.Input("Value"), p.Param("Fill")))
})

var differenceKernel = Define("Difference", "is Scale times A - B, and Fill where either is not positive.", func(p *KernelSpec) {
	p.Dense = true
	a, b := p.Input("A"), p.Input("B")
	p.Output("Value", Select(Min(a, b), Mul(p.Param("Scale"), Sub(a, b)), p.Param("Fill")))
})

var rootKernel = Define("Root", "is the square root of a cost.", func(p *KernelSpec) {
	p.Output("Value", Sqrt(Max(p.Input("Cost"), Zero)))
})

var scoredKernel = Define("Scored", "marks the pixels that are more than two from a hole or step in the true depth.", func(p *KernelSpec) {
	const stepInWindow = 20 // footprints
	truth, c := p.Input("Truth"), DeclareCamera(p)
	low, high := truth, truth
	for dy := -2; dy <= 2; dy++ {
		for dx := -2; dx <= 2; dx++ {
			low, high = Min(low, truth.At(dx, dy)), Max(high, truth.At(dx, dy))
		}
	}
	p.Output("Scored", Where(low, Less(Mul(c.Fx, Sub(high, low)), Scale(stepInWindow, truth))))
})

var scoreKernel = Define("Score", "measures a depth against the true one.", func(p *KernelSpec) {
	z, truth, c := p.Input("Depth"), p.Input("Truth"), DeclareCamera(p)
	counts := Where(z, p.Input("Scored"))
	anyStep := Const(maxMagnitude)
	angle := degreesBetween(c.Normal(z, anyStep), c.Normal(truth, anyStep))
	p.Output("Angle", angle)
	p.Sum("Count", counts)
	p.Sum("Angles", Where(counts, angle))
	p.Sum("Squares", Where(counts, Square(Div(Mul(c.Fx, Sub(z, truth)), Select(truth, truth, One)))))
})

// degreesBetween is the angle between unit vectors, to 0.004 degrees: the arc cosine of Abramowitz
// and Stegun's formula 4.4.45, with 1 - cosine taken from the chord so that small angles are exact.
func degreesBetween(a, b []Expr) Expr {
	chord := []Expr{Sub(a[0], b[0]), Sub(a[1], b[1]), Sub(a[2], b[2])}
	versine := Scale(0.5, Dot(chord, chord))
	acute := Max(Zero, Min(versine, Sub(Const(2), versine)))
	angle := Mul(Sqrt(acute), Polynomial(Sub(One, acute), 1.5707288, -0.2121144, 0.0742610, -0.0187293))
	return Scale(180/math.Pi, IfLess(versine, One, angle, Sub(Const(math.Pi), angle)))
}
