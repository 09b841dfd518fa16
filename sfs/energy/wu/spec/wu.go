package spec

import (
	"math"

	. "github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// Wu et al. 2014, "Real-time shading-based refinement for consumer depth cameras", in the form that
// Opt's example minimises. The unknown is the depth in metres.
var energyKernel = Define("Wu", "is the energy of Wu et al. 2014.", func(p *KernelSpec) {
	z, c := Unknown, DeclareCamera(p)
	left, right, up, down := z.At(-1, 0), z.At(1, 0), z.At(0, -1), z.At(0, 1)
	rx, ry := c.Ray()

	depth := p.Input("Depth")
	p.Residuals("fit", p.Param("Fit"), Squared, Sub(z, depth))

	// The Laplacian of the 3D points, where no neighbour is Jump away.
	lz := Checkpoint(Add(Add(Sub(z, left), Sub(z, right)), Add(Sub(z, up), Sub(z, down))))
	lx := Add(Mul(rx, lz), Div(Sub(left, right), c.Fx))
	ly := Add(Mul(ry, lz), Div(Sub(up, down), c.Fy))
	low, high := Min(z, left, right, up, down), Max(left, right, up, down)
	continuous := Where(low, Less(Max(Sub(high, z), Sub(z, low)), p.Param("Jump")))
	p.Residuals("smooth", Mul(p.Param("Smooth"), continuous), Squared, lx, ly, lz)

	// Target is 0 where the pixel has no normal. There the normal is scaled to 0 and the target becomes
	// light[0], so that the residual is 0.
	target, light := p.Input("Target"), p.Params("Light", 9)
	nx, ny := Mul(c.Fx, up, Sub(z, left)), Mul(c.Fy, left, Sub(z, up))
	normal := []Expr{nx, ny, Neg(Add(Mul(left, up), Mul(nx, rx), Mul(ny, ry)))}
	scale := Where(target, Rsqrt(Add(Select(target, Zero, One), Dot(normal, normal))))
	residual := Checkpoint(Sub(Shade(light, Map(normal, func(e Expr) Expr { return Mul(e, scale) })), Select(target, target, light[0])))
	weight, edges := p.Param("Shading"), p.Inputs("Edges", 2)
	p.Residuals("shading", Mul(weight, edges[0]), Squared, Sub(residual, residual.At(1, 0)))
	p.Residuals("shading", Mul(weight, edges[1]), Squared, Sub(residual, residual.At(0, 1)))

	// Smoothness and shading are stiffest in the finest modes, so a blurred gradient needs a third of
	// the steps.
	p.Preconditioner = NewBlurPreconditioner(0.4, depth)
})

// EnergyKernel returns the energy, to which users' terms are appended at run time.
func EnergyKernel() Definition { return energyKernel }

// isInterior is 1 off the image's outermost pixels.
func isInterior() Expr { return Positive(Min(X, Y, Sub(Sub(Width, One), X), Sub(Sub(Height, One), Y))) }

var targetKernel = Define("WuTarget", "averages the brightness around each pixel's normal, and is 0 only where it has none.", func(p *KernelSpec) {
	z, c, limit := p.Input("Depth"), DeclareCamera(p), p.Param("Limit")
	known, brightness := p.Input("Known"), p.Input("Brightness")
	hasNormal := Min(isInterior(), c.Linked(z, z.At(-1, 0), limit), c.Linked(z, z.At(0, -1), limit), known, known.At(-1, 0), known.At(0, -1))
	target := Add(Scale(0.5, brightness), Scale(0.25, Add(brightness.At(-1, 0), brightness.At(0, -1))))
	p.Output("Target", Where(hasNormal, Max(target, Const(1e-20))))
})

var givenEdgesKernel = Define("WuGivenEdges", "turns an input set's masks into the weights of the shading differences.", func(p *KernelSpec) {
	counts := Where(p.Input("Depth"), isInterior())
	p.Output("Edges", Map(p.Inputs("Masks", 2), func(m Expr) Expr { return Where(counts, Square(m)) })...)
})

var edgesKernel = Define("WuEdges", "cuts the shading differences to the right and down at depth and albedo edges.", func(p *KernelSpec) {
	brightnessEdge, chromaEdge := p.Param("BrightnessEdge"), p.Param("ChromaEdge") // relative changes of the albedo
	target, albedo := p.Input("Target"), p.Inputs("Albedo", 3)
	total := Add(append(albedo[:3:3], p.Param("Epsilon"))...)
	isSimilar := func(dx, dy int) Expr {
		change := Less(Abs(Sub(total, total.At(dx, dy))), Mul(brightnessEdge, Min(total, total.At(dx, dy))))
		for _, c := range albedo {
			share := Div(c, total)
			change = Min(change, Less(Abs(Sub(share, share.At(dx, dy))), chromaEdge))
		}
		return change
	}
	// Target averages over three pixels, so an edge among any of them invalidates it.
	isUniform := Where(target, Min(isSimilar(-1, 0), isSimilar(0, -1)))
	p.Output("Edges", Min(isUniform, isUniform.At(1, 0)), Min(isUniform, isUniform.At(0, 1)))
})

var masksKernel = Define("WuMasks", "shows the edge weights as trust, and as cuts.", func(p *KernelSpec) {
	edges := p.Inputs("Edges", 2)
	p.Output("Trust", Scale(0.5, Add(edges...)))
	p.Output("Cuts", Sub(One, Min(edges[0], edges[1])))
})

var removeAlbedoKernel = Define("WuRemoveAlbedo", "divides a brightness by a known albedo's.", func(p *KernelSpec) {
	p.Output("Brightness", Div(p.Input("Brightness"), Max(Luminance(p.Inputs("Albedo", 3)), p.Param("MinAlbedo"))))
})

var lightSumsKernel = Define("WuLightSums", "sums the normal equations of the light that best explains Brightness.", func(p *KernelSpec) {
	n := p.Inputs("Normal", 3)
	// Normals at a grazing angle are the least reliable; where there is no depth they are 0.
	gram, moments := NormalEquations(Mul(p.Input("Known"), Square(n[2])), p.Input("Brightness"), Basis(n))
	p.Sum("Gram", gram...)
	p.Sum("Moments", moments...)
})

var filterKernel = Define("WuFilter", "smooths depth among neighbours that are within Limit footprints.", func(p *KernelSpec) {
	const radius, sigma = 4, 2.0
	z, c, limit := p.Input("Depth"), DeclareCamera(p), p.Param("Limit")
	along := func(z Expr, dx, dy int) Expr {
		perRange := Div(Div(Min(c.Fx, c.Fy), limit), Select(z, z, One))
		shift, total := Zero, One
		for k := 1; k <= radius; k++ {
			// Both neighbours share one weight, so that a slope stays in place beside an edge.
			before, after := Sub(z.At(-k*dx, -k*dy), z), Sub(z.At(k*dx, k*dy), z)
			distance := Mul(Max(Abs(before), Abs(after)), perRange)
			weight := Scale(math.Exp(-float64(k*k)/(2*sigma*sigma)), Max(Zero, Sub(One, Square(distance))))
			shift, total = Add(shift, Mul(weight, Add(before, after))), Add(total, Scale(2, weight))
		}
		return Where(z, Add(z, Div(shift, total)))
	}
	p.Output("Depth", along(along(z, 1, 0), 0, 1))
})
