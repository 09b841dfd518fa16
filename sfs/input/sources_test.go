package input

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/scene"
)

func (s fixture) writeNPZ(name string, arrays map[string]*sfs.Map) string {
	return s.write(name, func(w io.Writer) error {
		archive := zip.NewWriter(w)
		for name, m := range arrays {
			member, err := archive.Create(name + ".npy")
			if err = errors.Join(err, format.WriteNPY(member, m)); err != nil {
				return err
			}
		}
		return archive.Close()
	})
}

func expectCamera(t *testing.T, l *Loaded, expected sfs.Camera) {
	t.Helper()
	if c := l.Frame.Camera; math.Abs(c.Fx-expected.Fx)+math.Abs(c.Fy-expected.Fy)+math.Abs(c.Cx-expected.Cx)+math.Abs(c.Cy-expected.Cy) > 1e-4 {
		t.Errorf("expected the camera %v, got\n%s", expected, l.Report)
	}
}

func TestNPZSuppliesDepthImageAndIntrinsics(t *testing.T) {
	for _, matrix := range [][]float32{{60, 0, 39.5, 0, 60, 29.5, 0, 0, 1}, {0.75, 0, 0.5, 0, 1, 0.5, 0, 0, 1}} {
		s := newFixture(t)
		path := s.writeNPZ("result.npz", map[string]*sfs.Map{
			"depth": generateCard(80, 60, 1, 2), "image": generateCard(80, 60, 255, 128), "intrinsics": {Width: 3, Height: 3, Channels: 1, Values: matrix},
		})
		for _, spec := range []Spec{{Folder: s.directory}, {Depth: path}} {
			l := mustLoad(t, spec)
			if expectCamera(t, l, sfs.Camera{Fx: 60, Fy: 60, Cx: 39.5, Cy: 29.5}); l.Report.MedianDepth != 2 || l.Frame.Image.At(18, 14, 0) != 1 {
				t.Errorf("got\n%s", l.Report)
			}
		}
	}
}

func TestMoGeOutputLoads(t *testing.T) {
	s := newFixture(t)
	s.write("depth.exr", func(w io.Writer) error { return format.WriteEXR(w, generateCard(80, 60, 1, math.Inf(1))) })
	s.write("points.exr", func(w io.Writer) error { return format.WriteEXR(w, sfs.NewMap(80, 60, 3)) })
	for _, name := range []string{"image.png", "depth_vis.png", "mask.png", "normal.png"} {
		s.writeGrey(name, 80, 60)
	}
	s.writeText("fov.json", `{"fov_x": 90.0, "fov_y": 73.7398}`)
	expectCamera(t, mustLoad(t, Spec{Folder: s.directory}), sfs.Camera{Fx: 40, Fy: 40, Cx: 39.5, Cy: 29.5})
}

func TestSensorModeIsSelectedBySize(t *testing.T) {
	const oak = `{"cameraData": [[0, {"width": 1920, "height": 1080, "intrinsicMatrix": [[1500,0,959.5],[0,1500,539.5],[0,0,1]], "extrinsics": {"toCameraSocket": -1}}],
[2, {"width": 1280, "height": 800, "intrinsicMatrix": [[800,0,639.5],[0,800,399.5],[0,0,1]],
"extrinsics": {"toCameraSocket": 0, "rotationMatrix": [[1,0,0],[0,1,0],[0,0,1]], "translation": {"x": 3.75}}}]],
"stereoRectificationData": {"rightCameraSocket": 2, "rectifiedRotationRight": [[1,0,0],[0,1,0],[0,0,1]]}}`
	for _, c := range []struct {
		depth      Size
		image      image.Image
		fx         float64
		registered bool
	}{
		{Size{128, 80}, image.NewGray(image.Rect(0, 0, 128, 80)), 80, false},
		{Size{128, 72}, image.NewGray(image.Rect(0, 0, 128, 72)), 80, false},
		{Size{128, 72}, image.NewRGBA(image.Rect(0, 0, 192, 108)), 100, false},
		{Size{128, 80}, image.NewRGBA(image.Rect(0, 0, 192, 108)), 80, true},
	} {
		s := newFixture(t)
		s.writeDepth("depth.png", c.depth.Width, c.depth.Height)
		s.writePNG("image.png", c.image)
		s.writeText("14442C10.json", oak)
		l := mustLoad(t, Spec{Folder: s.directory})
		expectCamera(t, l, sfs.Camera{Fx: c.fx, Fy: c.fx, Cx: 63.5, Cy: float64(c.depth.Height-1) / 2})
		if strings.Contains(l.Report.String(), "by the extrinsics") != c.registered {
			t.Errorf("got\n%s", l.Report)
		}
	}
}

