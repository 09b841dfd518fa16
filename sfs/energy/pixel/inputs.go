package pixel

import (
	"math"
	"slices"

	"github.com/chiaro/chiaro/sfs/compute"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// maxMagnitude bounds depths and colours, so that their squares and sums stay finite.
const maxMagnitude = 1e9

var cleanDepthKernel = Define("CleanDepth", "keeps the depths between Near and Far, and marks all others with 0.", func(p *KernelSpec) {
	z := p.Input("Depth")
	z = keepBetween(z, Max(p.Param("Near"), Const(1/maxMagnitude)), Min(p.Param("Far"), Const(maxMagnitude)))
	p.Output("Depth", z)
	p.Sum("Count", Positive(z))
	p.Sum("LogSum", Where(z, Log(Select(z, z, One))))
})

var cleanImageKernel = Define("CleanImage", "replaces colours that are not finite, and says where it did not have to.", func(p *KernelSpec) {
	p.Dense = true
	image := p.Inputs("Image", 3)
	known := Less(Abs(Add(image...)), Const(maxMagnitude))
	p.Output("Image", Map(image, func(c Expr) Expr { return Where(known, Max(c, Zero)) })...)
	p.Output("Known", known)
})

var exposureKernel = Define("Exposure", "sums the brightness of the known pixels that have depth.", func(p *KernelSpec) {
	counts := Where(p.Input("Depth"), p.Input("Known"))
	p.Sum("Count", counts)
	p.Sum("Brightness", Mul(counts, Luminance(p.Inputs("Image", 3))))
})

var keepFiniteKernel = Define("KeepFinite", "marks with 0 every depth that is not positive and finite.", func(p *KernelSpec) {
	p.Dense = true
	p.Output("Depth", keepBetween(p.Input("Depth"), Zero, Const(maxMagnitude)))
})

var cleanValueKernel = Define("CleanValue", "replaces NaN and infinities by 0.", func(p *KernelSpec) {
	p.Dense = true
	p.Output("Value", keepBetween(p.Input("Value"), Const(-math.MaxFloat32), Const(math.MaxFloat32)))
})

var replicateKernel = Define("Replicate", "fills a minimiser's work buffers with one image.", func(p *KernelSpec) {
	p.Output("Copies", slices.Repeat([]Expr{p.Input("Value")}, compute.WorkBufferCount)...)
})

// keepBetween is z where low < z < high, and 0 elsewhere.
func keepBetween(z, low, high Expr) Expr { return IfLess(low, z, IfLess(z, high, z, Zero), Zero) }
