package fusion

import (
	"math/rand/v2"
	"testing"
)

// Random signs within a positive shell must give closed surfaces: each edge occurs once in each
// direction.
func TestMarchingCubesIsWatertight(t *testing.T) {
	const n = 24
	random := rand.New(rand.NewPCG(7, 7))
	var isInside [n * n * n]bool
	for i := range isInside {
		x, y, z := i%n, i/n%n, i/(n*n)
		isInside[i] = min(x, y, z) > 0 && max(x, y, z) < n-1 && random.IntN(2) == 0
	}
	offset := func(corner uint8) int { return int(corner&1) + int(corner>>1&1)*n + int(corner>>2)*n*n }
	edgeCounts, seenMasks := map[[2]int]int{}, map[int]bool{}
	for i := range len(isInside) - offset(7) {
		signs := 0
		for corner := range uint8(8) {
			if isInside[i+offset(corner)] {
				signs |= 1 << corner
			}
		}
		seenMasks[signs] = true
		vertex := func(e edge) int { return 3*(i+offset(e.corner)) + int(e.axis) }
		for _, triangle := range getCubeTriangles()[signs] {
			for k, e := range triangle {
				edgeCounts[[2]int{vertex(e), vertex(triangle[(k+1)%3])}]++
			}
		}
	}
	if len(seenMasks) != 256 {
		t.Errorf("the field has only %d of the 256 cubes", len(seenMasks))
	}
	for directedEdge, count := range edgeCounts {
		if reverseCount := edgeCounts[[2]int{directedEdge[1], directedEdge[0]}]; count != 1 || reverseCount != 1 {
			t.Fatalf("an edge occurs %d times in one direction and %d times in the other", count, reverseCount)
		}
	}
}
