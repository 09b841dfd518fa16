package layout

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs/format"
)

// COLMAP's dense workspace: stereo/depth_maps/IMAGE.geometric.bin, images/IMAGE and the model in sparse/.
func init() { definitions = append(definitions, definition{"COLMAP", specific, listCOLMAP}) }

func listCOLMAP(root *directory) (*Recording, error) {
	if !root.has("stereo") || !root.has("sparse") {
		return nil, nil
	}
	depths, model := root.subdirectory("stereo").subdirectory("depth_maps"), root.subdirectory("sparse")
	if model.file("images.bin", "images.txt") == "" {
		model = model.subdirectory("0")
	}
	imagesPath, camerasPath := model.file("images.bin", "images.txt"), model.file("cameras.bin", "cameras.txt")
	if depths.path == "" || imagesPath == "" || camerasPath == "" {
		return nil, nil
	}
	cameras, err := root.reader.ReadCalibrations(camerasPath)
	if err != nil {
		return nil, err
	}
	trajectory, err := root.reader.ReadTrajectory(imagesPath)
	if err != nil {
		return nil, err
	}
	cameraByName, depthExists := map[string]format.Calibration{}, map[string]bool{}
	for _, c := range cameras {
		cameraByName[c.Name] = c
	}
	for _, path := range append(depths.subdirectories, depths.path) {
		for _, file := range depths.child(path).files {
			depthExists[file] = true
		}
	}
	// Depth and poses share the model's arbitrary scale.
	r := &Recording{Manifests: []string{imagesPath, camerasPath}, TrajectoryFile: imagesPath, Defaults: Defaults{FloatUnit: 1, SensorOrientation: true}}
	slices.SortFunc(trajectory.Poses, func(a, b format.KeyedPose) int { return strings.Compare(sortKey(a.Name), sortKey(b.Name)) })
	for _, image := range trajectory.Poses {
		f := Frame{Name: frameName(image.Name), Time: frameTime(Stem(image.Name), len(r.Frames)), CalibrationFile: camerasPath}
		for _, suffix := range []string{".geometric.bin", ".photometric.bin"} {
			if path := depths.resolve(image.Name + suffix); depthExists[path] {
				f.Depth = cmp.Or(f.Depth, path)
			}
		}
		if images := findPath(root.subdirectories, "images"); images != "" {
			f.Image = filepath.Join(images, image.Name)
		}
		var ok bool
		if f.Calibration, ok = cameraByName[image.CameraName]; !ok {
			f.Err = fmt.Errorf("%s has no %s for %s", camerasPath, image.CameraName, image.Name)
		}
		if f.Depth != "" {
			r.Frames = append(r.Frames, f)
		}
	}
	return r, nil
}
