package simplify

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"

	"pgregory.net/rapid"
)

type testMesh struct {
	positions [][3]float32
	faces     [][3]uint32
}

// buildGrid triangulates a height field with unit spacing, in the cells that keep accepts.
func buildGrid(width, height int, getZ func(x, y float64) float64, keep func(x, y int) bool) (m testMesh) {
	for i := range width * height {
		x, y, corner := i%width, i/width, uint32(i)
		m.positions = append(m.positions, [3]float32{float32(x), float32(y), float32(getZ(float64(x), float64(y)))})
		if below := corner + uint32(width); x+1 < width && y+1 < height && keep(x, y) {
			m.faces = append(m.faces, [3]uint32{corner, corner + 1, below}, [3]uint32{corner + 1, below + 1, below})
		}
	}
	return m
}

// getRelief is flat but for a bump and a crease.
func getRelief(x, y float64) float64 {
	return 8*math.Exp(-((x-40)*(x-40)+(y-40)*(y-40))/200) + 0.5*max(x-100, 0)
}

func isOutsideHole(x, y int) bool { return (x-70)*(x-70)+(y-90)*(y-90) > 400 }

func (m testMesh) reduce(t interface{ Fatal(...any) }, target Target) testMesh {
	result, err := Reduce(context.Background(), m.positions, m.faces, target)
	if err != nil {
		t.Fatal(err)
	}
	reduced := testMesh{faces: result.Faces}
	for _, index := range result.Vertices {
		reduced.positions = append(reduced.positions, m.positions[index])
	}
	return reduced
}

// analyzeTopology returns the Euler characteristic, the boundary edges, and whether an edge has two faces on one side.
func (m testMesh) analyzeTopology() (characteristic int, outline [][2]uint32, overlaps bool) {
	edges, vertices := map[[2]uint32]bool{}, map[uint32]bool{}
	for _, f := range m.faces {
		for k := range 3 {
			edge := [2]uint32{f[k], f[(k+1)%3]}
			overlaps = overlaps || edges[edge] || edge[0] == edge[1]
			edges[edge], vertices[f[k]] = true, true
		}
	}
	for edge := range edges {
		if !edges[[2]uint32{edge[1], edge[0]}] {
			outline = append(outline, edge)
		}
	}
	return len(vertices) - (len(edges)+len(outline))/2 + len(m.faces), outline, overlaps
}

func (m testMesh) getVector(i uint32) vector {
	return vector{m.positions[i][0], m.positions[i][1], m.positions[i][2]}
}

// measureHeightError returns the RMS difference from getRelief at the grid points under the faces.
func (m testMesh) measureHeightError(t *testing.T) float64 {
	sum, count := 0.0, 0.0
	for _, f := range m.faces {
		a, b, c := m.getVector(f[0]), m.getVector(f[1]), m.getVector(f[2])
		normal := b.subtract(a).cross(c.subtract(a))
		if normal.z < 0 {
			t.Errorf("face %v, %v, %v is folded over", a, b, c)
		}
		for y := min(a.y, b.y, c.y); y <= max(a.y, b.y, c.y) && normal.z > 0; y++ {
			for x := min(a.x, b.x, c.x); x <= max(a.x, b.x, c.x); x++ {
				p := vector{x, y, 0}
				u, v := c.subtract(b).cross(p.subtract(b)).z/normal.z, a.subtract(c).cross(p.subtract(c)).z/normal.z
				if min(u, v, 1-u-v) >= 0 {
					difference := float64(u*a.z+v*b.z+(1-u-v)*c.z) - getRelief(float64(x), float64(y))
					sum, count = sum+difference*difference, count+1
				}
			}
		}
	}
	return math.Sqrt(sum / count)
}

