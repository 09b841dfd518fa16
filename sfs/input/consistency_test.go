package input

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lucasb-eyer/go-colorful"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
)

// expectLoadError requires an error that contains every cause.
func expectLoadError(t *testing.T, spec Spec, causes ...string) {
	t.Helper()
	_, err := Load(t.Context(), spec)
	for _, cause := range causes {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v gave %v, expected %q", spec.Args(), err, cause)
		}
	}
}

// generateCard returns a map with the value card in a rectangle at the upper left, and wall elsewhere.
func generateCard(width, height int, card, wall float64) *sfs.Map {
	return generateMap(width, height, func(x, y float64) float64 {
		if x > 8 && x < 30 && y > 6 && y < 22 {
			return card
		}
		return wall
	})
}

// writeJPEG writes grey levels with an EXIF orientation.
func (s fixture) writeJPEG(name string, m *sfs.Map, orientation format.Orientation) string {
	grey := image.NewGray(image.Rect(0, 0, m.Width, m.Height))
	for i, v := range m.Values {
		grey.Pix[i] = uint8(v)
	}
	var encoded bytes.Buffer
	if err := jpeg.Encode(&encoded, grey, nil); err != nil {
		s.Fatal(err)
	}
	exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(rune(orientation)) + "\x00\x00\x00\x00\x00\x00"
	return s.writeText(name, string(slices.Insert(encoded.Bytes(), 2, []byte(exif)...)))
}

func TestImageIsOrientedToAgreeWithDepth(t *testing.T) {
	s := newFixture(t)
	for _, size := range []Size{{80, 60}, {64, 64}} {
		depth, upright := s.writeNPY("depth.npy", generateCard(size.Width, size.Height, 1, 2)), generateCard(size.Width, size.Height, 220, 60)
		for tag, inverse := range map[format.Orientation]format.Orientation{2: 2, 3: 3, 6: 8, 8: 6} {
			cases := map[string]string{
				tag.String(): s.writeJPEG("upright-depth.jpg", inverse.Apply(upright), tag),
				"as stored":  s.writeJPEG("sensor-depth.jpg", upright, tag),
			}
			if tag == format.RotateClockwise && size.Width != size.Height {
				cases[format.RotateCounterclockwise.String()] = s.writeJPEG("untagged.jpg", tag.Apply(upright), 1)
			}
			for expected, path := range cases {
				l := mustLoad(t, Spec{Depth: depth, Image: path})
				if m := l.Frame.Image; sizeOf(m) != size || m.At(18, 14, 0) < 0.5 || !strings.Contains(l.Report.String(), "image "+expected) {
					t.Errorf("%s with tag %d: expected %q, got\n%s", filepath.Base(path), tag, expected, l.Report)
				}
			}
		}
	}
}

func TestUndecidableOrientationNeedsFlag(t *testing.T) {
	s := newFixture(t)
	spec := Spec{Depth: s.writeDepth("wall.png", 80, 60), Image: s.writeJPEG("photo.jpg", generateCard(80, 60, 220, 60), 3)}
	_, err := Load(t.Context(), spec)
	if ambiguous, ok := errors.AsType[*AmbiguousError](err); !ok || ambiguous.Role != "orientation" {
		t.Errorf("got %v", err)
	}
	for flag, cardAtUpperLeft := range map[string]bool{AsStored: true, Upright: false} {
		if spec.Orientation = flag; (mustLoad(t, spec).Frame.Image.At(18, 14, 0) > 0.5) != cardAtUpperLeft {
			t.Errorf("--orientation %s was not applied", flag)
		}
	}
}

