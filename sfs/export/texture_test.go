package export

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"image"
	"image/png"
	"strings"
	"testing"
)

// newTexturedQuad returns two faces with a seam between them.
func newTexturedQuad() *Mesh {
	return &Mesh{
		Positions: [][3]float32{{0.25, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}},
		Normals:   [][3]float32{{0, 0, 1}, {0, 0, 1}, {0, 0, 1}, {0, 0, 1}},
		Faces:     [][3]uint32{{0, 1, 2}, {2, 1, 3}},
		Texture: &Texture{
			Image:       image.NewRGBA(image.Rect(0, 0, 3, 2)),
			Coordinates: [][2]float32{{0, 0.25}, {0.5, 0}, {0, 0.5}, {0.5, 1}, {1, 0.5}, {1, 1}},
			Faces:       [][3]uint32{{0, 1, 2}, {3, 4, 5}},
		},
	}
}

func encodeMeshFiles(t *testing.T, path string, m *Mesh) map[string][]byte {
	t.Helper()
	contents := map[string][]byte{}
	for _, file := range ListMeshFiles(path, m, false) {
		var content bytes.Buffer
		if err := file.Write(&content); err != nil {
			t.Fatal(err)
		}
		contents[file.Path] = content.Bytes()
	}
	return contents
}

func TestTexturedOBJRefersToItsFiles(t *testing.T) {
	files := encodeMeshFiles(t, "out/a b.obj", newTexturedQuad())
	for _, expected := range []string{"\nmtllib a_b.mtl\n", "\nvt 0 0.75\n", "\nf 3/4/3 2/5/2 4/6/4\n"} {
		if text := string(files["out/a b.obj"]); !strings.Contains(text, expected) {
			t.Errorf("%q is missing from\n%s", expected, text)
		}
	}
	if _, err := png.Decode(bytes.NewReader(files["out/a_b-texture.png"])); err != nil || !bytes.Contains(files["out/a_b.mtl"], []byte("map_Kd a_b-texture.png\n")) {
		t.Errorf("the material is %q, and the image gives %v", files["out/a_b.mtl"], err)
	}
}

func TestTexturedGLBSplitsSeamsAndEmbedsItsImage(t *testing.T) {
	content := encodeMeshFiles(t, "mesh.glb", newTexturedQuad())["mesh.glb"]
	jsonEnd := 20 + binary.LittleEndian.Uint32(content[12:])
	var document gltfDocument
	if err := json.Unmarshal(content[20:jsonEnd], &document); err != nil {
		t.Fatal(err)
	}
	for name, accessor := range document.Meshes[0]["primitives"][0].Attributes {
		if count := document.Accessors[accessor].Count; count != 6 {
			t.Errorf("%s has %d elements, expected 6", name, count)
		}
	}
	view := document.BufferViews[document.Images[0].BufferView]
	if atlas, err := png.Decode(bytes.NewReader(content[jsonEnd+8:][view["byteOffset"]:][:view["byteLength"]])); err != nil || atlas.Bounds().Dx() != 3 || len(content)%4 != 0 {
		t.Errorf("the file has %d bytes, and its image gives %v", len(content), err)
	}
}

func TestBinaryPLYWithOriginHasDoublePositions(t *testing.T) {
	mesh := newTexturedQuad()
	mesh.Origin = [3]float64{500_000.001, 5_400_000.002, 80}
	_, body, _ := bytes.Cut(encodeMeshFiles(t, "mesh.ply", mesh)["mesh.ply"], []byte("end_header\n"))
	var vertices [4]struct {
		Position [3]float64
		Normal   [3]float32
	}
	if _, err := binary.Decode(body, binary.LittleEndian, &vertices); err != nil || vertices[3].Position != [3]float64{500_001.001, 5_400_001.002, 80} || vertices[3].Normal[2] != 1 {
		t.Errorf("the vertices are %v (error %v)", vertices, err)
	}
}
