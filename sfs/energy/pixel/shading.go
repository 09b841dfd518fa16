package pixel

import (
	. "github.com/chiaro/chiaro/sfs/expr"
)

var normalsKernel = Define("Normals", "gives unit normals that ignore neighbours beyond Limit footprints.", func(p *KernelSpec) {
	z := p.Input("Depth")
	p.Output("Normal", Map(DeclareCamera(p).Normal(z, p.Param("Limit")), func(e Expr) Expr { return Where(z, e) })...)
})

// NormalEquations is a pixel's share of the normal equations that fit the functions to a value: the
// upper triangle of the matrix, by rows, and the right-hand side.
func NormalEquations(weight, value Expr, functions []Expr) (gram, moments []Expr) {
	for i, f := range functions {
		weighted := Mul(weight, f)
		for _, other := range functions[i:] {
			gram = append(gram, Mul(weighted, other))
		}
		moments = append(moments, Mul(weighted, value))
	}
	return gram, moments
}

var shadeKernel = Define("Shade", "gives the shading of normals under a light.", func(p *KernelSpec) {
	p.Output("Shading", Shade(p.Params("Light", 9), p.Inputs("Normal", 3)))
})

var albedoKernel = Define("Albedo", "divides an image by its shading, which counts as at least Floor.", func(p *KernelSpec) {
	shading := Max(p.Input("Shading"), p.Param("Floor"))
	p.Output("Albedo", Map(p.Inputs("Image", 3), func(c Expr) Expr { return Div(c, shading) })...)
})

var brightnessKernel = Define("Brightness", "gives a colour's luminance.", func(p *KernelSpec) {
	p.Output("Brightness", Luminance(p.Inputs("Image", 3)))
})
