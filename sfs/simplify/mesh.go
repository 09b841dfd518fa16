package simplify

import (
	"slices"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// maxValence bounds the number of faces around a vertex that is removed or that absorbs another.
const maxValence = 24

// none ends a list of corners, and marks the corners of a deleted face.
const none = -1

type vertexKind uint8

const (
	interior vertexKind = iota
	boundary            // on one boundary loop; it collapses only along that
	locked              // not a manifold vertex; it stays
)

// vertex fills one cache line.
type vertex struct {
	position vector
	quadric  quadric
	// outlineError bounds the distance of the original boundary from the boundary edge that leaves this vertex.
	outlineError float32
	original     int32 // its index in the input
	kind         vertexKind
	touched      bool // by a collapse of this pass
}

// corner is a face's use of a vertex, and an entry in that vertex's list.
type corner struct{ vertex, next int32 }

// mesh is a triangle mesh with a list of corners for each vertex. A corner's index is 4*face + its position
// in the face.
type mesh struct {
	vertices []vertex
	heads    []int32 // the first corner of each vertex; none once it is removed
	faces    [][3]corner
}

// fan is the faces around a vertex: face i is (vertex, from[i], to[i]).
type fan struct {
	count             int
	from, to, corners [maxValence]int32
}

// gatherFan returns false if the vertex has more than maxValence faces.
func (m *mesh) gatherFan(f *fan, index int32) bool {
	count := 0
	for c := m.heads[index]; c != none; {
		face, k := &m.faces[c>>2], c&3
		if face[k].vertex != none {
			if count == maxValence {
				return false
			}
			// The constants are (k+1)%3 and (k+2)%3, in two bits for each k.
			f.from[count], f.to[count], f.corners[count] = face[0b001001>>(2*k)&3].vertex, face[0b010010>>(2*k)&3].vertex, c
			count++
		}
		c = face[k].next
	}
	f.count = count
	return true
}

// findBoundary returns the far ends of the boundary edges that leave and enter the fan's vertex, or none.
// ok is false if there are more such edges, or if faces overlap.
func (f *fan) findBoundary() (next, previous int32, ok bool) {
	next, previous = none, none
	from, to := f.from[:f.count], f.to[:f.count]
	for i := range from {
		if slices.Contains(from[:i], from[i]) || slices.Contains(to[:i], to[i]) {
			return none, none, false
		}
		if !slices.Contains(to, from[i]) {
			if next != none {
				return none, none, false
			}
			next = from[i]
		}
		if !slices.Contains(from, to[i]) {
			previous = to[i]
		}
	}
	return next, previous, true
}

// newMesh leaves out the faces that use a vertex twice.
func newMesh(positions [][3]float32, faces [][3]uint32) *mesh {
	m := &mesh{make([]vertex, len(positions)), slices.Repeat([]int32{none}, len(positions)), make([][3]corner, 0, len(faces))}
	for _, f := range faces {
		if f[0] != f[1] && f[1] != f[2] && f[2] != f[0] {
			m.appendFace(int32(f[0]), int32(f[1]), int32(f[2]))
		}
	}
	getPosition := func(i int32) vector { return vector{positions[i][0], positions[i][1], positions[i][2]} }
	parallel.Spans(len(positions), 4096, func(begin, end int) {
		var f fan
		for i := int32(begin); i < int32(end); i++ {
			v := &m.vertices[i]
			*v = vertex{position: getPosition(i), original: i, kind: locked}
			if !m.gatherFan(&f, i) {
				continue
			}
			for k := range f.count {
				v.quadric.addFace(getPosition(f.from[k]).subtract(v.position).cross(getPosition(f.to[k]).subtract(v.position)))
			}
			if next, _, ok := f.findBoundary(); ok && next == none {
				v.kind = interior
			} else if ok {
				v.kind = boundary
			}
		}
	})
	return m
}

func (m *mesh) appendFace(a, b, c int32) {
	first := int32(4 * len(m.faces))
	m.faces = append(m.faces, [3]corner{{a, m.heads[a]}, {b, m.heads[b]}, {c, m.heads[c]}})
	m.heads[a], m.heads[b], m.heads[c] = first, first+1, first+2
}

// compact drops removed vertices and deleted faces, and keeps the order of the rest. newIndices is scratch
// memory with an element for each vertex.
func (m *mesh) compact(newIndices []int32) {
	count := int32(0)
	for i, head := range m.heads {
		if head != none {
			m.vertices[count], m.heads[count], newIndices[i] = m.vertices[i], none, count
			m.vertices[count].touched = false
			count++
		}
	}
	faces := m.faces
	m.vertices, m.heads, m.faces = m.vertices[:count], m.heads[:count], faces[:0]
	for i := range faces {
		if f := &faces[i]; f[0].vertex != none {
			m.appendFace(newIndices[f[0].vertex], newIndices[f[1].vertex], newIndices[f[2].vertex])
		}
	}
}
