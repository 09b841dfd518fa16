package input

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// writeNamedFiles writes the named files. A name that ends in "*" gets 16 bits, and one in "+" twice the size.
func (s fixture) writeNamedFiles(names string) {
	for name := range strings.FieldsSeq(names) {
		switch plain := strings.TrimRight(name, "*+"); {
		case strings.HasSuffix(name, "*"):
			s.writeDepth(plain, 8, 6)
		case strings.HasSuffix(name, ".png+"):
			s.writeGrey(plain, 16, 12)
		case strings.HasSuffix(name, ".png"):
			s.writeGrey(plain, 8, 6)
		case strings.HasSuffix(name, "+"):
			s.writeText(plain, "16 12\n20 0 7\n0 20 5\n0 0 1")
		case strings.Contains(name, "pose"):
			s.writeText(plain, "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1")
		case strings.Contains(name, "broken") || strings.Contains(name, "notes"):
			s.writeText(plain, "1 2 x")
		default:
			s.writeText(plain, "8 6\n9 0 4\n0 "+strings.Repeat("9", len(name)%3+1)+" 3\n0 0 1")
		}
	}
}

func TestRecogniseAssignsRolesInDirectory(t *testing.T) {
	for names, expected := range map[string]string{
		"0001.png* photo.png notes.txt":                               "--depth 0001.png --image photo.png",
		"Depth.PNG* ir.png* ._Depth.png":                              "--depth Depth.PNG --image ir.png",
		"f-7.depth.png* f-7.color.png f-7.pose.txt K.txt":             "--depth f-7.depth.png --image f-7.color.png --camera K.txt",
		"depth.png* depth_preview.png color_aligned_to_depth.png":     "--depth depth.png --image color_aligned_to_depth.png",
		"depth.png* rgb.png mask.png depth_gt.png* normals.png":       "--depth depth.png --image rgb.png --mask mask.png --truth depth_gt.png",
		"depth.png* rgb.png+ K_hr.txt+ K_lr.txt":                      "--depth depth.png --image rgb.png --camera K_lr.txt --image-camera K_hr.txt",
		"depth.png* rgb.png intrinsic_color.txt intrinsic_depth1.txt": "--depth depth.png --image rgb.png --camera intrinsic_depth1.txt --image-camera intrinsic_color.txt",
		"depth.png* rgb.png albedo.png run.json kinect.txt":           "--depth depth.png --image rgb.png --camera kinect.txt",

		"rgb.png":                                  "there is no depth map in",
		"depth.png*":                               "--depth depth.png --image none",
		"a.depth.png* b.depth.png* a.png b.png":    "any of a.depth.png, b.depth.png could be the depth; choose one with --depth",
		"depth.png* left.png right.png":            "any of left.png, right.png could be the image; choose one with --image",
		"depth.png* rgb.png cam.txt cam_b.txt":     "any of cam.txt, cam_b.txt could be the camera; choose one with --camera",
		"depth.png* rgb.png broken_intrinsics.txt": `broken_intrinsics.txt: line 1: "x" is not a finite number`,
	} {
		s := newFixture(t)
		s.writeNamedFiles(names)
		spec, err := Recognise(s.directory)
		got := strings.Join(spec.Args(), " ")
		if err != nil {
			got = err.Error()
		}
		if got = strings.ReplaceAll(got, s.directory+string(filepath.Separator), ""); got != expected && (err == nil || !strings.HasPrefix(got, expected)) {
			t.Errorf("%s\n got %s\nwant %s", names, got, expected)
		}
	}
}

