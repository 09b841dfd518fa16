package layout

import (
	"github.com/chiaro/chiaro/sfs/format"
)

// RealSense Viewer's snapshots and rs-convert's frames: NAME_Depth.raw with its metadata, and
// NAME_Color.png. NAME_Depth.png is a colour preview.
func init() { definitions = append(definitions, definition{"RealSense", specific, listRealSense}) }

func listRealSense(root *directory) (*Recording, error) {
	depths := root.matching("*depth*.raw")
	if len(depths) == 0 {
		return nil, nil
	}
	exists := map[string]bool{}
	for _, path := range root.files {
		exists[path] = true
	}
	r := &Recording{CameraFiles: []string{}, Defaults: Defaults{SensorOrientation: true}}
	images := root.matching("*color*.png")
	for i, f := range pairFiles(filesByRole{depthRole: depths, imageRole: images}) {
		if f.CameraFile = format.RealSenseMetadataPath(f.Depth); !exists[f.CameraFile] && i == 0 {
			return nil, nil
		}
		// Viewer saves each stream under a name that the user types.
		if len(depths) == 1 && len(images) == 1 {
			f.Image = images[0]
		}
		if path := format.RealSenseMetadataPath(f.Image); f.Image != "" && exists[path] {
			f.ImageCameraFile = path
		}
		r.Frames = append(r.Frames, f)
	}
	return r, nil
}
