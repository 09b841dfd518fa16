package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/chiaro/chiaro/sfs/internal/lazy"
	"github.com/chiaro/chiaro/sfs/pose"
)

// 3D Scanner App and Polycam save one JSON file per frame, with ARKit's intrinsics and its
// camera-to-world transform in OpenGL camera axes.

var scannerAppSignature = lazy.Regexp(`(?i)"cameraPoseARFrame"\s*:`)

// parseScannerApp derives the image size, which the file omits, from the OpenGL projection matrix.
func parseScannerApp(text string) ([]Calibration, error) {
	var frame struct{ Intrinsics, ProjectionMatrix []float64 }
	if err := parseJSON(text, &frame); err != nil {
		return nil, err
	}
	var c Calibration
	err := c.setMatrix(frame.Intrinsics)
	if p := frame.ProjectionMatrix; err == nil && len(p) == 16 {
		err = c.setSize(math.Round(2*c.Fx/p[0]), math.Round(2*c.Fy/p[5]))
	}
	return []Calibration{c}, err
}

// parseARKitPose reads "cameraPoseARFrame", or Polycam's t_00 to t_23. Both are row-major.
func parseARKitPose(text string) (pose.Pose, error) {
	var raw map[string]json.RawMessage
	if err := parseJSON(text, &raw); err != nil {
		return pose.Pose{}, err
	}
	fields := map[string]json.RawMessage{}
	for key, value := range raw {
		fields[strings.ToLower(key)] = value
	}
	var matrix []float64
	if json.Unmarshal(fields["cameraposearframe"], &matrix) != nil {
		matrix = make([]float64, 12)
		for i := range matrix {
			if json.Unmarshal(fields[fmt.Sprintf("t_%d%d", i/4, i%4)], &matrix[i]) != nil {
				return pose.Pose{}, errors.New("it has neither cameraPoseARFrame nor t_00 to t_23")
			}
		}
	}
	cameraToWorld, err := poseFromMatrix(matrix)
	return fromOpenGLAxes(cameraToWorld), err
}
