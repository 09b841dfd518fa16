package ptx_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs/compiler"
	"github.com/chiaro/chiaro/sfs/compiler/ptx"
	. "github.com/chiaro/chiaro/sfs/expr"
)

// TestEveryOperationAssembles needs NVCC to name the compiler beside which ptxas is installed. What
// the kernels compute is tested on a GPU, by the conformance suite.
func TestEveryOperationAssembles(t *testing.T) {
	executable, err := compiler.CompileToIR(Define("All", "", func(p *KernelSpec) {
		z := Checkpoint(Add(Log(Unknown), Exp(X), Round(Y), Sqrt(Unknown.At(-2, 1)), Rsqrt(Unknown)))
		p.Residuals("term", p.Param("Weight"), Squared, Div(Min(z, z.At(1, 0)), Max(Neg(z), z.At(0, -1))))
	}).NewSpec(), compiler.Interactive)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "module.ptx")
	for _, module := range []string{ptx.Emit(executable.Energy.Linearise), ptx.Emit(executable.Energy.Product)} {
		if !strings.Contains(module, ".entry "+ptx.KernelName(0)) || strings.Contains(module, "%!") {
			t.Fatalf("malformed module:\n%s", module)
		}
		if os.Getenv("NVCC") == "" {
			t.Skip("NVCC is not set")
		}
		if err := os.WriteFile(path, []byte(module), 0o600); err != nil {
			t.Fatal(err)
		}
		ptxas := filepath.Join(filepath.Dir(os.Getenv("NVCC")), "ptxas")
		if output, err := exec.CommandContext(t.Context(), ptxas, "-arch=sm_90", "-o", os.DevNull, path).CombinedOutput(); err != nil {
			t.Errorf("ptxas: %v\n%s", err, output)
		}
	}
}
