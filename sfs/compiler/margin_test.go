package compiler_test

import (
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs/compiler"
	"github.com/chiaro/chiaro/sfs/compute"
	. "github.com/chiaro/chiaro/sfs/expr"
)

func TestOnlyEnergiesWithinTheHaloRunOnPatches(t *testing.T) {
	// The energy has a difference over an offset, and a preconditioner that reads one pixel to either side.
	emit := func(dx, dy int) string {
		unit, err := compiler.Compile(Define("Difference", "", func(p *KernelSpec) {
			p.Residuals("smooth", p.Input("Weight"), Squared, Sub(Unknown.At(dx, dy), Unknown))
			p.Residuals("fit", p.Param("Fit"), Squared, Unknown)
			p.Preconditioner = func(g Expr) Expr { return Add(g, g.At(1, 1), g.At(-1, -1)) }
		}).NewSpec(), compiler.Generated)
		if err != nil {
			t.Fatal(err)
		}
		return compiler.EmitCUDAPasses([]*compiler.Unit{unit})
	}
	for reach := 1; reach <= compute.PatchHalo+1; reach++ {
		for _, offset := range [][2]int{{reach, 0}, {-reach, 0}, {0, reach}, {0, -reach}} {
			header := emit(offset[0], offset[1])
			if isListed, expected := strings.Contains(header, "FOR_EACH_PATCH_ENERGY(F) F(Difference)"), reach+1 <= compute.PatchHalo; isListed != expected {
				t.Errorf("with the offset %v, running on patches is %t, expected %t", offset, isListed, expected)
			}
		}
	}
	if expected := "margins[] = {{1, 1, 1}, {0, 0, 0}}"; !strings.Contains(emit(1, 0), expected) {
		t.Errorf("the gradient must be computed one pixel beyond the patch, as in %q", expected)
	}
}
