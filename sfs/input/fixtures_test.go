package input

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
)

// fixture is a directory in which a test makes its input.
type fixture struct {
	testing.TB
	directory string
}

func newFixture(t testing.TB) fixture { return fixture{t, t.TempDir()} }

func (s fixture) writeText(name, content string) string {
	return testkit.File(s, s.directory, name, content)
}

func (s fixture) write(name string, write func(io.Writer) error) string {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		s.Fatal(err)
	}
	return s.writeText(name, content.String())
}

func (s fixture) writeNPY(name string, m *sfs.Map) string {
	return s.write(name, func(w io.Writer) error { return format.WriteNPY(w, m) })
}

func (s fixture) writePNG(name string, pixels image.Image) string {
	return s.write(name, func(w io.Writer) error { return png.Encode(w, pixels) })
}

// writeDepth writes a 16-bit PNG of a wall at 1000 counts.
func (s fixture) writeDepth(name string, width, height int) string {
	return s.writePNG(name, &image.Gray16{Pix: bytes.Repeat([]byte{3, 232}, width*height), Stride: 2 * width, Rect: image.Rect(0, 0, width, height)})
}

// writeGrey writes an 8-bit PNG of mid grey.
func (s fixture) writeGrey(name string, width, height int) string {
	return s.writePNG(name, &image.Gray{Pix: bytes.Repeat([]byte{128}, width*height), Stride: width, Rect: image.Rect(0, 0, width, height)})
}

// generateMap returns a map of one channel with the given values.
func generateMap(width, height int, value func(x, y float64) float64) *sfs.Map {
	m := sfs.NewMap(width, height, 1)
	for i := range m.Values {
		m.Values[i] = float32(value(float64(i%width), float64(i/width)))
	}
	return m
}

func constant(v float64) func(x, y float64) float64 { return func(_, _ float64) float64 { return v } }
