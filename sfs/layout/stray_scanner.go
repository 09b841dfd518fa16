package layout

import (
	"errors"

	"github.com/chiaro/chiaro/sfs/format"
)

// Stray Scanner: depth/N.png, confidence/N.png, rgb.mp4, camera_matrix.csv and odometry.csv. Frames that
// were extracted into rgb/ are preferred to the video.
func init() {
	definitions = append(definitions, definition{"Stray Scanner", specific, listStrayScanner})
}

// arkitDefaults applies to the apps that save ARKit's depth as 16-bit PNG.
var arkitDefaults = Defaults{IntegerUnit: 0.001, SensorOrientation: true}

func listStrayScanner(root *directory) (*Recording, error) {
	odometry, camera := root.file("odometry.csv"), root.file("camera_matrix.csv")
	if odometry == "" || camera == "" || !root.has("depth") {
		return nil, nil
	}
	trajectory, err := root.reader.ReadTrajectory(odometry)
	if err != nil && !errors.Is(err, format.ErrNoPoses) {
		return nil, err
	}
	cameraByNumber := map[int]format.Calibration{}
	for _, p := range trajectory.Poses {
		cameraByNumber[int(p.Time)] = format.Calibration{Camera: p.Camera}
	}
	r := &Recording{CameraFiles: []string{camera}, Manifests: []string{odometry}, TrajectoryFile: odometry, Defaults: arkitDefaults}
	images := root.subdirectory(roleWords[imageRole]...).rasters()
	r.Frames = pairFiles(filesByRole{depthRole: root.subdirectory("depth").rasters(), imageRole: images, confidenceRole: root.subdirectory("confidence").rasters()})
	for i := range r.Frames {
		f := &r.Frames[i]
		if video := root.file("rgb.mp4"); video != "" && len(images) == 0 && f.number() >= 0 {
			f.Image = format.VideoFramePath(video, f.number())
		}
		if c := cameraByNumber[f.number()]; min(c.Fx, c.Fy) > 2 {
			f.Calibration, f.CalibrationFile = c, odometry
		}
	}
	return r, nil
}
