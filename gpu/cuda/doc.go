// Package cuda is a thin layer over the CUDA driver: gorgonia.org/cu, plus the few calls that it
// lacks. Every function may be called from any goroutine, and its errors say what to do about them.
//
// It needs the build tag cuda, and the folders include and lib ahead of the toolkit's; the Makefile
// has the flags.
package cuda
