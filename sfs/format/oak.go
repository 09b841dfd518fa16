package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/chiaro/chiaro/sfs/internal/lazy"
	"github.com/chiaro/chiaro/sfs/pose"
)

var oakSignature = lazy.Regexp(`(?i)"cameraData"\s*:\s*\[`)

// oakCamera is one camera of a DepthAI EEPROM dump. Its extrinsics lead to another socket, in centimetres.
type oakCamera struct {
	Width, Height   float64
	CameraType      int // 1 is a fisheye
	IntrinsicMatrix [][]float64
	DistortionCoeff []float64
	Extrinsics      struct {
		RotationMatrix [][]float64
		Translation    struct{ X, Y, Z float64 }
		ToCameraSocket int
	}
}

const oakColourSocket = 0

// parseOAK returns the two cameras that an OAK-D's depth can be aligned to: the rectified right one,
// which has the right camera's matrix and no distortion, and the colour one.
func parseOAK(text string) (cameras []Calibration, err error) {
	var file struct {
		CameraData              [][2]json.RawMessage
		StereoRectificationData struct {
			RightCameraSocket      int
			RectifiedRotationRight [][]float64
		}
	}
	if err := parseJSON(text, &file); err != nil {
		return nil, err
	}
	sockets := map[int]oakCamera{}
	for _, pair := range file.CameraData {
		var socket int
		var camera oakCamera
		if json.Unmarshal(pair[0], &socket) != nil || json.Unmarshal(pair[1], &camera) != nil {
			return nil, errors.New("cameraData is not a list of [socket, camera] pairs")
		}
		sockets[socket] = camera
	}
	rightSocket := file.StereoRectificationData.RightCameraSocket
	if right, ok := sockets[rightSocket]; ok && rightSocket != oakColourSocket {
		c, err := newCalibration(slices.Concat(right.IntrinsicMatrix...), right.Width, right.Height)
		if err != nil {
			return nil, fmt.Errorf("the right camera: %w", err)
		}
		c.Name, c.SensorMode = "right", true
		if cameras = append(cameras, c); c.Width == 1280 && c.Height == 800 { // 720p crops the 800p sensor
			c.Name, c.Height, c.Cy = "right-720p", 720, c.Cy-40
			cameras = append(cameras, c)
		}
	}
	colour, ok := sockets[oakColourSocket]
	if matrix := slices.Concat(colour.IntrinsicMatrix...); !ok || len(matrix) == 0 || matrix[0] == 0 { // not calibrated
		return cameras, nil
	}
	c, err := newCalibration(slices.Concat(colour.IntrinsicMatrix...), colour.Width, colour.Height)
	if err != nil {
		return nil, fmt.Errorf("the colour camera: %w", err)
	}
	c.Name, c.SensorMode, c.Distortion.Fisheye = "rgb", true, colour.CameraType == 1
	copy(c.Distortion.K[:], colour.DistortionCoeff) // the prism and tilt terms that follow are not modelled
	rightToRoot, rightRoot := followOAKExtrinsics(sockets, rightSocket)
	colourToRoot, colourRoot := followOAKExtrinsics(sockets, oakColourSocket)
	if rectification := slices.Concat(file.StereoRectificationData.RectifiedRotationRight...); len(rectification) == 9 && rightRoot == colourRoot {
		if rightToRectified, err := poseFromRotation([9]float64(rectification), [3]float64{}); err == nil {
			c.FromDepth = colourToRoot.Inverse().Mul(rightToRoot).Mul(rightToRectified.Inverse())
		}
	}
	return append(cameras, c), nil
}

// followOAKExtrinsics composes the extrinsics from a socket to the last one in its chain.
func followOAKExtrinsics(sockets map[int]oakCamera, socket int) (toRoot pose.Pose, rootSocket int) {
	toRoot = pose.Identity()
	for range sockets { // bounds a cyclic chain
		extrinsics := sockets[socket].Extrinsics
		rotation, t := slices.Concat(extrinsics.RotationMatrix...), extrinsics.Translation
		if len(rotation) != 9 || extrinsics.ToCameraSocket < 0 {
			break
		}
		step, err := poseFromRotation([9]float64(rotation), [3]float64{t.X / 100, t.Y / 100, t.Z / 100})
		if err != nil {
			break
		}
		toRoot, socket = step.Mul(toRoot), extrinsics.ToCameraSocket
	}
	return toRoot, socket
}