func TestReduceKeepsSurfaceAndOutline(t *testing.T) {
	original := buildGrid(130, 130, getRelief, isOutsideHole)
	_, originalOutline, _ := original.analyzeTopology()
	for target, tolerance := range map[Target]float64{{Percent: 5}: 0.05, {FaceCount: 3000}: 0.02, {Tolerance: 0.05}: 0.05, {Tolerance: 1}: 1} {
		m := original.reduce(t, target)
		expected, _ := target.getLimits(len(original.faces))
		if count := len(m.faces); expected > 0 && (count > expected || count < expected-1) || count > len(original.faces)/10 {
			t.Errorf("%s: %d faces of %d remain", target, count, len(original.faces))
		}
		if rms := m.measureHeightError(t); !(rms < tolerance) {
			t.Errorf("%s: the surface moved by %g RMS, expected under %g", target, rms, tolerance)
		}
		_, outline, _ := m.analyzeTopology()
		for _, edge := range originalOutline {
			p, distance := original.getVector(edge[0]), float32(math.MaxFloat32)
			for _, other := range outline {
				distance = min(distance, measureSegmentDistance(m.getVector(other[0]).subtract(p), m.getVector(other[1]).subtract(p)))
			}
			if float64(distance) > tolerance {
				t.Fatalf("%s: the outline moved by %g at %v", target, distance, p)
			}
		}
	}
}

func TestReduceKeepsTopologyOfRaggedMeshes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		holeShare, roughness := random.Float64()/2, random.Float64()
		original := buildGrid(2+random.IntN(12), 2+random.IntN(12),
			func(_, _ float64) float64 { return roughness * random.Float64() }, func(_, _ int) bool { return random.Float64() > holeShare })
		expected, _, _ := original.analyzeTopology()
		if characteristic, _, overlaps := original.reduce(t, Target{FaceCount: 1}).analyzeTopology(); characteristic != expected || overlaps {
			t.Fatalf("Euler characteristic %d, expected %d; overlapping faces: %t", characteristic, expected, overlaps)
		}
	})
}

func TestReduceKeepsClosedSurfaceClosed(t *testing.T) {
	octahedron := testMesh{
		[][3]float32{{1, 0, 0}, {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}, {0, 0, 0.2}, {0, 0, -0.2}},
		[][3]uint32{{0, 1, 4}, {1, 2, 4}, {2, 3, 4}, {3, 0, 4}, {1, 0, 5}, {2, 1, 5}, {3, 2, 5}, {0, 3, 5}},
	}
	m := octahedron.reduce(t, Target{FaceCount: 1})
	if characteristic, outline, overlaps := m.analyzeTopology(); characteristic != 2 || outline != nil || overlaps || len(m.faces) < 4 || len(m.faces) == 8 {
		t.Errorf("faces %v", m.faces)
	}
}

func TestResultDoesNotDependOnCoreCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	original := buildGrid(300, 300, getRelief, isOutsideHole) // three spans
	expected := original.reduce(t, Target{Percent: 20})
	runtime.GOMAXPROCS(3)
	if !reflect.DeepEqual(original.reduce(t, Target{Percent: 20}), expected) {
		t.Error("the results on 1 and 3 cores differ")
	}
}

func TestReduceReportsBadInputAndCancellation(t *testing.T) {
	m := buildGrid(3, 3, getRelief, isOutsideHole)
	if _, err := Reduce(t.Context(), m.positions[:8], m.faces, Target{FaceCount: 1}); err == nil {
		t.Error("an index beyond the vertices was accepted")
	}
	if _, err := Reduce(t.Context(), m.positions, m.faces, Target{FaceCount: 1, Percent: 1}); err == nil {
		t.Error("two targets were accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Reduce(ctx, m.positions, m.faces, Target{FaceCount: 1}); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v, expected cancellation", err)
	}
}

func TestTargetText(t *testing.T) {
	for text, expected := range map[string]Target{"": {}, "1e5": {FaceCount: 100000}, " 2.5 %": {Percent: 2.5}, "0.5mm": {Tolerance: 0.0005}, "2 cm": {Tolerance: 0.02}} {
		var target, again Target
		if err := errors.Join(target.Set(text), again.Set(target.String())); err != nil || target != expected || again != expected {
			t.Errorf("%q gives %#v, then %#v, and error %v", text, target, again, err)
		}
	}
	for _, text := range []string{"0", "0.05", "-3", "101%", "5km", "mm", "NaNm", "1,5mm"} {
		if err := new(Target).Set(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func BenchmarkReduce(b *testing.B) {
	for _, size := range [][2]int{{640, 480}, {1920, 1440}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			m := buildGrid(size[0], size[1], func(x, y float64) float64 { return 9 * math.Sin(x/31) * math.Cos(y/17+x*x/1e5) }, isOutsideHole)
			for b.Loop() {
				m.reduce(b, Target{Percent: 5})
			}
		})
	}
}
