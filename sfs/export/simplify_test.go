package export

import (
	"math"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs/simplify"
)

func TestSimplifiedMeshKeepsVertexAttributes(t *testing.T) {
	r := newSphereResult(t)
	r.Options.Scalars = []string{"depth"}
	full := must(r.Mesh())
	indices := map[[3]float32]int{}
	for i, position := range full.Positions {
		indices[position] = i
	}
	r.Options.Simplify = simplify.Target{Percent: 10}
	m := must(r.Mesh())
	if math.Abs(float64(len(m.Faces)-len(full.Faces)/10)) > 1 {
		t.Errorf("%d faces of %d remain, expected a tenth", len(m.Faces), len(full.Faces))
	}
	for i, position := range m.Positions {
		original, exists := indices[position]
		if !exists || m.Normals[i] != full.Normals[original] || m.Colours[i] != full.Colours[original] || m.Scalars[0].Values[i] != -position[2] {
			t.Fatalf("vertex %d at %v does not match a vertex of the full mesh", i, position)
		}
	}
	r.Options.Points = true
	if _, err := r.Mesh(); err == nil || !strings.Contains(err.Error(), "--points") {
		t.Errorf("error %v, expected a conflict with --points", err)
	}
}
