package format

import (
	"reflect"
	"strings"
	"testing"
)

const asciiQuad = "ply\r\nformat ascii 1.0\r\ncomment a quad\r\nelement vertex 4\r\nproperty double x\r\nproperty double y\r\nproperty double z\r\nproperty float quality\r\n" +
	"element face 1\r\nproperty list uchar int vertex_indices\r\nend_header\r\n4000000.5 0 0 9\r\n1 0 0 9\r\n1 1 0 9\r\n0 1 -2e-1 9\r\n4 0 1 2 3"

const binaryTriangle = "ply\nformat binary_little_endian 1.0\nelement vertex 3\nproperty float x\nproperty short y\nproperty uchar red\n" +
	"element face 1\nproperty list uchar uint vertex_index\nend_header\n" +
	"\x00\x00\x80\x3f\xfe\xff\xff" + "\x00\x00\x00\x00\x01\x00\x00" + "\x00\x00\x00\x00\x00\x00\x07" + "\x03\x02\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00"

func TestPLYIsDecoded(t *testing.T) {
	for content, expected := range map[string]PLYMesh{
		asciiQuad: {
			Positions: [][3]float64{{4000000.5, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, -0.2}}, Faces: [][3]uint32{{0, 1, 2}, {0, 2, 3}}, Comments: []string{"a quad"},
		},
		binaryTriangle: {
			Positions: [][3]float64{{1, -2, 0}, {0, 1, 0}, {0, 0, 0}}, Colours: [][3]float64{{255}, {0}, {7}}, Faces: [][3]uint32{{2, 1, 0}},
		},
	} {
		if actual, err := decodePLY(strings.NewReader(content)); err != nil || !reflect.DeepEqual(*actual, expected) {
			t.Errorf("got %+v and %v, expected %+v", actual, err, expected)
		}
	}
}

func TestInvalidPLYNamesTheCause(t *testing.T) {
	for expected, content := range map[string]string{
		"not a PLY":         "solid cube",
		"truncated":         strings.Replace(binaryTriangle, "vertex 3", "vertex 2000000000", 1),
		"binary_big_endian": strings.Replace(binaryTriangle, "little", "big", 1),
		"uses vertex 4":     strings.Replace(asciiQuad, "1 2 3", "1 2 4", 1),
		"uses vertex -1":    strings.Replace(asciiQuad, "1 2 3", "1 2 -1", 1),
		"not finite":        strings.Replace(asciiQuad, "-2e-1", "nan", 1),
		`"0,2"`:             strings.Replace(asciiQuad, "-2e-1", "0,2", 1),
	} {
		if _, err := decodePLY(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func FuzzPLY(f *testing.F) {
	f.Add(asciiQuad)
	f.Add(binaryTriangle)
	f.Fuzz(func(t *testing.T, content string) {
		mesh, err := decodePLY(strings.NewReader(content))
		if err != nil {
			return
		}
		for _, attribute := range [][][3]float64{mesh.Normals, mesh.Colours} {
			if attribute != nil && len(attribute) != len(mesh.Positions) {
				t.Errorf("%d positions have an attribute of length %d", len(mesh.Positions), len(attribute))
			}
		}
	})
}
