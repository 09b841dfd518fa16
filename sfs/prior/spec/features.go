package spec

import (
	"slices"

	. "github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// level is the input at one of the four scales of blur.
type level struct {
	slopes             []Expr
	logDepth, logImage Expr
}

func declareLevel(p *KernelSpec, name string) level {
	channels := p.Inputs(name, 4)
	return level{channels[:2], channels[2], channels[3]}
}

func declareLevels(p *KernelSpec) [4]level {
	return [4]level{declareLevel(p, "Level0"), declareLevel(p, "Level1"), declareLevel(p, "Level2"), declareLevel(p, "Level3")}
}

// computeNormal returns the x and y of the unit normal under an orthographic camera.
func (l level) computeNormal() []Expr {
	return multiply(Rsqrt(Add(One, Dot(l.slopes, l.slopes))), l.slopes)
}

var colourKernel = Define("PriorColour", "gives the log luminance and two chromaticities of Scale times the image.", func(p *KernelSpec) {
	const logEpsilon = 0.07
	image, scale := p.Inputs("Image", 3), p.Param("Scale")
	logs := Map([]Expr{Luminance(image), image[0], image[2]}, func(e Expr) Expr { return Log(Add(Mul(scale, e), Const(logEpsilon))) })
	isKnown := Min(p.Input("Depth"), p.Input("Known"), scale)
	p.Output("Colour", mask(isKnown, []Expr{logs[0], Scale(2, Sub(logs[1], logs[0])), Scale(2, Sub(logs[2], logs[0]))})...)
})

var maskFlyingKernel = Define("PriorMaskFlying", "removes from Depth the pixels that lie between two surfaces, over Limit from each.", func(p *KernelSpec) {
	depth, logDepth, limit := p.Input("Depth"), p.Input("LogDepth"), p.Param("Limit")
	gap := Zero
	for axis := range Axes {
		before, after := Sub(logDepth, Shift(logDepth, axis, -1)), Sub(Shift(logDepth, axis, 1), logDepth)
		gap = Max(gap, Where(Min(Shift(depth, axis, -1), Shift(depth, axis, 1)), Max(Min(before, after), Neg(Max(before, after)))))
	}
	p.Output("Depth", IfLess(gap, limit, depth, Zero))
})

var slopesKernel = Define("PriorSlopes", "gives forward differences, or backward ones where the next pixel is not linked.", func(p *KernelSpec) {
	l, logDepth := DeclareLinks(p), p.Input("LogDepth")
	var slopes []Expr
	for axis := range Axes {
		backward := Where(l.IsLinked(axis, -1), Sub(logDepth, Shift(logDepth, axis, -1)))
		slopes = append(slopes, Select(l[axis], Sub(Shift(logDepth, axis, 1), logDepth), backward))
	}
	p.Output("Slopes", slopes...)
})

var blurKernel = Define("PriorBlur", "blurs a level along its links, normalised on each axis.", func(p *KernelSpec) {
	l, channels, taps := DeclareLinks(p), p.Inputs("Level", 4), p.Params("Taps", LinkRadius)
	for axis := range Axes {
		sum := func(e Expr) Expr {
			total := e
			for k := 1; k <= LinkRadius; k++ {
				total = Add(total, Mul(Where(l.IsLinked(axis, k), taps[k-1]), Shift(e, axis, k)), Mul(Where(l.IsLinked(axis, -k), taps[k-1]), Shift(e, axis, -k)))
			}
			return total
		}
		channels = Map(multiply(Div(One, sum(One)), Map(channels, sum)), Checkpoint)
	}
	p.Output("Level", channels...)
})

var depthFeaturesKernel = Define("PriorDepthFeatures", "gives the surface network's features of the depth, and the slopes at the widest scale.", func(p *KernelSpec) {
	const rangeSigma = 0.5
	l, depth, levels := DeclareLinks(p), p.Input("Depth"), declareLevels(p)
	logDepth, wideSlopes := levels[0].logDepth, blurWide(depth, rangeSigma, levels[3].slopes...)
	var jumps []Expr
	for axis := range Axes {
		jumps = append(jumps, Where(Shift(depth, axis, 1), Sub(Shift(logDepth, axis, 1), logDepth)))
	}
	finest := subtract(levels[0].slopes, levels[1].slopes)
	roughness := blurWide(depth, 0, Sqrt(Sqrt(Dot(finest, finest))))[0]
	p.Output("Features", mask(depth, slices.Concat(
		[]Expr{One, p.Param("LogZoom")}, Map(l, Positive), compress(1.0/16, jumps...), levels[2].computeNormal(),
		compress(2, finest...), compress(4, subtract(levels[1].slopes, levels[2].slopes)...),
		compress(6, subtract(levels[2].slopes, levels[3].slopes)...), compress(6, subtract(levels[3].slopes, wideSlopes)...),
		[]Expr{Add(Log(Add(roughness, Const(0.05))), One)}, compress(1, Sub(levels[2].logDepth, logDepth)),
	))...)
	p.Output("WideSlopes", wideSlopes...)
})

// harmonics holds the eight non-constant spherical harmonics of a normal, and their derivatives by its x and y.
type harmonics struct{ values, byX, byY []Expr }

func computeHarmonics(normal []Expr) harmonics {
	x, y := normal[0], normal[1]
	z := Sqrt(Max(Sub(One, Dot(normal, normal)), Const(0.02)))
	zx, zy := Neg(Div(x, z)), Neg(Div(y, z))
	return harmonics{
		[]Expr{x, y, z, Mul(x, y), Mul(x, z), Mul(y, z), Sub(Square(x), Square(y)), Square(z)},
		[]Expr{One, Zero, zx, y, Add(z, Mul(x, zx)), Mul(y, zx), Scale(2, x), Scale(-2, x)},
		[]Expr{Zero, One, zy, x, Mul(x, zy), Add(z, Mul(y, zy)), Scale(-2, y), Scale(-2, y)},
	}
}

// lightRegression is the linear regression of band-passed log luminance on band-passed harmonics.
type lightRegression struct {
	harmonics
	band, light      []Expr
	target, residual Expr
}

func declareLightRegression(p *KernelSpec, fine, coarse level) (r lightRegression) {
	r.harmonics, r.light, r.target = computeHarmonics(fine.computeNormal()), p.Params("Light", 8), Sub(fine.logImage, coarse.logImage)
	r.band = subtract(r.values, computeHarmonics(coarse.computeNormal()).values)
	r.residual = Sub(r.target, Dot(r.band, r.light))
	return r
}

var lightKernel = Define("PriorLight", "sums the reweighted normal equations of one light for the frame.", func(p *KernelSpec) {
	r := declareLightRegression(p, declareLevel(p, "Level2"), declareLevel(p, "Level3"))
	attenuation := Mul(Add(One, Scale(10, Dot(r.band, r.band))), Add(One, Square(Scale(25, r.residual))))
	weight := Where(p.Input("Depth"), Div(One, attenuation))
	gram, moments := NormalEquations(weight, r.target, r.band)
	p.Sum("Gram", gram...)
	p.Sum("Moments", moments...)
	p.Sum("Weight", weight)
	p.Sum("Variance", Mul(weight, Square(r.target)))
})

// fitLocalLight regresses the target on the two components of band around each pixel. It returns their gains and R^2.
func fitLocalLight(depth, target Expr, band []Expr) (gain []Expr, explained Expr) {
	weight, a, b := Div(One, Add(One, Square(Scale(10, target)), Scale(25, Dot(band, band)))), band[0], band[1]
	m := blurWide(depth, 0, multiply(weight, []Expr{Square(a), Mul(a, b), Square(b), Mul(a, target), Mul(b, target), Square(target)})...)
	aa, ab, bb, at, bt, tt := Add(m[0], Const(2e-5)), m[1], Add(m[2], Const(2e-5)), m[3], m[4], m[5]
	inverse := Div(One, Max(Sub(Mul(aa, bb), Square(ab)), Const(1e-10)))
	gain = multiply(inverse, []Expr{Sub(Mul(bb, at), Mul(ab, bt)), Sub(Mul(aa, bt), Mul(ab, at))})
	return gain, Div(Dot(gain, []Expr{at, bt}), Add(tt, Const(1e-5)))
}

var imageFeaturesKernel = Define("PriorImageFeatures", "gives the surface network's features of the shading, and that of the sensor's roughness.", func(p *KernelSpec) {
	depth, levels := p.Input("Depth"), declareLevels(p)
	r := declareLightRegression(p, levels[2], levels[3])
	gain := []Expr{Dot(r.byX, r.light), Dot(r.byY, r.light)}
	localGain, localExplained := fitLocalLight(depth, r.target, r.band[:2])
	// explain is the change of the normal that would cause the image's detail above a level.
	explain := func(gain []Expr, level int) []Expr {
		return multiply(Div(Sub(levels[0].logImage, levels[level].logImage), Add(Dot(gain, gain), Const(0.1))), gain)
	}
	l, chroma, chromaChange := DeclareLinks(p), p.Inputs("Chroma", 2), Zero
	var gradient []Expr
	for axis := range Axes {
		differentiate := func(e Expr) Expr { return Where(l[axis], Sub(Shift(e, axis, 1), e)) }
		change := Map(chroma, differentiate)
		gradient, chromaChange = append(gradient, differentiate(levels[0].logImage)), Add(chromaChange, Dot(change, change))
	}
	p.Output("Features", mask(depth, slices.Concat(
		compress(10, Sub(levels[0].logImage, levels[1].logImage), Sub(levels[1].logImage, levels[3].logImage)),
		compress(1, localGain...), []Expr{Scale(2, localExplained)}, compress(5, explain(localGain, 2)...),
		compress(1, gain...), []Expr{Scale(2, p.Param("Explained"))}, compress(20, r.residual),
		compress(6, explain(gain, 1)...), compress(6, explain(gain, 2)...),
		compress(20, gradient...), compress(10, Sqrt(chromaChange)), []Expr{p.Param("Roughness")},
	))...)
})

var decodeKernel = Define("PriorDecode", "turns the surface network's output into slopes, a log depth and their expected errors.", func(p *KernelSpec) {
	depth, levels, output := p.Input("Depth"), declareLevels(p), p.Inputs("Output", 16)
	exponential := func(e Expr) Expr { return Where(depth, Exp(Clamp(e, -30, 30))) }
	largest := Max(output[0], output[1:5]...)
	shares := Map(output[:5], func(e Expr) Expr { return exponential(Sub(e, largest)) })
	shares = multiply(Div(One, Max(Add(shares...), One)), shares)

	// The correction vanishes where the input alone is chosen, so exact input stays exact.
	scale := Scale(0.3, Mul(Add(shares[1:]...), Sqrt(Add(One, Dot(levels[2].slopes, levels[2].slopes)))))
	mixed := []Expr{Mul(scale, output[5]), Mul(scale, output[6]), Scale(4, Mul(scale, output[7]))}
	for i, l := range append(levels[:], level{slopes: p.Inputs("WideSlopes", 2), logDepth: levels[3].logDepth}) {
		for c, value := range []Expr{l.slopes[0], l.slopes[1], Sub(l.logDepth, levels[0].logDepth)} {
			mixed[c] = Add(mixed[c], Mul(shares[i], value))
		}
	}
	p.Output("Slopes", mixed[:2]...)
	p.Output("LogDepth", Add(levels[0].logDepth, mixed[2]))
	p.Output("NormalError", exponential(Sub(output[8], Const(2))))
	p.Output("DepthError", exponential(output[9]))
	p.Output("Noise", exponential(output[10]))
	p.Output("AlbedoChange", Map(output[12:14], func(e Expr) Expr { return exponential(Scale(2, Sub(e, Const(2)))) })...)
	p.Output("SlopeError", Map(output[14:], func(e Expr) Expr { return exponential(Sub(e, Const(2))) })...)
	p.Sum("Blur", Where(depth, Add(output[11], Const(2))))
	p.Sum("LogNoise", Where(depth, output[10]))
	p.Sum("Count", Positive(depth))
})
