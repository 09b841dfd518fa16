package spec

import (
	. "github.com/chiaro/chiaro/sfs/expr"
)

var correlationKernel = Define("RobustCorrelation", "correlates the shading's differences with the image's.", func(p *KernelSpec) {
	v, image, limit, model := declareShadedSurface(p), p.Input("LogImage"), p.Param("Scale"), declareShadingModel(p)
	value, _ := computeShading(model, v.normal)
	shading := Checkpoint(Log(value))
	var predicted, observed []Expr
	for axis, c := range v.chromaWeight {
		change, w := wideDifference(v.GaussianBlur(resolvedSigma, image), axis), Sqrt(minOverSpan(c, axis))
		predicted = append(predicted, Checkpoint(Mul(v.confidence, w, wideDifference(shading, axis))))
		observed = append(observed, Checkpoint(Mul(w, softSign(change, limit))))
	}
	p.Sum("Wide", Dot(predicted, observed), Dot(predicted, predicted), Dot(observed, observed))
})

// softSign is e / limit for a small e, and tends to its sign.
func softSign(e, limit Expr) Expr { return Mul(e, Rsqrt(Add(Square(e), Square(limit)))) }
