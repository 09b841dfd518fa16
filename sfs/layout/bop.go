package layout

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/chiaro/chiaro/sfs/format"
)

// BOP: a directory for each role, and scene_camera.json with each frame's camera, depth scale and pose.
func init() { definitions = append(definitions, definition{"BOP", specific, listBOP}) }

func listBOP(root *directory) (*Recording, error) {
	path := root.file("scene_camera.json")
	if path == "" {
		return nil, nil
	}
	r, err := listRoleDirectories(root)
	if r == nil && err == nil {
		r, err = listNamedFiles(root)
	}
	if r == nil || len(r.Frames) == 0 {
		return nil, err
	}
	cameras, err := root.reader.ReadCalibrations(path)
	if err != nil {
		return nil, err
	}
	byNumber := map[string]format.Calibration{}
	for _, c := range cameras {
		byNumber[frameTime(c.Name, -1)] = c
	}
	for i := range r.Frames {
		f := &r.Frames[i]
		if c, ok := byNumber[f.Time]; ok {
			f.Calibration, f.CalibrationFile = c, path
		} else {
			f.Err = cmp.Or(f.Err, fmt.Errorf("%s has no camera for %s", path, filepath.Base(f.Depth)))
		}
	}
	r.Manifests, r.TrajectoryFile = []string{path}, path
	return r, nil
}
