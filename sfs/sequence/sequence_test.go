package sequence_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/sequence"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
)

func TestFrameErrorsAreIsolated(t *testing.T) {
	directory := writeFixture(t, fillScanNet)
	st.WriteFiles(t, st.TextFile(filepath.Join(directory, "pose/9.txt"), strings.Repeat("-inf -inf -inf -inf\n", 4)),
		st.TextFile(filepath.Join(directory, "depth/100.png"), "truncated"))
	if err := os.Remove(filepath.Join(directory, "color/10.png")); err != nil {
		t.Fatal(err)
	}
	s := mustOpen(t, input.Spec{Folder: directory})
	if f, err := s.Load(t.Context(), 0); err != nil || f.Pose != nil || !strings.Contains(fmt.Sprint(f.PoseError), "9.txt") {
		t.Errorf("a frame with ScanNet's lost pose gives %+v, %v", f, err)
	}
	if f, err := s.Load(t.Context(), 1); err != nil || !strings.Contains(f.Report.String(), "refined from depth alone") {
		t.Errorf("a frame without an image gives %+v, %v", f, err)
	}
	if _, err := s.Load(t.Context(), 2); !strings.Contains(fmt.Sprint(err), "100.png") || s.Validate(t.Context()) != nil {
		t.Errorf("a corrupt frame gives %v", err)
	}
}

func TestDirectoryErrorsNameTheCause(t *testing.T) {
	for expected, fill := range map[string]func(*fixture){
		"has no frames":                  func(f *fixture) { f.addText("notes.txt", "") },
		"a ROS bag":                      func(f *fixture) { f.addText("scan.bag", "#ROSBAG") },
		"depth.txt, line 2":              func(f *fixture) { f.addText("rgb.txt", "1 a.png"); f.addText("depth.txt", "# a\nb.png") },
		"lists no files":                 func(f *fixture) { f.addText("rgb.txt", "# none"); f.addText("depth.txt", "1 a.png") },
		"is within 0.02 s of one in rgb": func(f *fixture) { f.addText("rgb.txt", "1 a.png"); f.addText("depth.txt", "1.03 b.png") },
		"transforms.json: line 1":        func(f *fixture) { f.addText("transforms.json", `{"frames": [`) },
		"no image has the name": func(f *fixture) {
			f.addFrame(0, "depth/1.png", "rgb/a.png", 1000)
			f.addFrame(1, "depth/2.png", "rgb/b.png", 1000)
		},
		"holds 2 recordings": func(f *fixture) {
			for i := range 4 {
				f.addFrame(0, fmt.Sprintf("seq-%d/depth/%d.png", i/2, i), fmt.Sprintf("seq-%d/rgb/%d.png", i/2, i), 1000)
			}
		},
	} {
		s, err := sequence.Open(input.Spec{Folder: writeFixture(t, fill)})
		if err == nil {
			err = s.Validate(t.Context())
		}
		if !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
	if _, err := sequence.Open(input.Spec{Folder: filepath.Join(t.TempDir(), "absent")}); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing directory gives %v", err)
	}
}

func TestUnitPrecedenceIsFlagFileLayout(t *testing.T) {
	const orbSLAM = "%YAML:1.0\nCamera.fx: 99\nCamera.fy: 99\nCamera.cx: 64\nCamera.cy: 48\nDepthMapFactor: 1000.0\n"
	tum, bop := writeFixture(t, fillTUM), writeFixture(t, fillBOP)
	tumWithScale := writeFixture(t, func(f *fixture) { fillTUM(f); f.files = f.files[:len(f.files)-1]; f.addText("settings.yaml", orbSLAM) })
	for _, c := range []struct {
		spec   input.Spec
		unit   float64
		source input.Source
	}{
		{input.Spec{Folder: tum}, 0.0002, input.FromLayout},
		{input.Spec{Folder: tum, Camera: filepath.Join(tumWithScale, "settings.yaml")}, 0.001, input.FromFile},
		{input.Spec{Folder: tumWithScale}, 0.001, input.FromFile},
		{input.Spec{Folder: tumWithScale, Camera: "99,99,64,48"}, 0.001, input.FromFile},
		{input.Spec{Folder: tumWithScale, DepthUnit: "cm"}, 0.01, input.FromUser},
		{input.Spec{Folder: bop, Camera: "99,99,64,48"}, 0.0001, input.FromFile},
		{input.Spec{Folder: bop, Camera: filepath.Join(tum, "camera.txt")}, 0.0001, input.FromFile},
	} {
		frame := must(mustOpen(t, c.spec).Load(t.Context(), 1))
		c.spec.Folder, c.spec.Depth, c.spec.Image = "", frame.Spec.Depth, frame.Spec.Image
		for _, r := range []input.Report{frame.Report, must(input.Load(t.Context(), c.spec)).Report} {
			if math.Abs(r.Unit.Value-c.unit) > 1e-12 || r.Unit.Source != c.source {
				t.Errorf("%v: expected %g %s, got\n%s", c.spec.Args(), c.unit, c.source, r)
			}
		}
	}
	if s := mustOpen(t, input.Spec{Folder: bop, Camera: "99,99,64,48"}); !slices.Contains(s.Dependencies(0), filepath.Join(bop, "scene_camera.json")) {
		t.Errorf("the depth scale's file is not in %v", s.Dependencies(0))
	}
}

