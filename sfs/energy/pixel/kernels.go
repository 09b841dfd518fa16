// Package pixel holds the per-pixel mathematics that all energies share: expressions for the camera,
// normals and shading, and the kernels that prepare inputs and compute layers.
package pixel

import "github.com/chiaro/chiaro/sfs/expr"

// SharedKernels lists the kernels from which code is generated.
func SharedKernels() []expr.Definition {
	return []expr.Definition{
		cleanDepthKernel, cleanImageKernel, cleanValueKernel, exposureKernel, keepFiniteKernel, replicateKernel,
		blankKernel, differenceKernel, rootKernel, scoredKernel, scoreKernel,
		normalsKernel, shadeKernel, albedoKernel, brightnessKernel, linksKernel,
	}
}
