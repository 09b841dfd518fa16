// Package cpu is the back end that runs on all cores, with the widest vectors that the processor
// has. Its results do not depend on the number of cores.
package cpu

import (
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/internal/isa"
	"github.com/chiaro/chiaro/sfs/internal/isa/x86"
)

// Backend is the CPU back end for one instruction set.
type Backend struct {
	// ISA names the instruction set.
	ISA      string
	programs builtInPrograms
	compile  isa.Compiler
}

var listVariants = sync.OnceValue(func() (variants []*Backend) {
	for _, target := range x86.ListTargets() {
		variants = append(variants, &Backend{target.Name, newBuiltInPrograms(target.Compile), target.Compile})
	}
	return append(variants, &Backend{"plain Go", newBuiltInPrograms(nil), isa.Interpret})
})

// Variants lists the back ends that this processor supports, the fastest first.
func Variants() []*Backend { return slices.Clone(listVariants()) }

// Name implements compute.Backend.
func (b *Backend) Name() string {
	if cores := runtime.GOMAXPROCS(0); cores > 1 {
		return fmt.Sprintf("cpu (%d cores, %s)", cores, b.ISA)
	}
	return fmt.Sprintf("cpu (1 core, %s)", b.ISA)
}

// Share implements compute.Backend.
func (b *Backend) Share(uint32) (compute.SharedBuffer, error) { return nil, errNotShared }

var errNotShared = fmt.Errorf("%w: the solver runs on the CPU", compute.ErrNotShared)
