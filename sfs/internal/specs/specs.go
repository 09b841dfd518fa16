// Package specs lists the built-in kernels, for the generator and the conformance suite.
package specs

import (
	"slices"

	"github.com/chiaro/chiaro/sfs/energy/pixel"
	robust "github.com/chiaro/chiaro/sfs/energy/robust/spec"
	wu "github.com/chiaro/chiaro/sfs/energy/wu/spec"
	"github.com/chiaro/chiaro/sfs/expr"
	prior "github.com/chiaro/chiaro/sfs/prior/spec"
)

// ListDefinitions returns every kernel and energy from which code is generated.
func ListDefinitions() []expr.Definition {
	return slices.Concat(pixel.SharedKernels(), prior.Kernels(), robust.Kernels(), wu.Kernels())
}