func TestTIFFOrientationIsApplied(t *testing.T) {
	testkit.Need(t, "tiffset", "pnmtotiff")
	s := newFixture(t)
	writeTIFF := func(name string, m *sfs.Map, tag string) string {
		text := fmt.Sprintln("P2", m.Width, m.Height, 65535, strings.Trim(fmt.Sprint(m.Values), "[]"))
		path := s.writeText(name, testkit.Run(t, "pnmtotiff", "-quiet", s.writeText("plain.pgm", text)))
		testkit.Run(t, "tiffset", "-s", "274", tag, path)
		return path
	}
	depth, photo, flip := generateCard(80, 60, 1000, 2000), generateCard(80, 60, 60000, 9000), format.Orientation(4)
	for _, spec := range []Spec{
		{Depth: writeTIFF("a.tiff", flip.Apply(depth), "4"), Image: writeTIFF("b.tiff", photo, "1")},
		{Depth: writeTIFF("c.tiff", depth, "1"), Image: writeTIFF("d.tiff", flip.Apply(photo), "4")},
		{Depth: writeTIFF("e.tiff", depth, "4"), Image: writeTIFF("f.tiff", photo, "4")},
	} {
		if l := mustLoad(t, spec); l.Frame.Depth.At(18, 14, 0) != 1 || l.Frame.Image.At(18, 14, 0) < 0.5 {
			t.Errorf("the card is not at the upper left:\n%s", l.Report)
		}
	}
}

func TestRealFramesPreferTheirTrueOrientation(t *testing.T) {
	directories, _ := filepath.Glob(filepath.Join(testkit.Data(t, "frames"), "*"))
	for _, directory := range directories {
		spec, err := Recognise(directory)
		if err != nil {
			t.Fatal(err)
		}
		photo, err := format.ReadRaster(spec.Image, format.DecodeOptions{})
		if err != nil {
			t.Fatal(err)
		}
		depth := mustLoad(t, spec).Frame.Depth
		for _, wrong := range []format.Orientation{2, 3, 4} {
			c := correlateEdges(depth, photo.Pixels, [2]format.Orientation{0, wrong})
			if c[0]-c[1] < minEdgeMargin {
				t.Errorf("%s: the correlation is %.3f, and %.3f when %s", directory, c[0], c[1], wrong)
			}
		}
	}
}

func TestDepthPreviewIsRejectedAsImage(t *testing.T) {
	s := newFixture(t)
	depth := generateMap(96, 72, func(x, y float64) float64 { return 1 + x/96 + y*y/5000 })
	render := func(name string, shade func(fraction, x, y float64) color.Color) Spec {
		pixels := image.NewRGBA(image.Rect(0, 0, depth.Width, depth.Height))
		for i, z := range depth.Values {
			x, y := i%depth.Width, i/depth.Width
			pixels.Set(x, y, shade((1/float64(z)-1.0/3)*1.5, float64(x), float64(y)))
		}
		return Spec{Depth: s.writeNPY("depth.npy", depth), Image: s.writePNG(name, pixels)}
	}
	expectLoadError(t, render("jet.png", func(v, _, _ float64) color.Color { return colorful.Hsv(240*v, 1, 1) }), "jet.png is a picture of the depth")
	expectLoadError(t, render("inferno.png", func(v, _, _ float64) color.Color { return colorful.Hsv(math.Mod(260+160*v, 360), 0.9, 0.1+0.9*v) }), "a picture of the depth")
	expectLoadError(t, render("grey.png", func(v, _, _ float64) color.Color { return color.Gray{Y: uint8(255 * v)} }), "a picture of the depth")
	mustLoad(t, render("rainbow-poster.png", func(_, x, y float64) color.Color { return colorful.Hsv(2*(x-y+72), 1, 1) }))
	mustLoad(t, render("flash.png", func(v, _, _ float64) color.Color { return colorful.Hsv(30, 0.6, 0.2+0.6*v) }))
}

func TestFarPlaneIsBackground(t *testing.T) {
	s := newFixture(t)
	for _, c := range []struct{ card, wall, expectedCard, expectedWall float64 }{
		{2, 1000, 2, 0}, {15, 100, 15, 0}, {2000, 1e5, 2, 0},
		{300, 3000, 0.3, 3}, {0.5, 10, 0.5, 10}, {1000, 1000, 1, 1}, // walls
	} {
		l := mustLoad(t, Spec{Depth: s.writeNPY("depth.npy", generateCard(80, 60, c.card, c.wall)), Image: None})
		if m := l.Frame.Depth; math.Abs(float64(m.At(18, 14, 0))-c.expectedCard)+math.Abs(float64(m.At(0, 0, 0))-c.expectedWall) > 1e-6 {
			t.Errorf("%+v gave\n%s", c, l.Report)
		}
	}
}

