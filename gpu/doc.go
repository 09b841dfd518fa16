// Package gpu is the CUDA back end, and the choice between it and the CPU. Without the build tag
// cuda it holds only that choice.
package gpu

//go:generate go run ./kernels/gen kernels
