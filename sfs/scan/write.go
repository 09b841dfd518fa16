package scan

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/sequence"
)

// MeshNames lists the [export.Outputs] that a model can be written as, the default first.
var MeshNames = []string{"mesh.ply", pointsName, "mesh.obj", "mesh.glb"}

const pointsName = "points.ply"

// IsTextured reports whether the output with one of MeshNames can hold a texture.
func IsTextured(name string) bool { return filepath.Ext(name) != ".ply" }

// ListMeshFiles returns the files of the output with one of MeshNames, under any path with the same
// extension.
func ListMeshFiles(path, name string, mesh *export.Mesh, ascii bool) []export.File {
	if name == pointsName {
		points := *mesh
		points.Faces, points.Texture, mesh = nil, nil, &points
	}
	return export.ListMeshFiles(path, mesh, ascii)
}

// Mesh extracts the model, in the poses' world frame, with normals and colours and without specks.
func (m *Model) Mesh() (*export.Mesh, error) {
	var s *fusion.Surface
	if err := m.WithVolume(func(v *fusion.Volume) (err error) {
		s, err = v.Extract()
		return err
	}); err != nil {
		return nil, err
	}
	if len(s.Faces) == 0 {
		return nil, errors.New("the model has no surface; its voxels may be too large for the scene")
	}
	s.RemoveSpecks()
	mesh := &export.Mesh{
		Origin: s.Origin, Positions: s.Positions, Normals: s.Normals, Faces: s.Faces, Colours: make([][3]uint8, len(s.Colours)),
		Axes: "the world of the camera poses",
	}
	for i := range s.Colours {
		format.ToSRGB(mesh.Colours[i][:], s.Colours[i][:], 1)
	}
	mesh.ApplyOrigin()
	return mesh, nil
}

// TrajectoryFile returns the poses of the fused frames as a TUM trajectory, in which each skipped
// frame is a comment.
func (m *Model) TrajectoryFile(path string, s *sequence.Sequence) export.File {
	return export.File{Path: path, Write: func(w io.Writer) error {
		_, err := io.WriteString(w, sequence.TrajectoryHeader)
		for _, result := range m.FrameResults() {
			switch entry := s.Entries[result.Index]; {
			case err != nil:
			case result.isFused():
				err = entry.WritePose(w, result.Pose)
			default:
				_, err = fmt.Fprintf(w, "# skipped %s: %q\n", entry.Time, result.SkipReason)
			}
		}
		return err
	}}
}