func TestNonSquarePixelsAreQuestioned(t *testing.T) {
	s := newFixture(t)
	pair := Spec{Depth: s.writeDepth("depth.png", 64, 48), Image: s.writeGrey("image.png", 64, 48)}
	wide := s.writeText("wide.txt", "128 72\n92 0 63.5\n0 92 35.5\n0 0 1")
	expectLoadError(t, Spec{Camera: wide}.WithDefaults(pair), "made for 128x72", "fx 46 and fy 61", "--camera 61.3333,61.3333,31.5,23.5")
	expectLoadError(t, Spec{Camera: s.writeText("portrait.txt", "48 64\n50 0 23.5\n0 50 31.5\n0 0 1")}.WithDefaults(pair), "made for 48x64")
	for spec, expected := range map[Spec]string{
		{Camera: "24.1,42.6,31.5,23.5"}: "differ by 77%", {Camera: "520,52,31.5,23.5"}: "differ by 900%", {Camera: wide, CameraSize: "128x72"}: "differ by 33%",
	} {
		if report := mustLoad(t, spec.WithDefaults(pair)).Report.String(); !strings.Contains(report, expected) {
			t.Errorf("%q is not in\n%s", expected, report)
		}
	}
	stretched := Spec{Camera: wide, Image: s.writeGrey("wide.png", 128, 72)}
	if report := mustLoad(t, stretched.WithDefaults(pair)).Report.String(); strings.Contains(report, "differ by") {
		t.Errorf("a depth that is stretched over its image is questioned:\n%s", report)
	}
}

func TestROSCameraFollowsRectification(t *testing.T) {
	s := newFixture(t)
	camera := s.writeText("info.yaml", "height: 48\nwidth: 64\nD: [0.1, 0, 0, 0, 0]\nK: [50,0,31,0,50,23,0,0,1]\nP: [48,0,31,0,0,48,23,0,0,0,1,0]\n")
	for spec, rectified := range map[Spec]bool{
		{Depth: s.writeDepth("image_raw.png", 64, 48), Camera: camera}:               false,
		{Depth: s.writeDepth("image_rect_raw.png", 64, 48), Camera: camera}:          true,
		{Depth: s.writeDepth("a.png", 64, 48), Camera: camera + "#rectified"}:        true,
		{Depth: s.writeDepth("image_rect_raw.png", 64, 48), Camera: camera + "#raw"}: false,
	} {
		spec.Image = s.writeGrey("b.png", 64, 48)
		if r := mustLoad(t, spec).Report; (r.Camera.Value.Fx == 48) != rectified || (r.Distortion == format.Distortion{}) != rectified || r.Notes != nil {
			t.Errorf("%v gave\n%s", spec.Args(), r)
		}
	}
}

func TestEXRAlphaMasksLikePNG(t *testing.T) {
	s := newFixture(t)
	// WriteEXR stores B, G and R. Renaming them gives grey with alpha, and two colours with alpha.
	var encoded bytes.Buffer
	if err := format.WriteEXR(&encoded, &sfs.Map{Width: 2, Height: 1, Channels: 3, Values: []float32{1, 1, 1, 1, 0, 1}}); err != nil {
		t.Fatal(err)
	}
	const floatType = "\x00\x02\x00\x00\x00"
	path := s.writeText("cut.exr", strings.NewReplacer("B"+floatType, "A"+floatType, "R"+floatType, "Y"+floatType).Replace(encoded.String()))
	f := mustLoad(t, Spec{Depth: s.writeDepth("depth.png", 2, 1), Image: path, Mask: path}).Frame
	if !slices.Equal(f.Mask.Values, []float32{0, 1}) || !math.IsNaN(float64(f.Image.Values[0])) || f.Image.Values[1] != 1 {
		t.Errorf("got the mask %v and the image %v", f.Mask.Values, f.Image.Values)
	}
}

func TestDepthWithoutValidPixelNamesItsFile(t *testing.T) {
	s := newFixture(t)
	expectLoadError(t, Spec{Depth: s.writeNPY("zero.npy", sfs.NewMap(8, 6, 1))}, "zero.npy has no valid depth")
	expectLoadError(t, Spec{Depth: s.write("nan.pfm", func(w io.Writer) error { return format.WritePFM(w, generateMap(8, 6, constant(math.NaN()))) })},
		"nan.pfm has no valid depth: every pixel is NaN")
}
