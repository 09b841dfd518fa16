package layout

import (
	"github.com/chiaro/chiaro/sfs/format"
)

// ICL-NUIM's TUM-compatible download: rgb/, depth/ and NAME.gt.freiburg, without TUM's lists.
func init() { definitions = append(definitions, definition{"ICL-NUIM", specific, listICLNUIM}) }

func listICLNUIM(root *directory) (*Recording, error) {
	trajectories := root.matching("*.gt.freiburg")
	if len(trajectories) == 0 || root.file("depth.txt") != "" && root.file("rgb.txt") != "" {
		return nil, nil
	}
	r, err := listRoleDirectories(root)
	if r != nil {
		// The poses belong to the published camera, whose fy is negative.
		camera := format.Calibration{Fx: 481.2, Fy: -480, Cx: 319.5, Cy: 239.5, Width: 640, Height: 480}
		r.TrajectoryFile, r.Defaults = trajectories[0], Defaults{IntegerUnit: tumUnit, Camera: camera}
	}
	return r, err
}
