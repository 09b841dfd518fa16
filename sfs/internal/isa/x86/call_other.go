//go:build !amd64

package x86

import "github.com/chiaro/chiaro/sfs/internal/isa"

func callCode(*byte, *isa.Args) { panic("x86 code cannot run on this architecture") }
