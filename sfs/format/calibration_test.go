package format

import (
	"math"
	"strings"
	"testing"

	encoding "golang.org/x/text/encoding/unicode"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
)

var (
	kinect    = sfs.Camera{Fx: 525.5, Fy: 520, Cx: 319.5, Cy: 239.25}
	bare      = Calibration{Camera: kinect}
	sized     = Calibration{Camera: kinect, Width: 640, Height: 480}
	barrel    = Distortion{K: [8]float64{0.1, -0.2, 0.001, 0.002}}
	distorted = Calibration{Camera: kinect, Width: 640, Height: 480, Distortion: barrel}
)

var cameraForms = []struct {
	name, text string
	expected   Calibration
}{
	{"four numbers", "525.5,520,319.5,239.25\n", bare},
	{"named columns", "cx,cy,fx,fy\n319.5,239.25,525.5,520\n", bare},
	{"3x3", "525.5 0 319.5\n0 520 239.25\n0 0 1\n", bare},
	{"3x3 by columns", "525.5 0 0\n0 520 0\n319.5 239.25 1\n", bare},
	{"4x4 with commas", "525.5, 0, 319.5, 0\n0, 520, 239.25, 0\n0, 0, 1, 0\n0, 0, 0, 1\n", bare},
	{"size line and tabs", "640 480\n525.5\t0\t319.5\n0\t520\t239.25\n0\t0\t1\n", sized},
	{"decimal commas", "525,5;0;319,5\n0;520;239,25\n0;0;1\n", bare},
	{"printed by NumPy", "Depth camera\nK = array([[525.5,   0. , 319.5],\n [0. , 520. , 239.25],\n [0., 0., 1.]])\n", bare},
	{"Open3D", "{\n\t\"width\" : 640,\n\t\"height\":480,\n\t\"intrinsic_matrix\" :\n\t[525.5,0,0,0,520,0,319.5,239.25,1]\n}\n", sized},
	{"Open3D by rows", `{"height": 480, "width": 640, "intrinsic_matrix": [525.5,0,319.5,0,520,239.25,0,0,1]}`, sized},
	{"Open3D parameters", `{"extrinsic": [1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1], "intrinsic": {"height": 480, "width": 640,
"intrinsic_matrix": [525.5,0,0,0,520,0,319.5,239.25,1]}}`, sized},
	{"Open3D with a scale", `{"depth_scale": 5000, "intrinsic_matrix": [[525.5,0,319.5],[0,520,239.25],[0,0,1]]}`, Calibration{Camera: kinect, Unit: 0.0002}},
	{"ROS calibration", `image_width: 640
image_height: 480
camera_name: head
camera_matrix:
  rows: 3
  cols: 3
  data: [525.5, 0, 319.5, 0, 520, 239.25, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [0.1, -0.2, 0.001, 0.002, 0]
`, distorted},
	{"ROS message", `header:
  frame_id: "camera"
height: 480
width: 640
distortion_model: "plumb_bob"
D: [0.1, -0.2, 0.001, 0.002, 0.0]
K: [525.5, 0.0, 319.5, 0.0, 520.0, 239.25, 0.0, 0.0, 1.0]
roi:
  height: 0
  width: 0
---
`, distorted},
	{"OpenCV", `%YAML:1.0
---
image_width: 640
image_height: 480
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 5.255e+02, 0., 3.195e+02, 0., 520.,
       2.3925e+02, 0., 0., 1. ]
distortion_coefficients: !!opencv-matrix
   rows: 5
   cols: 1
   dt: d
   data: [ 0.1, -0.2, 1e-3, 2e-3, 0. ]
`, distorted},
	{"ORB-SLAM", "%YAML:1.0\nCamera.fx: 525.5\nCamera.fy: 520\nCamera.cx: 319.5\nCamera.cy: 239.25\nCamera.k1: 0.1\nCamera.k2: -0.2\n" +
		"Camera.p1: 0.001\nCamera.p2: 0.002\nCamera.width: 640\nCamera.height: 480\nDepthMapFactor: 5000.0\n",
		Calibration{Camera: kinect, Width: 640, Height: 480, Distortion: barrel, Unit: 0.0002}},
	{"Kalibr", "cam0:\n  distortion_coeffs: [0.1, -0.2, 0.001, 0.002]\n  distortion_model: equidistant\n  intrinsics: [525.5, 520, 319.5, 239.25]\n  resolution: [640, 480]\n",
		Calibration{Camera: kinect, Width: 640, Height: 480, Distortion: Distortion{K: barrel.K, Fisheye: true}}},
	{"RealSense", `{"width": 640, "height": 480, "ppx": 319.5, "ppy": 239.25, "fx": 525.5, "fy": 520, "model": "distortion.brown_conrady", "coeffs": [0,0,0,0,0], "depth_scale": 0.0001}`,
		Calibration{Camera: kinect, Width: 640, Height: 480, Unit: 0.0001}},
	{"prefixed", `{"_cy": 239.25, "_cx": 319.5, "_fy": 520, "_height": 480, "_fx": 525.5, "_width": 640, "_skew": 0.0, "_K": 0}`, sized},
	{"flat YAML", "xres: 640 # wide\nyres: 480\nfx: 525.5\nfy: 520\ncx: 319.5\ncy: 239.25\n", sized},
	{"equals signs", "fx=525.5\nfy = 520\ncx= 319.5\ncy =239.25\n", bare},
	{"a name and a number a line", "fx 525.5\nfy 520\ncx 319.5\ncy 239.25\n", bare},
	{"quoted INI", "[camera]\nfx=\"525.5\"\nfy=\"520\"\ncx=\"319.5\"\ncy=\"239.25\"\n", bare},
	{"title and size", "Camera 2\n640x480\n525.5 0 319.5\n0 520 239.25\n0 0 1\n", sized},
	{"BOP", `{"7": {"cam_K": [525.5, 0, 319.5, 0, 520, 239.25, 0, 0, 1], "depth_scale": 0.5}}`, Calibration{Camera: kinect, Unit: 0.0005}},
	{"Middlebury", "cam0=[525.5 0 319.5; 0 520 239.25; 0 0 1]\ncam1=[525.5 0 329.5; 0 520 239.25; 0 0 1]\ndoffs=10\nbaseline=125\nwidth=640\nheight=480\nndisp=64\n",
		Calibration{Camera: kinect, Width: 640, Height: 480, Baseline: 0.125, DisparityOffset: 10}},
	{"COLMAP", "# CAMERA_ID, MODEL, WIDTH, HEIGHT, PARAMS[]\n1 OPENCV 640 480 525.5 520 320 239.75 0.1 -0.2 0.001 0.002\n", distorted},
}

