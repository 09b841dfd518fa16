// Package spec holds the per-pixel mathematics of the Wu energy.
package spec

import "github.com/chiaro/chiaro/sfs/expr"

// Kernels lists the kernels from which code is generated.
func Kernels() []expr.Definition {
	return []expr.Definition{
		energyKernel, targetKernel, givenEdgesKernel, edgesKernel, masksKernel, removeAlbedoKernel, lightSumsKernel, filterKernel,
	}
}
