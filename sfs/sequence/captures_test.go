package sequence_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
	"github.com/chiaro/chiaro/sfs/pose"
)

// The expected values are those in each capture's EXPECTED.txt.
func TestCapturesLoadWithoutFlags(t *testing.T) {
	generatedMedians, generatedCamera := []float64{2.136, 2.085, 2.061, 2.044}, sfs.Camera{Fx: 200, Fy: 200, Cx: 127.5, Cy: 95.5}
	singleCamera := sfs.Camera{Fx: 400, Fy: 400, Cx: 239.5, Cy: 179.5}
	// The second camera of the generated scene.
	generatedPose := pose.FromRotationVector([3]float64{-math.Pi / 180, 0, 0}).Mul(pose.FromRotationVector([3]float64{0, -4 * math.Pi / 180, 0}))
	generatedPose.T = [3]float64{0.12, -0.03, 0.01}
	for name, c := range map[string]struct {
		frameCount int
		medians    []float64
		camera     sfs.Camera // zero where no file gives it
		position   [3]float64 // of the first frame
		generated  bool
	}{
		"3d-scanner-app": {4, []float64{1.627, 1.682, 1.718, 1.736},
			sfs.Camera{Fx: 1447.675, Fy: 1447.675, Cx: 969.162, Cy: 693.376}.Scaled(1/7.5, 1/7.5), [3]float64{0.3919, 1.4519, 1.3564}, false},
		"3dmatch-camera-above":     {frameCount: 3, medians: []float64{3.120}, camera: sfs.Camera{Fx: 570.342205, Fy: 570.342205, Cx: 320, Cy: 240}},
		"arkitscenes":              {frameCount: 4, medians: generatedMedians, camera: generatedCamera, generated: true},
		"azure-kinect-calibration": {frameCount: 1, medians: []float64{1.5}, camera: sfs.Camera{Fx: 504.608, Fy: 504.733, Cx: 332.781, Cy: 348.830}},
		"depth-pro-preview":        {frameCount: 1, medians: []float64{2.230}},
		"exif-180":                 {frameCount: 1, medians: []float64{2.230}},
		"nerfstudio":               {frameCount: 4, medians: generatedMedians, camera: generatedCamera, generated: true},
		"nyu-sync-depth":           {frameCount: 3, medians: []float64{3.258, 3.208, 2.479}, camera: sfs.Camera{Fx: 518.8579, Fy: 519.46961, Cx: 325.58245, Cy: 253.73617}},
		"opengl-poses":             {frameCount: 4, medians: generatedMedians, camera: generatedCamera},
		"realsense-viewer":         {frameCount: 1, medians: []float64{2.230}, camera: singleCamera},
		"record3d-exr":             {frameCount: 4, camera: sfs.Camera{Fx: 186.667, Fy: 186.667, Cx: 95.5, Cy: 127.5}, generated: true},
		"replica":                  {3, []float64{1.986, 1.989, 1.992}, sfs.Camera{Fx: 600, Fy: 600, Cx: 599.5, Cy: 339.5}, [3]float64{-0.35692, -0.66027, 0.81924}, false},
		"slambook-poses":           {frameCount: 2, medians: []float64{2.915, 2.777}, position: [3]float64{-0.228993, 0.00645704, 0.0287837}},
		"stereo-k-txt":             {frameCount: 1, medians: []float64{2.230}, camera: singleCamera},
		"stray-scanner":            {frameCount: 4, medians: generatedMedians, camera: generatedCamera, generated: true},
		"zed-conf":                 {frameCount: 1, medians: []float64{1.488}, camera: sfs.Camera{Fx: 266, Fy: 266, Cx: 339, Cy: 190}},
	} {
		t.Run(name, func(t *testing.T) {
			spec := input.Spec{Folder: testkit.Data(t, "captures/"+name+"/input")}
			if name == "stray-scanner" {
				testkit.Need(t, "ffmpeg")
			}
			s := mustOpen(t, spec)
			if s.Len() != c.frameCount {
				t.Fatalf("got %v", s)
			}
			for i := range s.Len() {
				frame := must(s.Load(t.Context(), i))
				r, actual := frame.Report, frame.Frame.Camera
				cameraError := max(math.Abs(actual.Fx-c.camera.Fx), math.Abs(actual.Fy-c.camera.Fy), math.Abs(actual.Cx-c.camera.Cx), math.Abs(actual.Cy-c.camera.Cy))
				if i < len(c.medians) && math.Abs(r.MedianDepth-c.medians[i]) > 0.0011 || i == 0 && c.camera.Fx != 0 && cameraError > 0.001 {
					t.Errorf("frame %d:\n%s", i, r)
				}
				if i == 0 && c.position != [3]float64{} && pose.FromTranslation(c.position).Inverse().Mul(*frame.Pose).TranslationNorm() > 1e-4 {
					t.Errorf("the first pose is %v", frame.Pose)
				}
				if i == 1 && c.generated {
					if d := frame.Pose.Inverse().Mul(generatedPose); d.TranslationNorm()+d.RotationAngle() > 1e-5 {
						t.Errorf("the second pose is %v, expected %v", frame.Pose, generatedPose)
					}
				}
				if s.Len() == 1 && !slices.Equal(must(input.Load(t.Context(), spec)).Frame.Depth.Values, frame.Frame.Depth.Values) {
					t.Error("the directory loads differently as one frame")
				}
			}
		})
	}
}

func TestAmbiguousCapturesAreExplained(t *testing.T) {
	directory := func(name string) string { return filepath.Join(testkit.Data(t, "captures"), name) }
	for spec, expected := range map[input.Spec]string{
		{Folder: directory("exif-180/input")}:                                                       "image rotated by 180°",
		{Folder: directory("depth-pro-preview/input/out")}:                                          "photo.jpg is a picture of the depth",
		{Folder: directory("mistyped-fx/input"), Camera: "241,426,423.5,239.5"}:                     "differ by 77%",
		{Folder: directory("inverse-depth-png/input")}:                                              "--depth-kind inverse",
		{Folder: directory("inverse-depth-png/input"), DepthKind: input.Inverse, DepthScale: "300"}: "Median distance  2.22",
	} {
		loaded, err := input.Load(t.Context(), spec)
		actual := fmt.Sprint(err)
		if err == nil {
			actual = loaded.Report.String()
		}
		if !strings.Contains(actual, expected) {
			t.Errorf("%v: %q is not in\n%s", spec.Args(), expected, actual)
		}
	}
}
