package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs/format"
)

// nerfstudio and Instant NGP: transforms.json lists each frame's image, depth, camera and pose.
func init() { definitions = append(definitions, definition{"nerfstudio", specific, listNerfstudio}) }

func listNerfstudio(root *directory) (*Recording, error) {
	path := root.file("transforms.json")
	if path == "" {
		return nil, nil
	}
	var transforms format.Transforms
	if err := root.reader.ReadJSON(path, &transforms); err != nil {
		return nil, err
	}
	r := &Recording{Manifests: []string{path}, TrajectoryFile: path, Defaults: Defaults{IntegerUnit: 0.001}}
	slices.SortStableFunc(transforms.Frames, func(a, b format.TransformsFrame) int {
		return strings.Compare(sortKey(a.ImagePath), sortKey(b.ImagePath))
	})
	for _, entry := range transforms.Frames {
		f := Frame{Depth: root.resolve(cmp.Or(entry.DepthPath, entry.NGPDepthPath)), Image: root.resolve(entry.ImagePath), Mask: root.resolve(entry.MaskPath)}
		if f.Depth == "" {
			continue
		}
		f.Name, f.CalibrationFile = frameName(f.Depth), path
		f.Time = frameTime(f.Name, len(r.Frames))
		if f.Calibration, f.Err = transforms.Calibration(entry); f.Err != nil {
			f.Err = fmt.Errorf("%s: %w", path, f.Err)
		}
		r.Frames = append(r.Frames, f)
	}
	if omitted := len(transforms.Frames) - len(r.Frames); omitted > 0 {
		r.addNote("%d frames of transforms.json have no depth_file_path, and are omitted.", omitted)
	}
	return r, nil
}
