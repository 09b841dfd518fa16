package export

import (
	"math"
	"math/bits"
	"sync"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// A square of four pixels has the corners 0 1 above 2 3. Bit k of its code stands for the triangle that
// leaves out corner k. A square has triangles from one of these two sets, by the diagonal that splits it.
const rising, falling = 0b1001, 0b0110

// rowSpan is the number of rows in one task of a parallel loop.
const rowSpan = 8

// triangulation is the state of [TriangulateDepth].
type triangulation struct {
	depth  *sfs.Map
	points bool
	// codes has each square's code at its corner 3, with a margin, so that every pixel has four squares around it.
	codes []uint8
	// The number of vertices and faces above each row. A square belongs to its lower row.
	vertexStarts, faceStarts []int
}

// TriangulateDepth returns the mesh of a depth map in the camera's frame, and the index of each vertex's
// pixel. It has only positions and faces, no specks, and no vertex without a face. With points set it has every
// valid pixel and no faces.
func TriangulateDepth(depth *sfs.Map, camera sfs.Camera, points bool) (m *Mesh, pixels []int32) {
	width, height := depth.Width, depth.Height
	t := triangulation{depth, points, make([]uint8, (height+1)*width+1), make([]int, height+1), make([]int, height+1)}
	if !points {
		parallel.Spans(height-1, rowSpan, func(begin, end int) {
			for y := begin; y < end; y++ {
				t.faceStarts[y+2] = classifyQuads(t.codes[(y+1)*width:][:width], depth.Values[y*width:][:2*width], camera)
			}
		})
	}
	faceCount := 0
	for _, count := range t.faceStarts {
		faceCount += count
	}

	m = &Mesh{Axes: CameraAxes.describe()}
	var allocations sync.WaitGroup // clearing new memory takes as long as filling it on many cores
	allocations.Go(func() { m.Faces = make([][3]uint32, faceCount) })
	t.removeSpecks(faceCount)
	parallel.Spans(height, rowSpan, func(begin, end int) {
		indices := make([]uint32, width+1)
		for y := begin; y < end; y++ {
			t.numberRow(indices, y, 0)
			t.vertexStarts[y+1] = int(indices[width])
		}
	})
	for y := range height {
		t.vertexStarts[y+1] += t.vertexStarts[y]
		t.faceStarts[y+1] += t.faceStarts[y]
	}
	allocations.Go(func() { pixels = make([]int32, t.vertexStarts[height]) })
	m.Positions = make([][3]float32, t.vertexStarts[height])
	rayXs := make([]float64, width)
	for x := range rayXs {
		rayXs[x] = camera.Point(float64(x), 0, 1)[0]
	}
	allocations.Wait()
	m.Faces = m.Faces[:t.faceStarts[height]]

	parallel.Spans(height, rowSpan, func(begin, end int) {
		above, here := make([]uint32, width+1), make([]uint32, width+1)
		if begin > 0 {
			t.numberRow(here, begin-1, t.vertexStarts[begin-1])
		}
		for y := begin; y < end; y++ {
			above, here = here, above
			t.numberRow(here, y, t.vertexStarts[y])
			rayY := camera.Point(0, float64(y), 1)[1]
			for x, z := range depth.Values[y*width:][:width] {
				if index := here[x]; here[x+1] != index {
					p := &m.Positions[index]
					p[0], p[1], p[2], pixels[index] = float32(rayXs[x]*float64(z)), float32(rayY*float64(z)), z, int32(y*width+x)
				}
			}
			fillFaces(m.Faces[t.faceStarts[y]:t.faceStarts[y+1]], t.codes[y*width:][:width], above, here)
		}
	})
	return m, pixels
}

// numberRow sets indices[x] to first plus the number of vertices left of pixel x, for x up to the width.
func (t *triangulation) numberRow(indices []uint32, y, first int) {
	width, index := t.depth.Width, uint32(first)
	upper, lower := t.codes[y*width:][:width+1], t.codes[(y+1)*width:][:width+1]
	for x, z := range t.depth.Values[y*width:][:width] {
		indices[x] = index
		if upper[x]&^(1<<3)|upper[x+1]&^(1<<2)|lower[x]&^(1<<1)|lower[x+1]&^1 != 0 || t.points && z > 0 {
			index++
		}
	}
	indices[width] = index
}

// fillFaces writes the triangles between two rows of vertex indices.
func fillFaces(faces [][3]uint32, codes []uint8, above, here []uint32) {
	count := 0
	for x := 1; x < len(codes); x++ {
		a, b, c, d, code := above[x-1], above[x], here[x-1], here[x], codes[x]
		// The diagonal is unpredictable, so it selects values and not branches.
		top, bottom := b, c
		if code&falling != 0 {
			top, bottom = a, d
		}
		if code&bottomEdge != 0 {
			f := &faces[count]
			f[0], f[1], f[2] = top, c, d
			count++
		}
		if code&topEdge != 0 {
			f := &faces[count]
			f[0], f[1], f[2] = a, bottom, b
			count++
		}
	}
}

// classifyQuads finds the triangles between two rows, all of whose edges are linked, and counts them.
// A whole square is split along its flatter diagonal, so that ridges and grooves do not get jagged.
func classifyQuads(codes []uint8, rows []float32, camera sfs.Camera) (count int) {
	upper, lower := rows[:len(codes)], rows[len(codes):]
	// cut returns the triangles that have this edge, unless it is linked.
	cut := func(a, b float32, sharing uint8) uint8 {
		if camera.Linked(a, b) {
			return 0
		}
		return sharing
	}
	for x := 1; x < len(codes); x++ {
		a, b, c, d := upper[x-1], upper[x], lower[x-1], lower[x]
		if a <= 0 && b <= 0 {
			continue
		}
		code := uint8(0b1111)
		// Positive floats sort as their bits do, and integer min and max are much faster. NaN and negative
		// values come out as the maximum, and fail the test.
		bitsA, bitsB, bitsC, bitsD := math.Float32bits(a), math.Float32bits(b), math.Float32bits(c), math.Float32bits(d)
		if !camera.Linked(math.Float32frombits(min(bitsA, bitsB, bitsC, bitsD)), math.Float32frombits(max(bitsA, bitsB, bitsC, bitsD))) { // which is rare
			code &^= cut(a, b, topEdge) | cut(c, d, bottomEdge) | cut(a, c, leftEdge) | cut(b, d, rightEdge) | cut(b, c, rising) | cut(a, d, falling)
		}
		flatter := uint8(falling)
		if (b-c)*(b-c) <= (a-d)*(a-d) {
			flatter = rising
		}
		if code&flatter != 0 {
			code &= flatter
		}
		codes[x] = code
		count += bits.OnesCount8(code)
	}
	return count
}

// convertToOpenGLAxes takes a mesh from the camera's frame to OpenGL's, by half a turn about x.
func (m *Mesh) convertToOpenGLAxes() {
	parallel.Spans(len(m.Positions), vertexSpan, func(begin, end int) {
		for _, vectors := range [][][3]float32{m.Positions, m.Normals} {
			for i := begin; i < min(end, len(vectors)); i++ {
				vectors[i][1], vectors[i][2] = -vectors[i][1], -vectors[i][2]
			}
		}
	})
	m.Axes = OpenGLAxes.describe()
}