func TestFlagsOverrideInheritedSpec(t *testing.T) {
	directory := writeFixture(t, fillTUM)
	loadUnit := func(s *sequence.Sequence) float64 { return must(s.Load(t.Context(), 1)).Report.Unit.Value }
	s, withFlag := mustOpen(t, input.Spec{Folder: directory}), mustOpen(t, input.Spec{Folder: directory, DepthUnit: "cm"})
	saved := must(s.Spec(0))
	saved.DepthUnit = "mm"
	if s.InheritSpec(input.Spec{Depth: "elsewhere.png", DepthUnit: "m"}) || loadUnit(s) != 0.0002 {
		t.Errorf("a frame of another sequence set the unit to %g", loadUnit(s))
	}
	if !s.InheritSpec(saved) || !withFlag.InheritSpec(saved) || loadUnit(s) != 0.001 || loadUnit(withFlag) != 0.01 {
		t.Errorf("the units are %g and %g, expected mm and cm", loadUnit(s), loadUnit(withFlag))
	}
	perFrame := mustOpen(t, input.Spec{Folder: writeFixture(t, layouts["named by role"].fill)})
	if !perFrame.InheritSpec(must(perFrame.Spec(0))) || filepath.Base(must(perFrame.Spec(1)).Camera) != "camera_10.txt" {
		t.Errorf("one frame's own camera was inherited: %v", must(perFrame.Spec(1)).Args())
	}
}

func TestOutputsAreNotListedAsInputs(t *testing.T) {
	directory := writeFixture(t, func(f *fixture) { f.addFrame(0, "d.png", "rgb.png", 1000) })
	path := func(name string) string { return filepath.Join(directory, name) }
	writeDepth := func(w io.Writer) error { return format.WriteNPY(w, reference[1].Frame.Depth) }
	if err := (export.Writer{}).Write(t.Context(),
		export.File{Path: path("depth.npy"), Write: writeDepth}, export.File{Path: path("a-refined-depth-2.npy"), Write: writeDepth},
		export.File{Path: path("result/depth.npy"), Write: writeDepth}, st.ImageFile(path("a-image.png"), reference[1].Frame.Image),
		st.TextFile(path("camera.json"), cameraText), st.TextFile(path("trajectory.txt"), formatTUMPose(0, pose.Identity())),
	); err != nil {
		t.Fatal(err)
	}
	if spec, err := input.Recognise(directory); err != nil || spec != (input.Spec{Depth: path("d.png"), Image: path("rgb.png")}) {
		t.Errorf("got %v, %v", spec.Args(), err)
	}
	if s := mustOpen(t, input.Spec{Folder: directory}); s.Len() != 1 || s.HasPoses() || must(s.Spec(0)).Depth != path("d.png") {
		t.Errorf("got %v", s)
	}
}

// A camera with a negative fy sees the same points with y reversed, and its poses expect that.
func TestNegativeFocalLengthMirrorsPoses(t *testing.T) {
	p := *reference[2].Pose
	p.R[0][1], p.R[2][1], p.R[1][0], p.R[1][2], p.T[1] = -p.R[0][1], -p.R[2][1], -p.R[1][0], -p.R[1][2], -p.T[1]
	actual := st.ReadFrames(t, writeFixture(t, func(f *fixture) {
		f.addFrame(2, "depth/1.png", "rgb/1.png", 1000)
		f.addText("pose/1.txt", st.FormatMatrix(p))
		f.addText("camera.txt", fmt.Sprint(camera.Fx, -camera.Fy, camera.Cx, camera.Cy))
	}))[0]
	if d := actual.Pose.Inverse().Mul(*reference[2].Pose); d.TranslationNorm()+d.RotationAngle() > 1e-9 {
		t.Errorf("the pose is %v, expected %v", actual.Pose, reference[2].Pose)
	}
}

func FuzzManifests(f *testing.F) {
	f.Add("1 a.png\n2 b.png\n", formatTUMPose(1, *reference[1].Pose), formatRecord3DMetadata())
	f.Add("1 ../..\n1 ..\n", "1 0 0 0 0 0 0 0", `{"fl_x": 9, "w": 8, "h": 6, "frames": [{"depth_file_path": "/"}, {"depth_file_path": "a/.."}]}`)
	f.Fuzz(func(t *testing.T, list, trajectory, metadata string) {
		directory := writeFixture(t, func(f *fixture) {
			for name, text := range map[string]string{
				"a/rgb.txt": list, "a/depth.txt": list, "a/groundtruth.txt": trajectory,
				"b/transforms.json": metadata, "c/metadata": metadata, "c/rgbd/1.depth": "",
			} {
				f.addText(name, text)
			}
		})
		for _, subdirectory := range []string{"a", "b", "c"} {
			s, err := sequence.Open(input.Spec{Folder: filepath.Join(directory, subdirectory)})
			if err != nil {
				continue
			}
			names := map[string]bool{}
			for _, e := range s.Entries {
				if names[e.Name] || !filepath.IsLocal(e.Name) || filepath.Base(e.Name) != e.Name || e.Name == "." {
					t.Fatalf("%q cannot name a frame's directory", e.Name)
				}
				names[e.Name] = true
			}
		}
	})
}
