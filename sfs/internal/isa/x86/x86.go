// Package x86 compiles IR to AVX2 or AVX-512 machine code at run time.
//
// A pass becomes one loop over vectors. Instruction selection turns it into a list of nodes, the
// allocator gives those registers, and the assembler encodes them. The code addresses memory only
// through isa.Args, at the offsets of the pass's loads and stores, and its pages are never writable and
// executable at once.
package x86

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
	"github.com/chiaro/chiaro/sfs/internal/isa"
)

// Target is an instruction set.
type Target struct {
	Name                     string
	laneCount, registerCount int
}

// The targets.
var (
	AVX512 = Target{"AVX-512", 16, 32}
	AVX2   = Target{"AVX2", 8, 16}
)

func (t Target) hasMasks() bool { return t.laneCount == AVX512.laneCount }

// ListTargets returns the instruction sets of this processor, the fastest first. It returns none on
// another architecture, or if the operating system forbids executable memory.
func ListTargets() []Target { return slices.Clone(detectTargets()) }

var detectTargets = sync.OnceValue(func() (targets []Target) {
	if runtime.GOARCH != "amd64" || !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	memory, err := mapCode([]byte{returnOpcode})
	if err != nil {
		return nil
	}
	unmapCode(memory)
	if cpu.X86.HasAVX512F {
		targets = append(targets, AVX512)
	}
	return append(targets, AVX2)
})

// maxVectorCount bounds the vectors of one iteration. More would only be spilled.
const maxVectorCount = 2

// function is machine code, which is unmapped once it is unreachable.
type function struct {
	entry          *byte
	temporaryCount int
}

// Compile is the isa.Compiler for the target.
func (t Target) Compile(pass ir.Pass, imageCount, widthMultiple int) (isa.Kernel, error) {
	vectorCount := min(maxVectorCount, widthMultiple/t.laneCount)
	arena := acquireArena()
	defer arena.release()
	nodes, constants := selectInstructions(t, arena, pass, imageCount, vectorCount)
	arena.recordUses(nodes)
	code, temporaryCount := assembleLoop(t, nodes, vectorCount)
	// The constants precede the entry point, in reverse order.
	data := make([]byte, 0, len(constants)*vectorBytes+len(code))
	for _, bits := range slices.Backward(constants) {
		for range isa.LaneCount {
			data = binary.LittleEndian.AppendUint32(data, bits)
		}
	}
	memory, err := mapCode(append(data, code...))
	if err != nil {
		return nil, fmt.Errorf("mapping %d bytes of machine code: %w", cap(data), err)
	}
	f := &function{&memory[len(data)], temporaryCount}
	runtime.AddCleanup(f, unmapCode, memory)
	return func(a *isa.Args) {
		a.ReserveTemporaries(f.temporaryCount)
		callCode(f.entry, a)
		runtime.KeepAlive(f)
	}, nil
}

const vectorBytes = int(unsafe.Sizeof(isa.Lanes{}))
