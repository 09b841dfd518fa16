package spec

import (
	. "github.com/chiaro/chiaro/sfs/energy/pixel"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// The robust energy works on the log depth fx log(z / distance). Its differences are slopes and its
// unit is the pixel's footprint, whatever the depth's unit and distance.

// span is the distance of the shading term's wide differences.
const span = 4

// computeLogDepth is the log depth of a depth, and 0 in its holes.
func computeLogDepth(z Expr, c Camera, distance Expr) Expr {
	return Checkpoint(Where(z, Mul(c.Fx, Log(Div(Select(z, z, distance), distance)))))
}

var logDepthKernel = Define("RobustLogDepth", "gives the log depth that an unknown stands for.", func(p *KernelSpec) {
	p.Output("LogDepth", Add(p.Input("Start"), precondition(p, p.Input("Delta"))))
})

var depthKernel = Define("RobustDepth", "turns a log depth into metres, wherever Input has depth.", func(p *KernelSpec) {
	const maxExponent = 40 // in the logarithm, which keeps any log depth finite
	exponent := Clamp(Div(p.Input("LogDepth"), p.Param("Fx")), -maxExponent, maxExponent)
	p.Output("Depth", Where(p.Input("Input"), Mul(p.Param("Distance"), Exp(exponent))))
})

var inputKernel = Define("RobustInput", "gives a depth's log depth.", func(p *KernelSpec) {
	p.Output("LogDepth", computeLogDepth(p.Input("Depth"), DeclareCamera(p), p.Param("Distance")))
})
