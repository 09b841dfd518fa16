package input

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
)

func TestCamerasAreScaledPerAxis(t *testing.T) {
	s := newFixture(t)
	depth, expected := s.writeDepth("depth.png", 64, 48), sfs.Camera{Fx: 50, Fy: 60, Cx: 31.5, Cy: 23.5}
	for name, spec := range map[string]Spec{
		"for a larger image":  {Image: s.writeGrey("large.png", 128, 72), Camera: s.writeText("large.txt", "128 72\n100 0 63.5\n0 90 35.5\n0 0 1")},
		"for a smaller image": {Image: s.writeGrey("small.png", 32, 16), Camera: s.writeText("small.txt", "32 16\n25 0 15.5\n0 20 7.5\n0 0 1")},
		"told by its centre":  {Image: s.writeGrey("large.png", 128, 72), Camera: "100,90,63.5,35.5"},
		"told by the user":    {Image: s.writeGrey("small.png", 32, 16), Camera: "500 600 319.5 239.5", CameraSize: "640x480"},
		"with a negative fy":  {Image: s.writeGrey("small.png", 32, 16), Camera: "50,-60,31.5,23.5"},
	} {
		spec.Depth = depth
		l := mustLoad(t, spec)
		if c := l.Frame.Camera; math.Abs(c.Fx-expected.Fx)+math.Abs(c.Fy-expected.Fy)+math.Abs(c.Cx-expected.Cx)+math.Abs(c.Cy-expected.Cy) > 1e-9 {
			t.Errorf("%s: got %+v", name, c)
		}
		if text := l.Report.String(); !strings.Contains(text, "rescaled from") && !strings.Contains(text, "negative focal") || sizeOf(l.Frame.Image) != l.Report.Image.Size {
			t.Errorf("%s: got\n%s", name, text)
		}
	}
}

func TestBOPCameraIsSelectedByFrameNumber(t *testing.T) {
	s := newFixture(t)
	camera := s.writeText("scene_camera.json", `{"3": {"cam_K": [30,0,4,0,30,3,0,0,1], "depth_scale": 1}, "12": {"cam_K": [40,0,4,0,40,3,0,0,1], "depth_scale": 0.1}}`)
	spec := Spec{Depth: s.writeDepth("000012.png", 8, 6), Image: s.writeGrey("rgb.png", 8, 6), Camera: camera}
	if r := mustLoad(t, spec).Report; r.Camera.Value.Fx != 40 || math.Abs(r.MedianDepth-0.1) > 1e-6 {
		t.Errorf("got\n%s", r)
	}
	spec.Depth = s.writeDepth("depth.png", 8, 6)
	if _, err := Load(t.Context(), spec); err == nil || !strings.Contains(err.Error(), "scene_camera.json#3, ") {
		t.Errorf("without a number: %v", err)
	}
	if spec.Camera += "#3"; mustLoad(t, spec).Frame.Camera.Fx != 30 {
		t.Error("#3 did not pick the camera")
	}
}

func TestDistortionIsRemoved(t *testing.T) {
	s := newFixture(t)
	camera, lens := sfs.Camera{Fx: 150, Fy: 140, Cx: 81, Cy: 58}, format.Distortion{K: [8]float64{-0.25, 0.05, 0.004, -0.003}}
	// Both files show a function of the true ray, which iteration finds for each distorted pixel.
	ofRay := func(x, y float64) float64 { return 0.6 + 0.3*x + 0.2*y }
	seen := generateMap(160, 120, func(u, v float64) float64 {
		expected := camera.Point(u, v, 1)
		x, y := expected[0], expected[1]
		for range 30 {
			dx, dy := lens.Distort(x, y)
			x, y = x+expected[0]-dx, y+expected[1]-dy
		}
		return ofRay(x, y)
	})
	file := s.writeText("camera.yaml", "K: [150,0,81,0,140,58,0,0,1]\nD: [-0.25, 0.05, 0.004, -0.003, 0]\n")
	f := mustLoad(t, Spec{Depth: s.writeNPY("depth.npy", seen), Image: s.writeNPY("image.npy", seen), Truth: s.writeNPY("truth.npy", seen), Camera: file}).Frame
	expected := generateMap(160, 120, func(u, v float64) float64 { p := camera.Point(u, v, 1); return ofRay(p[0], p[1]) })
	for i, v := range expected.Values {
		// Depth takes the nearest pixel, so it may be off by half of one.
		if !(math.Abs(float64(f.Image.Values[i]-v)) < 1e-5 && math.Abs(float64(f.Depth.Values[i]-v)) < 0.0025 && f.Truth.Values[i] == f.Depth.Values[i]) {
			t.Fatalf("pixel %d has the image %v and the depth %v, not %v", i, f.Image.Values[i], f.Depth.Values[i], v)
		}
	}
}

// A card at 0.5 m stands before a wall at 1 m. The colour camera is 10 cm to the right, so the card
// hides a strip of the wall to its left from it.
func TestRegistrationMasksOcclusions(t *testing.T) {
	s := newFixture(t)
	depthCamera, colour := sfs.Camera{Fx: 100, Fy: 100, Cx: 59.5, Cy: 39.5}, sfs.Camera{Fx: 200, Fy: 200, Cx: 170, Cy: 95}
	hit := func(camera sfs.Camera, right, u, v float64) [3]float64 {
		if p := camera.Point(u, v, 0.5); math.Abs(p[0]+right) < 0.1 && math.Abs(p[1]) < 0.1 {
			return [3]float64{p[0] + right, p[1], 0.5}
		}
		p := camera.Point(u, v, 1)
		return [3]float64{p[0] + right, p[1], 1}
	}
	albedo := func(p [3]float64) float64 { return 0.3*p[0] + 0.1*p[1] + 0.6*p[2] }
	for _, translation := range []string{"-0.1", "-100"} {
		l := mustLoad(t, Spec{
			Depth:  s.writeNPY("depth.npy", generateMap(120, 80, func(u, v float64) float64 { return hit(depthCamera, 0, u, v)[2] })),
			Image:  s.writeNPY("image.npy", generateMap(320, 200, func(u, v float64) float64 { return albedo(hit(colour, 0.1, u, v)) })),
			Camera: "100,100,59.5,39.5", ImageCamera: "200,200,170,95",
			ImagePose: s.writeText("pose.txt", fmt.Sprintf("1 0 0 %s\n0 1 0 0\n0 0 1 0\n0 0 0 1", translation)),
		})
		image, fine := l.Frame.Image, depthCamera.Scaled(2, 2)
		if sizeOf(image) != (Size{240, 160}) {
			t.Fatalf("the image is %s, and so has not kept its detail", sizeOf(image))
		}
		for y := range image.Height {
			for x := range image.Width {
				p, got := hit(fine, 0, float64(x), float64(y)), float64(image.At(x, y, 0))
				// How far the point is inside the card's outline as the colour camera sees it, in its pixels.
				u, v := colour.Pixel([3]float64{p[0] - 0.1, p[1], p[2]})
				inside := min(40-math.Abs(u-130), 40-math.Abs(v-95))
				switch {
				case p[2] == 1 && inside > 0:
					if !math.IsNaN(got) {
						t.Fatalf("the hidden pixel (%d, %d) has the colour %v", x, y, got)
					}
				case math.Abs(inside) > 4 && !(math.Abs(got-albedo(p)) < 1e-4):
					t.Fatalf("pixel (%d, %d) is %v, not %v", x, y, got, albedo(p))
				}
			}
		}
	}
}
