package format

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
)

const (
	azureKinectText = `{"CalibrationInformation": {"Cameras": [
{"Purpose": "CALIBRATION_CameraPurposeDepth", "Rt": {"Rotation": [1,0,0,0,1,0,0,0,1], "Translation": [0,0,0]},
 "Intrinsics": {"ModelParameters": [0.5, 0.5, 0.25, 0.25, 0.1, -0.2, 0.3, 0.4, 0.5, 0.6, 0, 0, 0.002, 0.001]}},
{"Purpose": "CALIBRATION_CameraPurposePhotoVideo", "Rt": {"Rotation": [1,0,0,0,1,0,0,0,1], "Translation": [-0.032,0,0]},
 "Intrinsics": {"ModelParameters": [0.5, 0.5, 0.375, 0.5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]}}]}}`
	oakText = `{"cameraData": [
[0, {"width": 1920, "height": 1080, "intrinsicMatrix": [[1500,0,959.5],[0,1500,539.5],[0,0,1]], "extrinsics": {"toCameraSocket": -1}}],
[2, {"width": 1280, "height": 800, "intrinsicMatrix": [[800,0,639.5],[0,800,399.5],[0,0,1]], "distortionCoeff": [-5, 18, 0, 0, -20, -5, 18, -20, 0, 0, 0, 0, 0.001, 0.002],
 "extrinsics": {"toCameraSocket": 0, "rotationMatrix": [[1,0,0],[0,1,0],[0,0,1]], "translation": {"x": 3.75, "y": 0, "z": 0}}}]],
"stereoRectificationData": {"rightCameraSocket": 2, "rectifiedRotationRight": [[1,0,0],[0,1,0],[0,0,1]]}}`
	rosText = "height: 480\nwidth: 640\ndistortion_model: plumb_bob\nD: [0.1, -0.2, 0.001, 0.002, 0]\nK: [525.5, 0, 319.5, 0, 520, 239.25, 0, 0, 1]\n" +
		"P: [500, 0, 310, 0, 0, 500, 230, 0, 0, 0, 1, 0]\n"
	projectionText = "525.5 0 319.5 %g 0 520 239.25 0 0 0 1 0\n"
	flatCameraText = "fx: 525.5\nfy: 520\ncx: 319.5\ncy: 239.25\n"
)

var fisheye = Calibration{Camera: kinect, Distortion: Distortion{K: barrel.K, Fisheye: true}}

