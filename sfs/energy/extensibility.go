package energy

import (
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/expr"
)

// Extensibility holds what package terms needs to append users' terms to an energy.
type Extensibility struct {
	// Kernel is the spec of the pipeline's objective. It is the zero value for an energy without terms.
	Kernel expr.Definition
	// BuildLogDepth returns fx log(depth / Inputs.Distance), in terms of Kernel's unknown and inputs.
	// It is nil if the unknown is the depth in metres.
	BuildLogDepth func(*expr.KernelSpec) expr.Expr
	// GetPairTrust returns, from 0 to 1, how far the change of shading to the next pixel on the right
	// and to the one below can be attributed to shape.
	GetPairTrust func(Pipeline) [2]*compute.DeviceImage
}
