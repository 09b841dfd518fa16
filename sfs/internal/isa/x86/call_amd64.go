package x86

import "github.com/chiaro/chiaro/sfs/internal/isa"

// callCode jumps to generated code, which returns to the caller.
//
//go:noescape
func callCode(entry *byte, args *isa.Args)
