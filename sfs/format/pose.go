package format

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/num/quat"

	"github.com/chiaro/chiaro/sfs/pose"
)

// ReadPose reads one rigid transform: a row-major 4x4 or 3x4 matrix as text, or the per-frame JSON of
// 3D Scanner App or Polycam, which is converted to OpenCV camera axes.
func (r *Reader) ReadPose(path string) (pose.Pose, error) {
	return parseFile(r, path, 1<<20, parsePose)
}

func parsePose(text string) (pose.Pose, error) {
	if isJSONObject(text) {
		return parseARKitPose(text)
	}
	t, err := parseTable(text)
	if err != nil {
		return pose.Pose{}, err
	}
	return poseFromMatrix(slices.Concat(t.rows...))
}

func isJSONObject(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "{") }

// poseFromMatrix takes a row-major 4x4 or 3x4 matrix.
func poseFromMatrix(v []float64) (pose.Pose, error) {
	switch {
	case len(v) != 12 && len(v) != 16:
		return pose.Pose{}, fmt.Errorf("it has %d numbers, expected a 4x4 or 3x4 matrix", len(v))
	case !allFinite(v...):
		return pose.Pose{}, errors.New("its matrix is out of range")
	case len(v) == 16 && math.Abs(v[12])+math.Abs(v[13])+math.Abs(v[14])+math.Abs(v[15]-1) > 1e-4:
		return pose.Pose{}, errors.New("its last row is not 0 0 0 1; a pose is row-major, with the translation in the last column")
	}
	return pose.FromRows([12]float64(v))
}

// poseFromRotation takes a row-major rotation and a translation.
func poseFromRotation(r [9]float64, t [3]float64) (pose.Pose, error) {
	return poseFromMatrix([]float64{r[0], r[1], r[2], t[0], r[3], r[4], r[5], t[1], r[6], r[7], r[8], t[2]})
}

// poseFromQuaternion takes qx, qy, qz, qw and a translation.
func poseFromQuaternion(xyzw [4]float64, t [3]float64) (pose.Pose, error) {
	q := quat.Number{Imag: xyzw[0], Jmag: xyzw[1], Kmag: xyzw[2], Real: xyzw[3]}
	if norm := quat.Abs(q); !(norm >= 0.9 && norm <= 1.1) {
		return pose.Pose{}, fmt.Errorf("its quaternion has the norm %.3g, expected 1", norm)
	}
	if !allFinite(t[:]...) {
		return pose.Pose{}, errors.New("its translation is out of range")
	}
	return pose.FromQuaternion(q, t), nil
}

// fromOpenGLAxes converts a camera-to-world pose from OpenGL camera axes (y up, z backward) to
// OpenCV's (y down, z forward). The world frame is unchanged.
func fromOpenGLAxes(cameraToWorld pose.Pose) pose.Pose {
	return cameraToWorld.Mul(pose.Pose{R: [3][3]float64{{1, 0, 0}, {0, -1, 0}, {0, 0, -1}}})
}