func TestNetworkDepthIsScaled(t *testing.T) {
	s := newFixture(t)
	for _, c := range []struct {
		kind, scale string
		card, wall  float64 // stored for z = 0.5 and z = 1
	}{
		{Inverse, "300", 600, 300}, {Inverse, "median=1", 14, 7}, {Inverse, "", 14, 7}, {Inverse, "range=0.5,1", 900, 20},
		{Relative, "2", 0.25, 0.5}, {Relative, "Median=1", 150, 300}, {Relative, "range=0.5,1", 0.01, 1},
	} {
		spec := Spec{Depth: s.writeNPY("disp.npy", generateCard(80, 60, c.card, c.wall)), DepthKind: c.kind, DepthScale: c.scale}
		l := mustLoad(t, spec)
		if m := l.Frame.Depth; math.Abs(float64(m.At(18, 14, 0))-0.5)+math.Abs(float64(m.At(0, 0, 0))-1) > 1e-6 || (l.Report.Scale.Source == Assumed) != (c.scale == "") {
			t.Errorf("%+v gave\n%s", c, l.Report)
		}
	}
	depth := s.writeDepth("depth.png", 8, 6)
	expectLoadError(t, Spec{Depth: depth, DepthScale: "2"}, "--depth-scale applies to")
	expectLoadError(t, Spec{Depth: depth, DepthKind: Inverse, DepthScale: "range=2,1"}, "--depth-scale must be")
}

