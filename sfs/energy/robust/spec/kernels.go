// Package spec holds the per-pixel mathematics of the robust energy.
package spec

import "github.com/chiaro/chiaro/sfs/expr"

// Kernels lists the kernels from which code is generated.
func Kernels() []expr.Definition {
	return []expr.Definition{
		energyKernel,
		removeAlbedoKernel, maskClippedKernel, imageKernel, denoiseKernel, imageStatisticsKernel,
		lightKernel, albedoKernel,
		correlationKernel,
		noiseKernel, startKernel, mixKernel, fitKernel, temporalKernel,
		inputKernel, logDepthKernel, depthKernel,
		trustKernel, unknownScaleKernel, diffusionTensorKernel, priorWeightsKernel, masksKernel,
	}
}
