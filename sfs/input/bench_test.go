package input

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
	"github.com/chiaro/chiaro/sfs/scene"
)

// BenchmarkRead reads noisy depth and pictures in each format, at 640x480 and ten times the pixels,
// and then loads whole frames.
func BenchmarkRead(b *testing.B) {
	testkit.Need(b, "exrmultiview", "tiffcp", "pamtopng")
	for _, size := range []Size{{640, 480}, {2024, 1518}} {
		s := newFixture(b)
		testkit.Run(b, testkit.Python(b, "numpy,PIL"), "testdata/write_formats.py", s.directory, fmt.Sprint(size.Width), fmt.Sprint(size.Height))
		photo := image.NewRGBA(image.Rect(0, 0, size.Width, size.Height))
		for i := range photo.Pix {
			photo.Pix[i] = uint8(i/4%size.Width/3+i%4*40+i*i%8191%7) | uint8(i%4/3*255)
		}
		s.writePNG("colour.png", photo)
		s.write("colour.jpg", func(w io.Writer) error { return jpeg.Encode(w, photo, &jpeg.Options{Quality: 90}) })
		at := func(name string) string { return filepath.Join(s.directory, name) }

		for _, name := range []string{
			"mm.png", "mm.pgm", "mm.tiff", "mm-predicted.tiff", "m-float-predictor.tiff", "m-z-zip.exr", "m-z-piz.exr", "fraction-little.pfm",
			"scene.npy", "m-fortran.npy", "m-several.npz", "m.imagedump", "colour.png", "colour.jpg",
		} {
			b.Run(fmt.Sprint(size, "/", name), func(b *testing.B) {
				for b.Loop() {
					if _, err := format.ReadRaster(at(name), format.DecodeOptions{PreferDepth: true}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}

		pair := Spec{Depth: at("mm.png"), Image: at("colour.png")}
		camera := fmt.Sprintf("fx: %[1]d\nfy: %[1]d\ncx: %d\ncy: %d\n", size.Width, size.Width/2, size.Height/2)
		for _, c := range []struct {
			name string
			spec Spec
		}{
			{"load", Spec{}},
			{"load-distorted", Spec{Camera: s.writeText("lens.yaml", camera+"k1: 0.1\n")}},
			{"load-registered", Spec{Camera: s.writeText("camera.yaml", camera), ImagePose: s.writeText("pose.txt", "1 0 0 0.05\n0 1 0 0\n0 0 1 0")}},
		} {
			b.Run(fmt.Sprint(size, "/", c.name), func(b *testing.B) {
				for b.Loop() {
					mustLoad(b, c.spec.WithDefaults(pair))
				}
			})
		}
		if err := os.RemoveAll(s.directory); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkLoadArrays loads a float depth and an 8-bit colour image from memory, as a Python call does.
func BenchmarkLoadArrays(b *testing.B) {
	frame := scene.DefaultSensor.Observe(scene.Table().Frame(640, 480), 1)
	var depth bytes.Buffer
	if err := format.WriteNPY(&depth, frame.Depth); err != nil {
		b.Fatal(err)
	}
	header := "{'descr': '|u1', 'fortran_order': False, 'shape': (480, 640, 3), }\n"
	colour := append([]byte("\x93NUMPY\x01\x00"), byte(len(header)), 0)
	colour = append(colour, header...)
	for i := range 3 * 640 * 480 {
		colour = append(colour, uint8(200*frame.Image.Values[i/3])+uint8(i%3))
	}
	for b.Loop() {
		arrays := map[string]*io.SectionReader{
			"depth": io.NewSectionReader(bytes.NewReader(depth.Bytes()), 0, int64(depth.Len())),
			"image": io.NewSectionReader(bytes.NewReader(colour), 0, int64(len(colour))),
		}
		if _, err := LoadArrays(b.Context(), Spec{Depth: "depth", Image: "image", Camera: "560,560,319.5,239.5"}, arrays); err != nil {
			b.Fatal(err)
		}
	}
}
