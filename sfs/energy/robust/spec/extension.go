package spec

import (
	. "github.com/chiaro/chiaro/sfs/expr"
)

// EnergyKernel returns the energy, to which users' terms are appended at run time.
func EnergyKernel() Definition { return energyKernel }

// BuildLogDepth returns the log depth that the energy's unknown stands for.
func BuildLogDepth(p *KernelSpec) Expr {
	return Checkpoint(Add(p.Input("Start"), precondition(p, Unknown)))
}
