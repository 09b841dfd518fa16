package export

import (
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// Mesh is a triangle mesh, or without faces a cloud of points. Normals, colours and each scalar are
// either empty or as long as the positions.
type Mesh struct {
	// Origin is added to every position. It is non-zero only for coordinates too large for float32.
	Origin    [3]float64
	Positions [][3]float32
	Normals   [][3]float32
	Colours   [][3]uint8
	Scalars   []Scalar
	Faces     [][3]uint32
	// Texture, if set, replaces the colours in OBJ and GLB files.
	Texture *Texture
	// Axes says in words which frame the positions are in, for the file's header.
	Axes string
}

// Scalar is one number for each vertex. Only PLY keeps it.
type Scalar struct {
	Name, Unit string
	Values     []float32
}

// Texture is an atlas for a mesh. Each coordinate belongs to one vertex; a vertex on a seam has several.
type Texture struct {
	Image *image.RGBA // sRGB, opaque
	// Coordinates run from (0, 0) at the image's top left corner to (1, 1).
	Coordinates [][2]float32
	// Faces holds indices into Coordinates for each face of the mesh.
	Faces [][3]uint32
}

func (t *Texture) writePNG(w io.Writer) error {
	size := t.Image.Rect.Size()
	var planes [3][]uint8
	parallel.For(len(planes), func(channel int) {
		planes[channel] = make([]uint8, size.X*size.Y)
		for i := range planes[channel] {
			planes[channel][i] = t.Image.Pix[4*i+channel]
		}
	})
	return format.WritePNG(w, size.X, size.Y, planes[:]...)
}

// ApplyOrigin adds the origin to the positions and resets it, if it is within 100 m of zero, where
// float32 resolves 0.01 mm.
func (m *Mesh) ApplyOrigin() {
	if max(math.Abs(m.Origin[0]), math.Abs(m.Origin[1]), math.Abs(m.Origin[2])) > 100 {
		return
	}
	for i := range m.Positions {
		for axis, coordinate := range m.getPosition(i) {
			m.Positions[i][axis] = float32(coordinate)
		}
	}
	m.Origin = [3]float64{}
}

func (m *Mesh) hasOrigin() bool { return m.Origin != [3]float64{} }

func (m *Mesh) getPosition(i int) [3]float64 {
	p := m.Positions[i]
	return [3]float64{m.Origin[0] + float64(p[0]), m.Origin[1] + float64(p[1]), m.Origin[2] + float64(p[2])}
}

// appendPositionText appends a position and a space, to micrometres if the mesh has an origin.
func (m *Mesh) appendPositionText(dst []byte, i int) []byte {
	if !m.hasOrigin() {
		return appendText(dst, m.Positions[i][:]...)
	}
	for _, coordinate := range m.getPosition(i) {
		dst = append(strconv.AppendFloat(dst, coordinate, 'f', 6, 64), ' ')
	}
	return dst
}

// ListMeshFiles returns [MeshFile] and, for a textured OBJ, the material and the image beside it.
func ListMeshFiles(path string, m *Mesh, ascii bool) []File {
	if m.Texture != nil && strings.EqualFold(filepath.Ext(path), ".obj") {
		return m.listTexturedOBJFiles(path)
	}
	return []File{MeshFile(path, m, ascii)}
}

// MeshFile returns the mesh as a PLY, OBJ or GLB file, as the path ends. Only PLY heeds ascii.
func MeshFile(path string, m *Mesh, ascii bool) File {
	return File{path, func(w io.Writer) error { return m.write(w, path, ascii) }}
}

func (m *Mesh) write(w io.Writer, name string, ascii bool) error {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".ply":
		return m.WritePLY(w, ascii)
	case ".obj":
		return m.WriteOBJ(w)
	case ".glb":
		return m.WriteGLB(w)
	}
	return errors.New("a mesh's name must end in .ply, .obj or .glb")
}

// validate reports an attribute that is not as long as the positions.
func (m *Mesh) validate() error {
	if m.Texture != nil && len(m.Texture.Faces) != len(m.Faces) {
		return fmt.Errorf("the mesh has %d faces but its texture has %d", len(m.Faces), len(m.Texture.Faces))
	}
	lengths := []int{len(m.Normals), len(m.Colours)}
	for _, s := range m.Scalars {
		lengths = append(lengths, len(s.Values))
	}
	for i, n := range lengths {
		if n != len(m.Positions) && (n != 0 || i >= 2) {
			return fmt.Errorf("the mesh has %d vertices but %d values of an attribute", len(m.Positions), n)
		}
	}
	return nil
}

// listHeaderComments returns the lines that every header has.
func (m *Mesh) listHeaderComments() []string {
	lines := []string{"made by Chiaro", "unit: metres"}
	if m.Axes != "" {
		lines = append(lines, "frame: "+toSingleLine(m.Axes))
	}
	return lines
}

// toSingleLine keeps text from breaking out of a header's comment.
func toSingleLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}
