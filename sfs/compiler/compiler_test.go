package compiler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs/compiler"
	"github.com/chiaro/chiaro/sfs/compute"
	. "github.com/chiaro/chiaro/sfs/expr"
)

func TestInvalidSpecsGiveErrors(t *testing.T) {
	for expected, build := range map[string]func(*KernelSpec){
		"offset (17, 0)":   func(p *KernelSpec) { p.Output("Out", p.Input("In").At(compute.HaloRadius+1, 0)) },
		"undeclared image": func(p *KernelSpec) { p.Output("Out", p.Graph.Image("In")) },
		"buffers":          func(p *KernelSpec) { p.Output("Out", Add(p.Inputs("In", compute.MaxBuffers)...)) },
		"sums":             func(p *KernelSpec) { p.Sum("Out", p.Inputs("In", compute.MaxSums+1)...) },
		"strided":          func(p *KernelSpec) { p.Output("Out", p.Input("In").AtStrided(1, 0)) },
		"is dense": func(p *KernelSpec) {
			p.Dense = true
			p.Sum("Out", p.Input("In"))
		},
		"17 terms": func(p *KernelSpec) {
			for i := range compute.MaxTerms + 1 {
				p.Residuals(fmt.Sprint(i), Const(1), Squared, Unknown)
			}
		},
	} {
		if _, err := compiler.CompileToIR(Define("Faulty", "", build).NewSpec(), compiler.Interactive); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("the error is %v, expected one with %q", err, expected)
		}
	}
}

func TestEqualSpecsGiveEqualIR(t *testing.T) {
	computeDigest := func(offset int) [32]byte {
		executable, err := compiler.CompileToIR(Define("Smooth", "", func(p *KernelSpec) {
			p.Residuals("smooth", p.Param("Weight"), Cauchy(Const(2)), Sub(Log(Unknown).At(offset, 0), Log(Unknown)))
		}).NewSpec(), compiler.Interactive)
		if err != nil {
			t.Fatal(err)
		}
		return executable.Energy.Evaluate.IR.Digest
	}
	if first := computeDigest(1); first != computeDigest(1) || first == computeDigest(2) {
		t.Error("the digest must depend on the spec, and on nothing else")
	}
}
