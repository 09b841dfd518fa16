package layout

import "fmt"

// 3D Scanner App's "All data" export: depth_N.png, conf_N.png and frame_N.json, with frame_N.jpg for
// some of the frames.
func init() {
	definitions = append(definitions, definition{"3D Scanner App", specific, listScannerApp})
}

func listScannerApp(root *directory) (*Recording, error) {
	depths := root.matching("depth_[0-9]*.png")
	if len(depths) == 0 {
		return nil, nil
	}
	cameras := root.matching("frame_[0-9]*.json")
	if len(cameras) == 0 {
		return nil, nil
	}
	frames := pairFiles(filesByRole{
		depthRole: depths, imageRole: root.matching("frame_[0-9]*.jpg"), confidenceRole: root.matching("conf_[0-9]*.png"),
		cameraRole: cameras, poseRole: cameras,
	})
	for i, f := range frames {
		if f.CameraFile == "" {
			frames[i].Err = fmt.Errorf("%s has no frame_%s.json with its camera", f.Depth, f.Name)
		}
	}
	return &Recording{Frames: frames, CameraFiles: []string{}, Defaults: arkitDefaults, PoseConventionDeclared: true}, nil
}