// deviceForms holds a calibration file of each source, and one of its cameras by name.
var deviceForms = []struct {
	name, text, cameraName string
	expected               Calibration
}{
	{"Azure Kinect", azureKinectText, "depth-640x576", Calibration{
		Camera: sfs.Camera{Fx: 256, Fy: 256, Cx: 319.5, Cy: 331.5}, Width: 640, Height: 576, SensorMode: true,
		Distortion: Distortion{K: [8]float64{0.1, -0.2, 0.001, 0.002, 0.3, 0.4, 0.5, 0.6}},
	}},
	{"OAK-D", oakText, "right-720p", Calibration{Camera: sfs.Camera{Fx: 800, Fy: 800, Cx: 639.5, Cy: 359.5}, Width: 1280, Height: 720, SensorMode: true}},
	{"ZED", "[LEFT_CAM_HD]\nfx=700\nfy=700\ncx=640\ncy=360\n[LEFT_CAM_VGA]\nfx=525.5\nfy=520\ncx=319.5\ncy=239.25\nk1=-0.1\n[STEREO]\nBaseline=125\n", "LEFT_CAM_VGA",
		Calibration{Camera: kinect, Width: 672, Height: 376, Baseline: 0.125, SensorMode: true}},
	{"K.txt", "525.5 0 319.5 0 520 239.25 0 0 1\n0.063\n", "", Calibration{Camera: kinect, Baseline: 0.063}},
	{"ScanNet", "m_versionNumber = 4\nm_sensorName = Structure Sensor\nm_depthWidth = 640\nm_depthHeight = 480\nm_depthShift = 5000\n" +
		"m_calibrationDepthIntrinsic = 525.5 0 319.5 0 0 520 239.25 0 0 0 1 0 0 0 0 1\nm_frames.size = 3\n", "depth", Calibration{Camera: kinect, Width: 640, Height: 480, Unit: 0.0002}},
	{"KITTI", fmt.Sprintf("P0: "+projectionText+"P2: "+projectionText+"P3: "+projectionText+"Tr: 1 0 0 0 0 1 0 0 0 0 1 0\n", 0.0, 0.0, -262.75), "P2",
		Calibration{Camera: kinect, Baseline: 0.5, Unit: 1.0 / 256}},
	{"KITTI raw", fmt.Sprintf("calib_time: 09-Jan-2012 13:57:47\nS_02: 700 500\nS_rect_02: 6.4e+02 4.8e+02\nP_rect_02: "+projectionText, 0.0), "P2",
		Calibration{Camera: kinect, Width: 640, Height: 480, Unit: 1.0 / 256}},
	{"RealSense Viewer", "Frame Info: \nType,Depth\nFormat,Z16\nResolution x,640\nResolution y,480\n\nIntrinsic:,\nFx,525.5\nFy,520\nPPx,319.5\nPPy,239.25\nDistorsion,Brown Conrady\n", "", sized},
	{"ARKitScenes", "640 480 525.5 520 319.5 239.25\n", "", sized},
	{"nerfstudio", `{"fl_x": 525.5, "fl_y": 520, "cx": 320, "cy": 239.75, "w": 640, "h": 480, "k1": 0.1, "k2": -0.2, "p1": 0.001, "p2": 0.002, "frames": []}`, "", distorted},
	{"3D Scanner App", `{"cameraPoseARFrame": [], "intrinsics": [525.5,0,319.5,0,520,239.25,0,0,1],
"projectionMatrix": [1.6421875,0,0,0,0,2.1666667,0,0,0,0,-1,0,0,0,-1,0]}`, "", sized},
	{"Polycam", `{"blur_score": 90, "fx": 525.5, "fy": 520, "cx": 319.5, "cy": 239.25, "width": 640, "height": 480, "t_00": 1, "neighbors": [1, 2]}`, "", sized},
	{"Replica", `{"camera": {"fx": 525.5, "fy": 520, "cx": 319.5, "cy": 239.25, "scale": 5000}}`, "camera", Calibration{Camera: kinect, Unit: 0.0002}},
	{"MoGe", `{"fov_x": 90}`, "", Calibration{Camera: sfs.Camera{Fx: 0.5, Cx: 0.5, Cy: 0.5}, Normalised: true}},

	{"INI with a word", "name = front\nfx = 525.5\nfy = 520\ncx = 319.5\ncy = 239.25\n", "", bare},
	{"INI with sections", "; rig\n[ir_camera_1]\nserial = A: 7\nK = 525.5 0 319.5 0 520 239.25 0 0 1\nwidth = 640 ; pixels\nheight = 480\n", "ir_camera_1", sized},
	{"fisheye_model", flatCameraText + "fisheye_model: 1\ndistortion_coefficients: [0.1, -0.2, 0.001, 0.002]\n", "", fisheye},
	{"camera_model", flatCameraText + "camera_model: OPENCV_FISHEYE\nk1: 0.1\nk2: -0.2\nk3: 0.001\nk4: 0.002\n", "", fisheye},
	{"dist_coeff", flatCameraText + "dist_coeff: [[0.1, -0.2, 0.001, 0.002, 0]]\n", "", Calibration{Camera: kinect, Distortion: barrel}},
	{"distortionParams", flatCameraText + "distortionParams: [0.1, -0.2, 0.001, 0.002]\n", "", Calibration{Camera: kinect, Distortion: barrel}},
	{"ROS roi", "height: 960\nwidth: 1280\nK: [525.5, 0, 639.5, 0, 520, 479.25, 0, 0, 1]\nroi:\n  x_offset: 320\n  y_offset: 240\n  height: 480\n  width: 640\n", "", sized},
	{"ROS stereo", rosText + "R: [0.9998, 0, 0.02, 0, 1, 0, -0.02, 0, 0.9998]\n", "", Calibration{Camera: sfs.Camera{Fx: 500, Fy: 500, Cx: 310, Cy: 230}, Width: 640, Height: 480}},
}

// textVariants returns the ways in which editors and other systems save one text.
func textVariants(text string) map[string]string {
	return map[string]string{
		"clean": text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "BOM": "\ufeff" + text,
		"blank lines": "\n\n" + strings.ReplaceAll(text, "\n", "\n\n"), "upper case": strings.ToUpper(text), "lower case": strings.ToLower(text),
	}
}

func TestDeviceCalibrations(t *testing.T) {
	directory := t.TempDir()
	for _, form := range deviceForms {
		for variant, text := range textVariants(form.text) {
			cameras, err := ReadCalibrations(testkit.File(t, directory, "camera", text))
			var actual Calibration
			for _, c := range cameras {
				if strings.EqualFold(c.Name, form.cameraName) {
					actual = c
				}
			}
			if actual.Name, actual.Fx = "", math.Round(actual.Fx*1e9)/1e9; err != nil || actual != form.expected {
				t.Errorf("%s, %s: got %+v, %v", form.name, variant, actual, err)
			}
		}
	}
}

func TestFactoryCalibrationsHaveExtrinsics(t *testing.T) {
	for text, expected := range map[string]float64{azureKinectText: -0.032, oakText: 0.0375} {
		cameras, err := ParseCalibrations(text)
		if err != nil || math.Abs(cameras[len(cameras)-1].FromDepth.T[0]-expected) > 1e-12 {
			t.Errorf("got %+v, %v; expected the colour camera at x = %g", cameras, err, expected)
		}
	}
}

func TestMalformedCalibrationsNameTheirFormat(t *testing.T) {
	for text, cause := range map[string]string{
		"[camera\nfx = 1\nfy = 1\n":              "appears to be YAML",
		"fx = 1\n[camera\nfy = 1\n":              "appears to be INI",
		"fx: 525\n  fy: [1,\n":                   "appears to be YAML",
		"<opencv_storage><camera_matrix/>":       "appears to be XML",
		azureKinectText[:200]:                    "not valid JSON",
		"[LEFT_CAM_HD]\nfx=700\nfy=7":            `[LEFT_CAM_HD]: "cx" is missing`,
		"Resolution x,640\nResolution y,480\nFx": `for "fx"`,
		`{"fov_x": 1.2}`:                         "expected degrees",
	} {
		if _, err := ParseCalibrations(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v, expected %q", text, err, cause)
		}
	}
}
