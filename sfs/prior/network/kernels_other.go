//go:build !amd64

package network

// listKernelSets returns the kernels that this processor can run, the fastest first.
func listKernelSets() []kernelSet { return []kernelSet{makeScalarKernels()} }
