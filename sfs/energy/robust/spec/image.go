package spec

import (
	. "github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

var removeAlbedoKernel = Define("RobustRemoveAlbedo", "divides an image by its known albedo, where that is bright enough.", func(p *KernelSpec) {
	minAlbedo := p.Param("MinAlbedo")
	image, albedo := p.Inputs("Image", 3), p.Inputs("Albedo", 3)
	known := Where(Min(p.Input("Depth"), Sub(Luminance(albedo), minAlbedo)), p.Input("Known"))
	grey := Mul(known, Div(Luminance(image), Max(Luminance(albedo), minAlbedo)))
	p.Output("Grey", grey)
	p.Output("Known", known)
	p.Sum("Count", known)
	p.Sum("Brightness", grey)
})

var maskClippedKernel = Define("RobustMaskClipped", "marks as unknown the pixels that have a channel above Limit.", func(p *KernelSpec) {
	p.Dense = true
	image := p.Inputs("Image", 3)
	p.Output("Known", IfLess(Max(image[0], image[1:]...), p.Param("Limit"), p.Input("Known"), Zero))
})

var imageKernel = Define("RobustImage", "gives the log image, and how far each of its differences may be shading.", func(p *KernelSpec) {
	l, known, exposure := DeclareLinks(p), p.Input("Known"), p.Param("Exposure")
	image := Map(p.Inputs("Image", 3), func(c Expr) Expr { return Div(c, exposure) })
	grey, logEpsilon := Luminance(image), p.Param("LogEpsilon")
	logGrey := Checkpoint(Log(Add(grey, logEpsilon)))
	total := Add(Scale(1.0/3, Add(image...)), logEpsilon)
	chroma := Map(image, func(c Expr) Expr { return Checkpoint(Div(Sub(c, grey), total)) })
	usable := Checkpoint(Where(l.IsInterior(), Mul(known, Div(grey, Add(grey, p.Param("DarkLevel"))))))

	// Shading changes brightness alone, so a change of colour is an albedo edge.
	chromaSigma, factors := p.Param("ChromaSigma"), p.Inputs("Factors", 2)
	chromaWeight := make([]Expr, 2)
	for axis := range Axes {
		change := Map(chroma, func(c Expr) Expr { return Sub(Shift(c, axis, 1), c) })
		chromaWeight[axis] = Div(Mul(factors[axis], Min(usable, Shift(usable, axis, 1))), Square(Add(One, Div(Dot(change, change), Square(chromaSigma)))))
	}
	p.Output("LogImage", Mul(known, logGrey))
	p.Output("ChromaWeight", chromaWeight...)
})

// computeHighPass is the finest part of the log image, with how far it can be relied on.
func computeHighPass(l Links, chromaWeight []Expr, image Expr) (highPass, usable Expr) {
	const sigma = 0.9
	usable = Checkpoint(Min(chromaWeight[0], chromaWeight[1], chromaWeight[0].At(-1, 0), chromaWeight[1].At(0, -1)))
	return Checkpoint(Where(usable, Sub(image, l.GaussianBlur(sigma, image)))), usable
}

var denoiseKernel = Define("RobustDenoise", "takes from the log image its finest part, where that is no more than Noise.", func(p *KernelSpec) {
	l, image, noise := DeclareLinks(p), p.Input("LogImage"), Square(p.Param("Noise"))
	highPass, _ := computeHighPass(l, p.Inputs("ChromaWeight", 2), image)
	p.Output("LogImage", Sub(image, Div(Mul(noise, highPass), Add(noise, l.GaussianBlur(1, Checkpoint(Square(highPass))), Const(1e-12)))))
})

var imageStatisticsKernel = Define("RobustImageStatistics", "sums the image's contrast at three scales, and the surface's normals.", func(p *KernelSpec) {
	const smooth = 3
	l, image, chromaWeight := DeclareLinks(p), p.Input("LogImage"), p.Inputs("ChromaWeight", 2)
	weight, contrast := Zero, Zero
	for axis, c := range chromaWeight {
		w := minOverSpan(c, axis)
		weight, contrast = Add(weight, w), Add(contrast, Mul(w, rootMagnitude(wideDifference(image, axis))))
	}
	p.Sum("Weight", weight)
	p.Sum("Contrast", contrast)
	highPass, usable := computeHighPass(l, chromaWeight, image)
	p.Sum("HighPass", Mul(usable, rootMagnitude(highPass)), usable)

	// The initial surface's blur has flattened its boundary, which is left out.
	inside, confidence := Checkpoint(l.IsInterior()), p.Input("Confidence")
	normal := l.ComputeNormal(DeclareCamera(p), p.Input("LogDepth"))
	normal = Map(normal, func(e Expr) Expr { return l.GaussianBlur(smooth, Checkpoint(Mul(inside, e))) })
	core := inside
	for axis := range Axes {
		core = Where(Min(l.IsLinked(axis, LinkRadius), l.IsLinked(axis, -LinkRadius)), core)
	}
	p.Sum("GradientSum", Mul(confidence, Sqrt(computeGradientNorm(l, chromaWeight, image))))
	count := Mul(core, confidence)
	scale := Mul(count, Rsqrt(Add(Dot(normal, normal), Const(1e-12))))
	p.Sum("Count", count)
	p.Sum("Normal", Map(normal, func(e Expr) Expr { return Mul(scale, e) })...)
})
