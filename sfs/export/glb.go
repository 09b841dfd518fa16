package export

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/chiaro/chiaro/sfs/format"
)

// OpenGL's constants, which glTF uses.
const (
	glPoints, glTriangles        = 0, 4
	glUnsignedInt, glFloat       = 5125, 5126
	glArrayBuffer, glIndexBuffer = 34962, 34963
)

type gltfAccessor struct {
	BufferView    int       `json:"bufferView"`
	ComponentType int       `json:"componentType"`
	Count         int       `json:"count"`
	Type          string    `json:"type"`
	Min           []float64 `json:"min,omitempty"`
	Max           []float64 `json:"max,omitempty"`
}

type gltfPrimitive struct {
	Attributes map[string]int `json:"attributes"`
	Indices    int            `json:"indices,omitzero"` // never the first accessor
	Material   int            `json:"material"`
	Mode       int            `json:"mode"`
}

type gltfNode struct {
	Mesh        int        `json:"mesh"`
	Translation [3]float64 `json:"translation,omitzero"`
}

type gltfImage struct {
	BufferView int    `json:"bufferView"`
	MimeType   string `json:"mimeType"`
}

// gltfDocument is a scene of one matt mesh.
type gltfDocument struct {
	Asset       map[string]string            `json:"asset"`
	Scene       int                          `json:"scene"`
	Scenes      json.RawMessage              `json:"scenes"`
	Nodes       []gltfNode                   `json:"nodes"`
	Textures    json.RawMessage              `json:"textures,omitempty"`
	Samplers    json.RawMessage              `json:"samplers,omitempty"`
	Images      []gltfImage                  `json:"images,omitempty"`
	Materials   json.RawMessage              `json:"materials"`
	Meshes      []map[string][]gltfPrimitive `json:"meshes"`
	Accessors   []gltfAccessor               `json:"accessors"`
	BufferViews []map[string]int64           `json:"bufferViews"`
	Buffers     []map[string]int64           `json:"buffers"`
}

// glbArray is an array of vectors of 32-bit numbers in the binary chunk.
type glbArray struct {
	attribute        string // empty for the indices
	count, dimension int
	add              func(dst []byte, i int) []byte
}

// WriteGLB writes the mesh as binary glTF 2.0, whose vertex colours are linear.
func (m *Mesh) WriteGLB(w io.Writer) error {
	if err := m.validate(); err != nil {
		return err
	}
	if len(m.Positions) == 0 {
		return errors.New("the surface is empty, and a GLB file cannot be")
	}
	arrays := m.listGLBArrays()
	document, length := m.buildGLTF(arrays)
	var image bytes.Buffer
	if m.Texture != nil {
		if err := m.Texture.writePNG(&image); err != nil {
			return err
		}
		document.addTexture(length, int64(image.Len()))
		image.Write(make([]byte, -image.Len()&3))
		length += int64(image.Len())
	}
	document.Buffers = []map[string]int64{{"byteLength": length}}
	text, err := json.Marshal(document)
	if err != nil {
		return err
	}
	text = append(text, "   "[:-len(text)&3]...)
	total := 28 + int64(len(text)) + length
	if total > math.MaxUint32 {
		return errors.New("the mesh is past the 4 GB that a GLB file can hold; write a PLY")
	}
	order := binary.LittleEndian
	header := appendIndices([]byte("glTF"), [3]uint32{2, uint32(total), uint32(len(text))})
	header = append(append(header, "JSON"...), text...)
	if _, err := w.Write(append(order.AppendUint32(header, uint32(length)), "BIN\x00"...)); err != nil {
		return err
	}
	for _, a := range arrays {
		if err := writeRecords(w, a.count, a.add); err != nil {
			return err
		}
	}
	_, err = image.WriteTo(w)
	return err
}