func TestCalibrationFormatsYieldTheSameCamera(t *testing.T) {
	directory := t.TempDir()
	for _, form := range cameraForms {
		wide, err := encoding.UTF16(encoding.LittleEndian, encoding.UseBOM).NewEncoder().String(form.text)
		if err != nil {
			t.Fatal(err)
		}
		for variant, text := range map[string]string{
			"clean": form.text, "CRLF": strings.ReplaceAll(form.text, "\n", "\r\n"), "BOM": "\ufeff" + form.text, "UTF-16": wide,
			"comments":    "# fx: 1 {old}\n" + form.text + "\n# 1 2 3\n",
			"C comments":  "// saved on Monday\n" + form.text,
			"blank lines": "\n\n" + strings.ReplaceAll(form.text, "\n", " \n\n"),
		} {
			cameras, err := ReadCalibrations(testkit.File(t, directory, "camera", text))
			if err != nil {
				t.Errorf("%s, %s: %v", form.name, variant, err)
				continue
			}
			if cameras[0].Name = ""; cameras[0] != form.expected {
				t.Errorf("%s, %s: got %+v", form.name, variant, cameras[0])
			}
		}
	}
}

func TestCalibrationErrorsNameTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1":                 "may be a pose",
		"0.8 0.6 0 1\n-0.6 0.8 0 2\n0 0 1 3\n0 0 0 1":        "may be a pose",
		"525 0 320\n0 525 240\n":                             "6 numbers",
		"525 0 320\n0":                                       "truncated",
		"525 0 320\n0 525 24O\n0 0 1":                        `line 2: "24O"`,
		"0.8,1.1,0.5,0.5":                                    "not a camera in pixels",
		"nan 525 320 240":                                    `"nan" is not a finite number`,
		`{"fx": 525, "fy": 525, "cx": 320}`:                  "not all of",
		"fx: 525,5\nfy: 525\ncx: 1\ncy: 1":                   "decimals with a point",
		"fx: 525\nfy: 525\ncx: 1\ncy: 1\nfx: 600":            "given twice",
		`{"width": 640, "intrinsic_matrix": [525, 0`:         "appears to be JSON",
		`{"name": "x"}`:                                      "no camera",
		"1 FOV 640 480 525 525 320 240 0.9":                  "image_undistorter",
		"K: [9,0,1,0,9,1,0,0,1]\nD: [1]\nmodel: ftheta\n":    "cannot be applied",
		"cam0=[525 0 320; 0 525 240; 0 0 1]\ndoffs=3\nbase=": "no baseline",
		"\x89PNG\x00\x00":                                    "not text",
	} {
		if _, err := ParseCalibrations(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v, not %q", text, err, cause)
		}
	}
}

// The values are worked out from the formulas in OpenCV's manual.
func TestDistortionModels(t *testing.T) {
	for lens, expected := range map[Distortion][2]float64{
		{K: [8]float64{0.1, -0.2, 0.001, 0.002, 0.3}}: {0.30625625, 0.407925},
		{K: [8]float64{0.1}, Fisheye: true}:           {0.28416877, 0.37889170},
		{K: [8]float64{5: 1}, Skew: 0.5}:              {0.4, 0.32},
	} {
		if x, y := lens.Distort(0.3, 0.4); math.Hypot(x-expected[0], y-expected[1]) > 1e-6 {
			t.Errorf("%+v gives %v, %v", lens, x, y)
		}
	}
}

func TestParsePose(t *testing.T) {
	p, err := parsePose("# to colour\n0 -1 0 0.05\n1 0 0 0\n0 0 1 0\n0 0 0 1")
	if moved := p.Apply([3]float64{1, 0, 0}); err != nil || math.Hypot(moved[0]-0.05, moved[1]-1) > 1e-9 {
		t.Errorf("moved to %v: %v", moved, err)
	}
	for _, text := range []string{"525 0 320 0\n0 525 240 0\n0 0 1 0\n0 0 0 1", "1 0 0 0\n0 1 0 0\n0 0 1 0\n0.05 0 0 1", "1 2 3"} {
		if _, err := parsePose(text); err == nil {
			t.Errorf("%q was taken for a pose", text)
		}
	}
}
