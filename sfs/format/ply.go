package format

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// PLYMesh is a triangle mesh. Normals and Colours, which run from 0 to 255, are nil or one per position.
type PLYMesh struct {
	Positions, Normals, Colours [][3]float64
	Faces                       [][3]uint32
	Comments                    []string
}

type plyProperty struct {
	name                 string
	valueType, countType plyType // countType is set for a list
}

type plyElement struct {
	name       string
	count      int
	properties []plyProperty
}

// plyType is a scalar type: 'i', 'u' or 'f', and its bytes.
type plyType struct {
	kind byte
	size int
}

var plyTypes = map[string]plyType{
	"char": {'i', 1}, "int8": {'i', 1}, "uchar": {'u', 1}, "uint8": {'u', 1}, "short": {'i', 2}, "int16": {'i', 2}, "ushort": {'u', 2}, "uint16": {'u', 2},
	"int": {'i', 4}, "int32": {'i', 4}, "uint": {'u', 4}, "uint32": {'u', 4}, "float": {'f', 4}, "float32": {'f', 4}, "double": {'f', 8}, "float64": {'f', 8},
}

// ReadPLY reads the vertices and faces of an ASCII or little-endian PLY file. It splits polygons into fans.
func ReadPLY(path string) (*PLYMesh, error) {
	return readFile(new(Reader), path, unlimitedBytes, func(file *io.SectionReader) (*PLYMesh, error) { return decodePLY(file) })
}

// plyDecoder reads values, and returns zeros after its first error.
type plyDecoder struct {
	reader  *bufio.Reader
	isASCII bool
	err     error
}

func decodePLY(r io.Reader) (*PLYMesh, error) {
	d, mesh := &plyDecoder{reader: bufio.NewReaderSize(r, 1<<16)}, new(PLYMesh)
	elements, err := d.readHeader(mesh)
	if err != nil {
		return nil, err
	}
	for _, element := range elements {
		if d.readElement(element, mesh); d.err != nil {
			return nil, d.err
		}
	}
	for _, face := range mesh.Faces {
		if index := max(face[0], face[1], face[2]); int64(index) >= int64(len(mesh.Positions)) {
			return nil, fmt.Errorf("a face uses vertex %d, but there are %d", index, len(mesh.Positions))
		}
	}
	return mesh, nil
}

func (d *plyDecoder) readHeader(mesh *PLYMesh) (elements []plyElement, err error) {
	if signature, _ := d.reader.Peek(3); string(signature) != "ply" {
		return nil, errors.New("it is not a PLY file")
	}
	for {
		line, err := d.reader.ReadSlice('\n')
		if err != nil {
			return nil, errTruncated
		}
		words, isValid := append(strings.Fields(string(line)), "", "", "", "", ""), true
		switch words[0] {
		case "end_header":
			return elements, nil
		case "comment":
			mesh.Comments = append(mesh.Comments, strings.TrimSpace(strings.Join(words[1:], " ")))
		case "format":
			d.isASCII = words[1] == "ascii"
			isValid = d.isASCII || words[1] == "binary_little_endian"
		case "element":
			count, err := strconv.ParseUint(words[2], 10, 31)
			isValid = err == nil && !slices.ContainsFunc(elements, func(e plyElement) bool { return e.name == words[1] })
			elements = append(elements, plyElement{name: words[1], count: int(count)})
		case "property":
			property := plyProperty{name: words[2], valueType: plyTypes[words[1]]}
			if words[1] == "list" {
				property = plyProperty{words[4], plyTypes[words[3]], plyTypes[words[2]]}
			}
			if isValid = elements != nil && property.valueType.size > 0 && (words[1] != "list" || property.countType.size > 0); isValid {
				elements[len(elements)-1].properties = append(elements[len(elements)-1].properties, property)
			}
		}
		if !isValid {
			return nil, fmt.Errorf("the header line %q is invalid or not supported", strings.TrimSpace(string(line)))
		}
	}
}

// readElement appends as it reads, so that a false count cannot allocate more than the file holds.
func (d *plyDecoder) readElement(element plyElement, mesh *PLYMesh) {
	attributes := []*[][3]float64{&mesh.Positions, &mesh.Normals, &mesh.Colours}
	slots, isPresent := make([]int, len(element.properties)), [3]bool{true}
	for i, property := range element.properties {
		if slots[i] = slices.Index([]string{"x", "y", "z", "nx", "ny", "nz", "red", "green", "blue"}, property.name); slots[i] >= 0 {
			isPresent[slots[i]/3] = true
		}
	}
	for n := 0; n < element.count && d.err == nil && element.properties != nil; n++ {
		var vertex [3][3]float64
		for i, property := range element.properties {
			if property.countType.size > 0 {
				d.readList(property, mesh, element.name == "face" && strings.HasPrefix(property.name, "vertex_ind"))
			} else if value := d.readValue(property.valueType); slots[i] >= 0 {
				vertex[slots[i]/3][slots[i]%3] = value
			}
		}
		if element.name != "vertex" {
			continue
		}
		if position := vertex[0]; math.IsNaN(0 * (position[0] + position[1] + position[2])) {
			d.err = fmt.Errorf("vertex %d is not finite", n)
		}
		for k, attribute := range attributes {
			if isPresent[k] {
				*attribute = append(*attribute, vertex[k])
			}
		}
	}
}

func (d *plyDecoder) readList(property plyProperty, mesh *PLYMesh, isPolygon bool) {
	var triangle [3]uint32
	for corner, count := 0, d.readValue(property.countType); float64(corner) < count && d.err == nil; corner++ {
		value := d.readValue(property.valueType)
		if !isPolygon {
			continue
		}
		if !(value >= 0 && value <= math.MaxUint32) {
			d.err = fmt.Errorf("a face uses vertex %g", value)
		}
		if triangle[min(corner, 2)] = uint32(value); corner >= 2 {
			mesh.Faces, triangle[1] = append(mesh.Faces, triangle), triangle[2]
		}
	}
}

func (d *plyDecoder) readValue(t plyType) (value float64) {
	if d.err != nil {
		return 0
	}
	if d.isASCII {
		return d.readWord()
	}
	content, err := d.reader.Peek(t.size)
	if err != nil {
		d.err = errTruncated
		return 0
	}
	var padded [8]byte
	copy(padded[:], content)
	_, _ = d.reader.Discard(t.size) // they are buffered
	bits := binary.LittleEndian.Uint64(padded[:])
	switch shift := 64 - 8*t.size; {
	case t.kind == 'u':
		return float64(bits)
	case t.kind == 'i':
		return float64(int64(bits<<shift) >> shift)
	case t.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

func (d *plyDecoder) readWord() float64 {
	word := make([]byte, 0, 32)
	for len(word) < 256 {
		next, err := d.reader.ReadByte()
		if err != nil || next <= ' ' && len(word) > 0 {
			break
		}
		if next > ' ' {
			word = append(word, next)
		}
	}
	value, err := strconv.ParseFloat(string(word), 64)
	if len(word) == 0 {
		d.err = errTruncated
	} else if err != nil {
		d.err = fmt.Errorf("%q is not a number", string(word))
	}
	return value
}
