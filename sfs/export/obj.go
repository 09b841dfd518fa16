package export

import (
	"io"
	"path/filepath"
	"strconv"
	"strings"
)

// WriteOBJ writes the mesh as Wavefront OBJ, with each colour after its position, as MeshLab, Open3D
// and Blender read it.
func (m *Mesh) WriteOBJ(w io.Writer) error { return m.writeOBJ(w, "") }

// listTexturedOBJFiles returns the image, the material and the OBJ. The first two get names without
// spaces, which readers would take for separators.
func (m *Mesh) listTexturedOBJFiles(path string) []File {
	directory, name := filepath.Split(path)
	stem := strings.Join(strings.Fields(toSingleLine(strings.TrimSuffix(name, filepath.Ext(name)))), "_")
	imageName, materialName := stem+"-texture.png", stem+".mtl"
	return []File{
		{directory + imageName, m.Texture.writePNG},
		BytesFile(directory+materialName, []byte("# made by Chiaro\nnewmtl atlas\nKd 1 1 1\nKs 0 0 0\nillum 1\nmap_Kd "+imageName+"\n")),
		{path, func(w io.Writer) error { return m.writeOBJ(w, materialName) }},
	}
}

// writeOBJ writes texture coordinates in place of colours if materialName is set.
func (m *Mesh) writeOBJ(w io.Writer, materialName string) error {
	if err := m.validate(); err != nil {
		return err
	}
	header, isTextured := "# "+strings.Join(m.listHeaderComments(), "\n# ")+"\n", materialName != ""
	if isTextured {
		header += "mtllib " + materialName + "\nusemtl atlas\n"
	}
	if _, err := io.WriteString(w, header); err != nil {
		return err
	}
	var channelTexts [256]string
	for i := range channelTexts {
		// A quarter step up, so that readers which truncate and readers which round both get i.
		channelTexts[i] = strconv.FormatFloat(min((float64(i)+0.25)/255, 1), 'f', 4, 64) + " "
	}
	err := writeRecords(w, len(m.Positions), func(dst []byte, i int) []byte {
		if dst = m.appendPositionText(append(dst, "v "...), i); len(m.Colours) > 0 && !isTextured {
			for _, c := range m.Colours[i] {
				dst = append(dst, channelTexts[c]...)
			}
		}
		if dst = endLine(dst); len(m.Normals) > 0 {
			dst = endLine(appendText(append(dst, "vn "...), m.Normals[i][:]...))
		}
		return dst
	})
	if err == nil && isTextured {
		err = writeRecords(w, len(m.Texture.Coordinates), func(dst []byte, i int) []byte {
			uv := m.Texture.Coordinates[i]
			return endLine(appendText(append(dst, "vt "...), uv[0], 1-uv[1]))
		})
	}
	if err != nil {
		return err
	}
	return writeRecords(w, len(m.Faces), func(dst []byte, i int) []byte {
		dst = append(dst, 'f')
		for corner, v := range m.Faces[i] {
			if dst = strconv.AppendUint(append(dst, ' '), uint64(v)+1, 10); isTextured || len(m.Normals) > 0 {
				dst = append(dst, '/')
			}
			if isTextured {
				dst = strconv.AppendUint(dst, uint64(m.Texture.Faces[i][corner])+1, 10)
			}
			if len(m.Normals) > 0 {
				dst = strconv.AppendUint(append(dst, '/'), uint64(v)+1, 10)
			}
		}
		return append(dst, '\n')
	})
}
