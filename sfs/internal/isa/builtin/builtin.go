// Package builtin holds the generated CPU code of the built-in programs.
package builtin

import "github.com/chiaro/chiaro/sfs/internal/isa"

// Program is a built-in program.
type Program struct {
	Name string
	// Kernels holds its fused passes in scalar Go, for processors that package x86 does not serve.
	Kernels []isa.Kernel
	// IR is the text for ir.Parse.
	IR string
}
