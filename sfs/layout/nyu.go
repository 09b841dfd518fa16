package layout

import (
	"github.com/chiaro/chiaro/sfs/format"
)

// NYU Depth v2 as depth networks use it: sync_depth_N.png and rgb_N.jpg at 640x480, in one directory or
// in depth/ and rgb/.
func init() { definitions = append(definitions, definition{"NYU Depth v2", specific, listNYU}) }

func listNYU(root *directory) (*Recording, error) {
	const depthPattern = "sync_depth_[0-9]*.png"
	depths, images := root.matching(depthPattern), root.matching("rgb_[0-9]*")
	if len(depths) == 0 {
		depths, images = root.subdirectory("depth").matching(depthPattern), root.subdirectory("rgb").rasters()
	}
	camera := format.Calibration{Fx: 518.8579, Fy: 519.46961, Cx: 325.58245, Cy: 253.73617, Width: 640, Height: 480}
	if len(depths) == 0 || !root.hasSize(depths[0], camera) {
		return nil, nil
	}
	return &Recording{Frames: pairFiles(filesByRole{depthRole: depths, imageRole: images}), Defaults: Defaults{IntegerUnit: 0.001, Camera: camera}}, nil
}