func TestFlagsResolveAmbiguousDirectory(t *testing.T) {
	s := newFixture(t)
	s.writeNamedFiles("01.depth.png* 02.depth.png* 01.color.png 02.color.png mask.png")
	_, err := Load(t.Context(), Spec{Folder: s.directory})
	ambiguous, ok := errors.AsType[*AmbiguousError](err)
	if !ok || ambiguous.Role != "depth" || len(ambiguous.Candidates) != 2 {
		t.Fatalf("got %v", err)
	}
	t.Chdir(s.directory)
	l := mustLoad(t, Spec{Folder: ".", Depth: "02.depth.png", Mask: None})
	if expected := []string{ambiguous.Candidates[1], filepath.Join(s.directory, "02.color.png")}; !slices.Equal(l.Spec.Files(), expected) || l.Frame.Mask != nil {
		t.Errorf("read %v", l.Spec.Files())
	}
	t.Chdir(t.TempDir())
	if again := mustLoad(t, l.Spec); again.Spec != l.Spec || again.Report.String() != l.Report.String() {
		t.Errorf("the returned spec gives %v", again.Spec.Args())
	}
}

func TestRecogniseAssignsRolesToNamedFiles(t *testing.T) {
	s := newFixture(t)
	image, depth := s.writeGrey("b.png", 8, 6), s.writeDepth("a.png", 8, 6)
	s.writeDepth("not dropped.png", 8, 6)
	if spec, err := Recognise(image, depth); err != nil || spec != (Spec{Depth: depth, Image: image}) {
		t.Errorf("got %v, %v", spec.Args(), err)
	}
}

func TestNamedFileWithoutRoleIsAnError(t *testing.T) {
	s := newFixture(t)
	s.writeNamedFiles("depth.png* rgb.png K.txt other.png notes.txt pose.txt albedo.png conf.png")
	s.writeText("scan.bag", "#ROSBAG")
	t.Chdir(s.directory)
	for name, cause := range map[string]string{
		"other.png": "other.png fits no role", "notes.txt": "notes.txt fits no role: as a camera, line 1", "pose.txt": "it may be a pose", "scan.bag": "a ROS bag",
	} {
		if _, err := Recognise("depth.png", "rgb.png", "K.txt", name); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v, expected %q", name, err, cause)
		}
	}
	if _, err := (Spec{Camera: "9,9,4,3"}).Complete("depth.png", "rgb.png", "K.txt"); err == nil || !strings.Contains(err.Error(), "K.txt fits no role") {
		t.Errorf("a second camera gave %v", err)
	}
	spec, err := Recognise("albedo.png", "conf.png", "K.txt", "rgb.png", "depth.png")
	if err != nil {
		t.Fatal(err)
	}
	report := mustLoad(t, spec).Report.String()
	for _, path := range spec.Files() {
		if len(spec.Files()) != 5 || !strings.Contains(report, path) {
			t.Errorf("%s is not in\n%s", path, report)
		}
	}
}

func TestCameraFileIsFoundByContent(t *testing.T) {
	const ini = "name = front\nfx = 9\nfy = 9\ncx = 3.5\ncy = 2.5\n"
	for _, name := range []string{"kinect.ini", "SN100.conf"} {
		s := newFixture(t)
		s.writeNamedFiles("depth.png* rgb.png notes.txt")
		s.writeText("camera_settings.json", `{"exposure": 8}`)
		if s.writeText(name, ini); mustLoad(t, Spec{Folder: s.directory}).Frame.Camera.Fx != 9 {
			t.Errorf("%s was not used", name)
		}
	}
	s := newFixture(t)
	s.writeNamedFiles("depth.png* rgb.png")
	s.writeText("kinect.ini", strings.Replace(ini, "cy", "y", 1))
	expectLoadError(t, Spec{Folder: s.directory}, "kinect.ini: it has fx, but not all")
}

func TestCameraFlagKeepsDepthScale(t *testing.T) {
	s := newFixture(t)
	s.writeNamedFiles("depth.png* rgb.png")
	camera := s.writeText("camera.json", `{"cam_K": [9,0,4,0,9,3,0,0,1], "depth_scale": 0.1}`)
	l := mustLoad(t, Spec{Folder: s.directory, Camera: "10,10,4,3"})
	if r := l.Report; r.Unit.Value != 1e-4 || r.Unit.Source != FromFile || !slices.Contains(l.Dependencies, camera) || mustLoad(t, l.Spec).Report.MedianDepth != r.MedianDepth {
		t.Errorf("got\n%s", r)
	}
}
