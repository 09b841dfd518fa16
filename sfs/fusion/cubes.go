package fusion

import (
	"math/bits"
	"slices"
	"sync"
)

// The marching cubes table (Lorensen and Cline 1987) is generated at first use. Bit a of a corner's
// index is its coordinate along axis a.

// edge is the side of a cube that runs along an axis from its lower corner.
type edge struct{ corner, axis uint8 }

func getEdgeBetween(a, b uint8) edge { return edge{a & b, uint8(bits.TrailingZeros8(a ^ b))} }

// sharesFace reports whether both edges lie in one face of the cube.
func (e edge) sharesFace(f edge) bool {
	return ^(e.corner^f.corner)&^(1<<e.axis)&^(1<<f.axis)&7 != 0
}

// getCubeTriangles lists the triangles for each mask of corners with a negative distance. They are
// counter-clockwise, seen from the positive side.
var getCubeTriangles = sync.OnceValue(func() *[256][][3]edge {
	table := new([256][][3]edge)
	for insideMask := range table {
		for _, loop := range findCubeLoops(uint8(insideMask)) {
			table[insideMask] = append(table[insideMask], triangulateLoop(loop)...)
		}
	}
	return table
})

// findCubeLoops returns the closed polylines in which the surface intersects the cube's faces. On each
// face, every run of inside corners is separated by its own segment. That depends only on the face, so
// adjacent cubes agree and the mesh is watertight.
func findCubeLoops(insideMask uint8) (loops [][]edge) {
	next := map[edge]edge{}
	var starts []edge
	for face := range 6 {
		axis := face / 2
		u, v, side := uint8(1)<<((axis+1)%3), uint8(1)<<((axis+2)%3), uint8(face%2)<<axis
		ring := []uint8{side, side | u, side | u | v, side | v} // anticlockwise from the axis's end
		if side == 0 {
			slices.Reverse(ring)
		}
		isInside := func(i int) bool { return insideMask>>ring[i%4]&1 == 1 }
		for i := range 4 {
			if isInside(i) || !isInside(i+1) {
				continue
			}
			j := i + 1
			for isInside(j + 1) {
				j++
			}
			start := getEdgeBetween(ring[i], ring[(i+1)%4])
			next[start], starts = getEdgeBetween(ring[j%4], ring[(j+1)%4]), append(starts, start)
		}
	}
	for _, e := range starts {
		var loop []edge
		for after, ok := next[e]; ok; after, ok = next[e] {
			delete(next, e)
			loop, e = append(loop, e), after
		}
		if loop != nil {
			loops = append(loops, loop)
		}
	}
	return loops
}

// triangulateLoop returns a fan from a vertex whose diagonals all pass through the cube's interior. A
// diagonal within a face could coincide with one of the adjacent cube.
func triangulateLoop(loop []edge) (triangles [][3]edge) {
	for slices.ContainsFunc(loop[2:len(loop)-1], loop[0].sharesFace) {
		loop = append(loop[1:], loop[0])
	}
	for i := 2; i < len(loop); i++ {
		triangles = append(triangles, [3]edge{loop[0], loop[i-1], loop[i]})
	}
	return triangles
}
