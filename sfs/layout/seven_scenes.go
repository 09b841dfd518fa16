package layout

import (
	"math"
	"slices"

	"github.com/chiaro/chiaro/sfs/format"
)

// 7-Scenes: frame-NNNNNN.depth.png at 640x480, with .color and .pose.txt files and no calibration.
func init() { definitions = append(definitions, definition{"7-Scenes", specific, listSevenScenes}) }

func listSevenScenes(root *directory) (*Recording, error) {
	depths := root.matching("frame-[0-9][0-9][0-9][0-9][0-9][0-9].depth.png")
	if len(depths) == 0 || slices.ContainsFunc(root.files, IsNamedLikeCamera) || root.parent().file(parentCameraNames...) != "" {
		return nil, nil
	}
	camera := format.Calibration{Fx: 585, Fy: 585, Cx: 320, Cy: 240, Width: 640, Height: 480}
	if !root.hasSize(depths[0], camera) {
		return nil, nil
	}
	// Other data sets use the same names. Without poses, 7-Scenes is identified by its invalid marker.
	if len(root.matching("frame-*.pose.txt")) == 0 {
		if depth, err := root.reader.ReadRaster(depths[0], format.DecodeOptions{}); err != nil || !slices.Contains(depth.Pixels.Values, math.MaxUint16) {
			return nil, nil
		}
	}
	return &Recording{Frames: pairNamedFiles(root), Defaults: Defaults{Camera: camera}}, nil
}