func TestFrameWithoutImageIsRefinedFromDepthAlone(t *testing.T) {
	frame := scene.DefaultSensor.Observe(scene.Bumpy().Frame(96, 72), 1)
	s, c := newFixture(t), frame.Camera
	l := mustLoad(t, Spec{Depth: s.writeNPY("a.npy", frame.Depth), Truth: s.writeNPY("b.npy", frame.Truth), Camera: fmt.Sprint(c.Fx, c.Fy, c.Cx, c.Cy)})
	snapshot, err := sfs.Refine(t.Context(), l.Frame, sfs.DefaultOptions(), sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Release()
	before, after := snapshot.Records[0].Error.Normal, snapshot.Records[snapshot.Iteration].Error.Normal
	if !(after < before) || !strings.Contains(l.Report.String(), "refined from depth alone") || l.Spec.Image != None {
		t.Errorf("the normal error went from %.2f to %.2f:\n%s", before, after, l.Report)
	}
}

func TestConfidenceIsNormalised(t *testing.T) {
	s := newFixture(t)
	depth := s.writeDepth("depth.png", 6, 2)
	levels := func(values ...uint8) image.Image {
		return &image.Gray{Pix: values, Stride: 3, Rect: image.Rect(0, 0, 3, 1)}
	}
	for _, path := range []string{
		s.writePNG("arkit.png", levels(0, 1, 2)), s.writePNG("bytes.png", levels(0, 128, 255)),
		s.writeNPY("unit.npy", &sfs.Map{Width: 3, Height: 1, Channels: 1, Values: []float32{float32(math.NaN()), 0.5, 1}}),
		s.writeNPY("unbounded.npy", &sfs.Map{Width: 3, Height: 1, Channels: 1, Values: []float32{-1, 4, 8}}),
	} {
		l := mustLoad(t, Spec{Depth: depth, Confidence: path})
		isClose := func(a, b float32) bool { return math.Abs(float64(a-b)) < 0.003 }
		if m := l.Frame.Confidence; l.Frame.Validate() != nil || !slices.EqualFunc(m.Values[6:], []float32{0, 0, 0.5, 0.5, 1, 1}, isClose) {
			t.Errorf("%s gave %v", path, m.Values)
		}
	}
	expectLoadError(t, Spec{Depth: depth, Confidence: s.writeGrey("square.png", 9, 9)}, "square.png is 9x9")
}

func TestNormalConventionIsInferredFromDepth(t *testing.T) {
	s, camera := newFixture(t), sfs.Camera{Fx: 100, Fy: 100, Cx: 39.5, Cy: 29.5}
	// A sphere of radius 0.3 at z = 1, without background.
	depth, expected := sfs.NewMap(80, 60, 1), sfs.NewMap(80, 60, 3)
	for i := range depth.Values {
		ray := camera.Point(float64(i%80), float64(i/80), 1)
		a := ray[0]*ray[0] + ray[1]*ray[1] + 1
		if z := (1 - math.Sqrt(1-a*0.91)) / a; z > 0 {
			depth.Values[i], expected.Plane(0)[i], expected.Plane(1)[i], expected.Plane(2)[i] = float32(z), float32(ray[0]*z/0.3), float32(ray[1]*z/0.3), float32((z-1)/0.3)
		}
	}
	spec := Spec{Depth: s.writeNPY("depth.npy", depth), Camera: "100,100,39.5,29.5"}
	for description, convention := range map[string]normalConvention{
		"red right, green up, blue toward the camera":   {[3]int{0, 1, 2}, [3]float64{1, -1, -1}},
		"red right, green down, blue toward the camera": {[3]int{0, 1, 2}, [3]float64{1, 1, -1}},
		"red right, green down, blue forward":           {[3]int{0, 1, 2}, [3]float64{1, 1, 1}},
		"red left, green up, blue toward the camera":    {[3]int{0, 1, 2}, [3]float64{-1, -1, -1}},
		"red toward the camera, green up, blue right":   {[3]int{2, 1, 0}, [3]float64{1, -1, -1}},
	} {
		vectors, encoded, planes := sfs.NewMap(80, 60, 3), sfs.NewMap(80, 60, 3), make([][]uint8, 3)
		for axis, channel := range convention.channel {
			planes[channel] = make([]uint8, len(depth.Values))
			for i, v := range expected.Plane(axis) {
				if v *= float32(convention.sign[axis]); depth.Values[i] > 0 {
					vectors.Plane(channel)[i], encoded.Plane(channel)[i], planes[channel][i] = v, (v+1)/2, uint8((v+1)*127.5+0.5)
				}
			}
		}
		for _, spec.Normals = range []string{
			s.writeNPY("vectors.npy", vectors), s.write("encoded.exr", func(w io.Writer) error { return format.WriteEXR(w, encoded) }),
			s.write("normals.png", func(w io.Writer) error { return format.WritePNG(w, 80, 60, planes...) }),
		} {
			l := mustLoad(t, spec)
			isClose := func(a, b float32) bool { return math.Abs(float64(a-b)) < 0.01 }
			if !slices.EqualFunc(l.Frame.Normals.Values, expected.Values, isClose) || !strings.Contains(l.Report.String(), description) {
				t.Errorf("%s, %s: got\n%s", description, spec.Normals, l.Report)
			}
		}
	}
	spec.Normals = s.writeNPY("world.npy", &sfs.Map{Width: 80, Height: 60, Channels: 3, Values: slices.Concat(expected.Plane(1), expected.Plane(2), expected.Plane(0))})
	expectLoadError(t, spec, "world.npy does not agree with the depth's normals")
}

func TestBindingsFillExtraInputs(t *testing.T) {
	s := newFixture(t)
	s.writeDepth("depth.png", 8, 6)
	s.writeGrey("a;b.png", 4, 3)
	s.writeNPY("c.npy", generateMap(8, 6, constant(-7)))
	t.Chdir(s.directory)
	l := mustLoad(t, Spec{Depth: "depth.png", Image: None, Bind: "weight=a;b.png;goal=c.npy"})
	if extra := l.Frame.Extra; extra["weight"].Values[0] != 128.0/255 || extra["goal"].Values[0] != -7 || len(l.Dependencies) != 3 {
		t.Errorf("got %v from %v", extra, l.Dependencies)
	}
	t.Chdir(t.TempDir())
	mustLoad(t, l.Spec)
	expectLoadError(t, Spec{Bind: "c.npy"}.WithDefaults(l.Spec), "--bind must be NAME=FILE")
	expectLoadError(t, Spec{Bind: "a=b;a=c"}.WithDefaults(l.Spec), "exactly one file for a")
}

func TestArraysLoadLikeFiles(t *testing.T) {
	path := newFixture(t).writeNPY("a.npy", generateCard(80, 60, 1000, 2000))
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	arrays := map[string]*io.SectionReader{"depth array": io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))}
	actual, err := LoadArrays(t.Context(), Spec{Depth: "depth array"}, arrays)
	if err != nil || !slices.Equal(actual.Frame.Depth.Values, mustLoad(t, Spec{Depth: path}).Frame.Depth.Values) {
		t.Errorf("%s differs in memory: %v", filepath.Base(path), err)
	}
}