// listGLBArrays returns the positions first. glTF has one index for all attributes, so a textured
// mesh has a vertex for each texture coordinate.
func (m *Mesh) listGLBArrays() []glbArray {
	faces, count, getVertex := m.Faces, len(m.Positions), func(i int) int { return i }
	var linear [256]float32
	for i := range linear {
		linear[i] = float32(format.FromSRGB(float64(i) / 255))
	}
	appearance := glbArray{"COLOR_0", len(m.Colours), 3, func(dst []byte, i int) []byte {
		c := m.Colours[i]
		return appendVector(dst, [3]float32{linear[c[0]], linear[c[1]], linear[c[2]]})
	}}
	if t := m.Texture; t != nil {
		vertices := make([]uint32, len(t.Coordinates))
		for i, face := range t.Faces {
			for corner, coordinate := range face {
				vertices[coordinate] = m.Faces[i][corner]
			}
		}
		faces, count, getVertex = t.Faces, len(vertices), func(i int) int { return int(vertices[i]) }
		appearance = glbArray{"TEXCOORD_0", count, 2, func(dst []byte, i int) []byte {
			order, uv := binary.LittleEndian, t.Coordinates[i]
			return order.AppendUint32(order.AppendUint32(dst, math.Float32bits(uv[0])), math.Float32bits(uv[1]))
		}}
	}
	return []glbArray{
		{"POSITION", count, 3, func(dst []byte, i int) []byte { return appendVector(dst, m.Positions[getVertex(i)]) }},
		{"NORMAL", count * min(len(m.Normals), 1), 3, func(dst []byte, i int) []byte { return appendVector(dst, m.Normals[getVertex(i)]) }},
		appearance,
		{"", len(faces), 3, func(dst []byte, i int) []byte { return appendIndices(dst, faces[i]) }},
	}
}

// addTexture makes a PNG in the binary chunk the base colour. It is sampled bilinearly without
// mipmaps, which would mix neighbouring charts.
func (d *gltfDocument) addTexture(offset, length int64) {
	d.Images = []gltfImage{{len(d.BufferViews), "image/png"}}
	d.BufferViews = append(d.BufferViews, map[string]int64{"buffer": 0, "byteOffset": offset, "byteLength": length})
	d.Samplers = json.RawMessage(`[{"magFilter":9729,"minFilter":9729}]`)
	d.Textures = json.RawMessage(`[{"source":0,"sampler":0}]`)
	d.Materials = json.RawMessage(`[{"pbrMetallicRoughness":{"baseColorTexture":{"index":0},"metallicFactor":0}}]`)
}

// buildGLTF describes the arrays that are not empty, and returns their length in bytes.
func (m *Mesh) buildGLTF(arrays []glbArray) (d gltfDocument, length int64) {
	d = gltfDocument{
		Asset:     map[string]string{"version": "2.0", "generator": strings.Join(m.listHeaderComments(), "; ")},
		Scenes:    json.RawMessage(`[{"nodes":[0]}]`),
		Nodes:     []gltfNode{{Translation: m.Origin}},
		Materials: json.RawMessage(`[{"pbrMetallicRoughness":{"metallicFactor":0}}]`),
	}
	primitive := gltfPrimitive{Attributes: map[string]int{}, Mode: glPoints}
	for _, a := range arrays {
		if a.count == 0 {
			continue
		}
		index, size := len(d.Accessors), 4*int64(a.dimension*a.count)
		accessor, target := gltfAccessor{BufferView: index, ComponentType: glFloat, Count: a.count, Type: "VEC" + strconv.Itoa(a.dimension)}, int64(glArrayBuffer)
		if a.attribute == "" {
			accessor.ComponentType, accessor.Count, accessor.Type, target = glUnsignedInt, 3*a.count, "SCALAR", glIndexBuffer
			primitive.Indices, primitive.Mode = index, glTriangles
		} else {
			primitive.Attributes[a.attribute] = index
		}
		d.Accessors = append(d.Accessors, accessor)
		d.BufferViews = append(d.BufferViews, map[string]int64{"buffer": 0, "byteOffset": length, "byteLength": size, "target": target})
		length += size
	}
	box := m.bounds()
	for k := range 3 {
		d.Accessors[0].Min = append(d.Accessors[0].Min, float64(box[0][k]))
		d.Accessors[0].Max = append(d.Accessors[0].Max, float64(box[1][k]))
	}
	d.Meshes = []map[string][]gltfPrimitive{{"primitives": {primitive}}}
	return d, length
}

// bounds returns the lowest and the highest corner of the box around a mesh that has a vertex.
func (m *Mesh) bounds() [2][3]float32 {
	low, high := m.Positions[0], m.Positions[0]
	for _, p := range m.Positions {
		for k, v := range p {
			low[k], high[k] = min(low[k], v), max(high[k], v)
		}
	}
	return [2][3]float32{low, high}
}
