package export

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
)

var nonWordCharacters = regexp.MustCompile(`\W`)

// WritePLY writes the mesh as PLY. A scalar is named "scalar_NAME", which CloudCompare loads unasked.
func (m *Mesh) WritePLY(w io.Writer, ascii bool) error {
	if err := m.validate(); err != nil {
		return err
	}
	if _, err := w.Write(m.buildPLYHeader(ascii)); err != nil {
		return err
	}
	if ascii {
		if err := writeRecords(w, len(m.Positions), m.appendTextVertex); err != nil {
			return err
		}
		return writeRecords(w, len(m.Faces), m.appendTextFace)
	}
	if err := writeFixedRecords(w, len(m.Positions), m.getVertexSize(), m.fillBinaryVertices); err != nil {
		return err
	}
	return writeFixedRecords(w, len(m.Faces), binaryFaceSize, m.fillBinaryFaces)
}

func (m *Mesh) buildPLYHeader(ascii bool) []byte {
	h := []byte("ply\nformat binary_little_endian 1.0\n")
	if ascii {
		h = []byte("ply\nformat ascii 1.0\n")
	}
	for _, line := range m.listHeaderComments() {
		h = fmt.Appendf(h, "comment %s\n", line)
	}
	var scalars []byte
	for _, s := range m.Scalars {
		name := "scalar_" + nonWordCharacters.ReplaceAllString(s.Name, "_")
		if scalars = fmt.Appendf(scalars, "property float %s\n", name); s.Unit != "" {
			h = fmt.Appendf(h, "comment unit of %s: %s\n", name, toSingleLine(s.Unit))
		}
	}
	positionType := "float"
	if m.hasOrigin() {
		positionType = "double"
	}
	h = fmt.Appendf(h, "element vertex %d\nproperty %[2]s x\nproperty %[2]s y\nproperty %[2]s z\n", len(m.Positions), positionType)
	if len(m.Normals) > 0 {
		h = append(h, "property float nx\nproperty float ny\nproperty float nz\n"...)
	}
	if len(m.Colours) > 0 {
		h = append(h, "property uchar red\nproperty uchar green\nproperty uchar blue\n"...)
	}
	if h = append(h, scalars...); len(m.Faces) > 0 {
		h = fmt.Appendf(h, "element face %d\nproperty list uchar int vertex_indices\n", len(m.Faces))
	}
	return append(h, "end_header\n"...)
}

func appendIndices(dst []byte, f [3]uint32) []byte {
	order := binary.LittleEndian
	return order.AppendUint32(order.AppendUint32(order.AppendUint32(dst, f[0]), f[1]), f[2])
}

func appendVector(dst []byte, v [3]float32) []byte {
	return appendIndices(dst, [3]uint32{math.Float32bits(v[0]), math.Float32bits(v[1]), math.Float32bits(v[2])})
}

// getVertexSize returns the bytes of a binary vertex.
func (m *Mesh) getVertexSize() int {
	size := 12 + 12*min(len(m.Normals), 1) + 3*min(len(m.Colours), 1) + 4*len(m.Scalars)
	if m.hasOrigin() {
		size += 12
	}
	return size
}

// putVector writes 12 bytes and returns the rest of dst.
func putVector(dst []byte, v *[3]float32) []byte {
	binary.LittleEndian.PutUint32(dst[8:12], math.Float32bits(v[2]))
	binary.LittleEndian.PutUint64(dst, uint64(math.Float32bits(v[0]))|uint64(math.Float32bits(v[1]))<<32)
	return dst[12:]
}

func (m *Mesh) fillBinaryVertices(dst []byte, first int) {
	hasOrigin := m.hasOrigin()
	for i := first; len(dst) > 0; i++ {
		if hasOrigin {
			for _, coordinate := range m.getPosition(i) {
				binary.LittleEndian.PutUint64(dst, math.Float64bits(coordinate))
				dst = dst[8:]
			}
		} else {
			dst = putVector(dst, &m.Positions[i])
		}
		if len(m.Normals) > 0 {
			dst = putVector(dst, &m.Normals[i])
		}
		if len(m.Colours) > 0 {
			*(*[3]uint8)(dst), dst = m.Colours[i], dst[3:]
		}
		for k := range m.Scalars {
			binary.LittleEndian.PutUint32(dst, math.Float32bits(m.Scalars[k].Values[i]))
			dst = dst[4:]
		}
	}
}

const binaryFaceSize = 13

func (m *Mesh) fillBinaryFaces(dst []byte, first int) {
	for i := first; len(dst) >= binaryFaceSize; i, dst = i+1, dst[binaryFaceSize:] {
		face := &m.Faces[i]
		dst[0] = 3
		binary.LittleEndian.PutUint64(dst[1:], uint64(face[0])|uint64(face[1])<<32)
		binary.LittleEndian.PutUint32(dst[9:], face[2])
	}
}

// appendText appends each value, with the fewest digits that give it back, and a space after it.
func appendText(dst []byte, values ...float32) []byte {
	for _, v := range values {
		dst = append(strconv.AppendFloat(dst, float64(v), 'g', -1, 32), ' ')
	}
	return dst
}

// endLine puts a line end in place of the last space.
func endLine(dst []byte) []byte { return append(dst[:len(dst)-1], '\n') }

func (m *Mesh) appendTextVertex(dst []byte, i int) []byte {
	if dst = m.appendPositionText(dst, i); len(m.Normals) > 0 {
		dst = appendText(dst, m.Normals[i][:]...)
	}
	if len(m.Colours) > 0 {
		for _, c := range m.Colours[i] {
			dst = append(strconv.AppendUint(dst, uint64(c), 10), ' ')
		}
	}
	for _, s := range m.Scalars {
		dst = appendText(dst, s.Values[i])
	}
	return endLine(dst)
}

func (m *Mesh) appendTextFace(dst []byte, i int) []byte {
	dst = append(dst, "3 "...)
	for _, v := range m.Faces[i] {
		dst = append(strconv.AppendUint(dst, uint64(v), 10), ' ')
	}
	return endLine(dst)
}
