package layout

import (
	"fmt"

	"github.com/chiaro/chiaro/sfs/format"
)

// Record3D: an .r3d archive, packed or not, with "metadata" and rgbd/N.depth, N.jpg and N.conf; or the
// EXR export with metadata.json, depth/N.exr and rgb/N.jpg.
func init() { definitions = append(definitions, definition{"Record3D", specific, listRecord3D}) }

func listRecord3D(root *directory) (*Recording, error) {
	path := root.file("metadata", "metadata.json")
	if path == "" {
		return nil, nil
	}
	rgbd := root.subdirectory("rgbd")
	files := filesByRole{depthRole: rgbd.matching("*.depth"), imageRole: rgbd.matching("*.jpg"), confidenceRole: rgbd.matching("*.conf")}
	if len(files[depthRole]) == 0 {
		files = filesByRole{depthRole: root.subdirectory("depth").matching("*.exr"), imageRole: root.subdirectory("rgb").rasters()}
	}
	if len(files[depthRole]) == 0 {
		return nil, nil
	}
	var metadata format.Record3DMetadata
	if err := root.reader.ReadJSON(path, &metadata); err != nil || metadata.Matrix == nil {
		return nil, err
	}
	r := &Recording{Frames: pairFiles(files), Manifests: []string{path}, TrajectoryFile: path, Defaults: Defaults{FloatUnit: 1, SensorOrientation: true}}
	for i := range r.Frames {
		c, err := metadata.Calibration(max(r.Frames[i].number(), 0))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		r.Frames[i].Calibration, r.Frames[i].CalibrationFile = c, path
	}
	return r, nil
}
