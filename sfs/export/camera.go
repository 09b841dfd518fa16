package export

import (
	"io"
	"path/filepath"
	"slices"

	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
)

const (
	// CameraFile is the name of the result's camera in an output directory.
	CameraFile = "camera.json"
	// AlternateCameraFile takes its place where CameraFile was not requested and the user has such a file.
	AlternateCameraFile = "refined-camera.json"
)

// writeCamera writes the camera in Open3D's format, with the counts per metre of depth.png.
func (e *exporter) writeCamera(w io.Writer) error {
	s := e.Snapshot
	return format.WriteJSON(w, struct {
		input.Size
		Matrix [9]float64 `json:"intrinsic_matrix"`
		Scale  float64    `json:"depth_scale"`
	}{input.Size{Width: s.Width, Height: s.Height}, [9]float64{s.Camera.Fx, 0, 0, 0, s.Camera.Fy, 0, s.Camera.Cx, s.Camera.Cy, 1}, 1 / e.getDepthUnit()})
}

// hasChangedCamera reports whether the input's camera file does not describe the result's pixels.
func (r Result) hasChangedCamera() bool {
	s, report := r.Snapshot, r.Input.Report
	return s.Camera != s.Frame.Camera || s.Width != s.Frame.Depth.Width || s.Height != s.Frame.Depth.Height ||
		report.Distortion != format.Distortion{} || report.Mirrored != [2]bool{}
}

// listImpliedCamera returns the camera file that outputs with pixels need but did not request.
func (e *exporter) listImpliedCamera(directory string, outputs []Output, writer Writer) []File {
	if !e.hasChangedCamera() || !slices.ContainsFunc(outputs, Output.isRaster) ||
		slices.ContainsFunc(outputs, func(o Output) bool { return o.Name == CameraFile }) {
		return nil
	}
	files := []File{{filepath.Join(directory, CameraFile), e.writeCamera}}
	if writer.checkOwnership(files) != nil {
		files[0].Path = filepath.Join(directory, AlternateCameraFile)
	}
	return files
}
