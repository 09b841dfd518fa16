package layout

import (
	"path/filepath"
	"strings"

	"github.com/chiaro/chiaro/sfs/format"
)

// Replica as rendered for iMAP and NICE-SLAM: results/depthN.png, results/frameN.jpg and traj.txt, with
// cam_params.json above the scenes.
func init() { definitions = append(definitions, definition{"Replica", specific, listReplica}) }

func listReplica(root *directory) (*Recording, error) {
	scene, results := root, root.subdirectory("results")
	if strings.EqualFold(filepath.Base(root.path), "results") {
		scene, results = root.parent(), root
	}
	files := filesByRole{depthRole: results.matching("depth[0-9]*.png"), imageRole: results.matching("frame[0-9]*.jpg")}
	if len(files[depthRole]) == 0 || len(files[imageRole]) == 0 {
		return nil, nil
	}
	r := &Recording{Frames: pairFiles(files), TrajectoryFile: scene.file("traj.txt"), posesByNumber: true}
	if path := scene.parent().file("cam_params.json"); path != "" && scene.file("cam_params.json") == "" {
		r.CameraFiles = []string{path}
	}
	// Other tools save their own recordings in this layout, so the defaults need Replica's size.
	camera := format.Calibration{Fx: 600, Fy: 600, Cx: 599.5, Cy: 339.5, Width: 1200, Height: 680}
	if root.hasSize(r.Frames[0].Depth, camera) {
		r.Defaults = Defaults{IntegerUnit: 1 / 6553.5, Camera: camera}
	}
	return r, nil
}
