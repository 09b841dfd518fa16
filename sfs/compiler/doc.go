// Package compiler turns kernel specs (package expr) into programs for the back ends.
//
// [Compile] differentiates an energy, schedules each program into passes, and lowers those to loads
// and arithmetic. The resulting [Unit] can be emitted as Go and CUDA source, as go generate does for
// the built-in kernels, or as IR (package ir), which back ends run without a toolchain.
package compiler
