// Package sequencetest makes sequences for tests, in memory and on disk.
package sequencetest

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/sfs/sequence"
)

// Frames is a sequence in memory.
type Frames []*sequence.Frame

// Len returns the number of frames.
func (f Frames) Len() int { return len(f) }

// HasPoses reports whether any frame has a pose.
func (f Frames) HasPoses() bool {
	return slices.ContainsFunc(f, func(f *sequence.Frame) bool { return f.Pose != nil })
}

// Load returns a copy of frame i that shares its maps, so that a solver does not treat it as the frame it holds.
func (f Frames) Load(_ context.Context, i int) (*sequence.Frame, error) {
	frame, loaded := *f[i], *f[i].Loaded
	frame.Loaded, loaded.Frame = &loaded, new(*loaded.Frame)
	return &frame, nil
}

// RenderFrames returns what a sensor sees of a world from each pose, with fresh noise in each frame.
func RenderFrames(w scene.World, sensor scene.Sensor, width, height int, poses []pose.Pose) (frames Frames) {
	for i, at := range poses {
		frame := sensor.Observe(w.Render(width, height, scene.Camera(width, height), at).Frame, uint64(i+1))
		frame.Truth = nil
		frames = append(frames, &sequence.Frame{Loaded: &input.Loaded{Frame: frame}, Pose: &at})
	}
	return frames
}

// OrbitPoses returns n poses that orbit the vertical axis through centre, in steps of degrees.
func OrbitPoses(first pose.Pose, centre [3]float64, degrees float64, n int) (poses []pose.Pose) {
	for i := range n {
		rotation := pose.FromRotationVector([3]float64{0, float64(i) * degrees * math.Pi / 180, 0})
		poses = append(poses, pose.FromTranslation(centre).Mul(rotation).Mul(pose.FromTranslation(centre).Inverse()).Mul(first))
	}
	return poses
}

// TableFrames returns n small frames of an orbit around [scene.Table].
func TableFrames(n int) Frames {
	table := scene.Table()
	return RenderFrames(table, scene.Sensor{Noise: 0.2}, 128, 96, OrbitPoses(table.Pose, [3]float64{}, 1.5, n))
}

// Write writes the frames into a new directory, as 7-Scenes lays them out, and returns the directory.
func (f Frames) Write(t testing.TB) string {
	t.Helper()
	directory, c := t.TempDir(), f[0].Frame.Camera
	files := []export.File{TextFile(filepath.Join(directory, "camera-intrinsics.txt"), fmt.Sprintf("%v 0 %v\n0 %v %v\n0 0 1\n", c.Fx, c.Cx, c.Fy, c.Cy))}
	for i, frame := range f {
		name := filepath.Join(directory, fmt.Sprintf("frame-%06d", i))
		files = append(files, DepthFile(name+".depth.png", frame.Frame.Depth, 1000), ImageFile(name+".color.png", frame.Frame.Image))
		if frame.Pose != nil {
			files = append(files, TextFile(name+".pose.txt", FormatMatrix(*frame.Pose)))
		}
	}
	WriteFiles(t, files...)
	return directory
}

// WriteFiles writes files.
func WriteFiles(t testing.TB, files ...export.File) {
	t.Helper()
	if err := export.Write(t.Context(), nil, files...); err != nil {
		t.Fatal(err)
	}
}

// TextFile returns a text file.
func TextFile(path, text string) export.File { return export.BytesFile(path, []byte(text)) }

// FormatMatrix returns a pose as four lines of text.
func FormatMatrix(at pose.Pose) (text string) {
	for i, r := range at.R {
		text += fmt.Sprintln(r[0], r[1], r[2], at.T[i])
	}
	return text + "0 0 0 1\n"
}

// DepthFile returns a 16-bit PNG with countsPerMetre.
func DepthFile(path string, m *sfs.Map, countsPerMetre float32) export.File {
	plane := make([]uint16, len(m.Values))
	for i, z := range m.Values {
		plane[i] = uint16(z*countsPerMetre + 0.5)
	}
	return export.File{Path: path, Write: func(w io.Writer) error { return format.WritePNG(w, m.Width, m.Height, plane) }}
}

// ImageFile returns an sRGB PNG.
func ImageFile(path string, m *sfs.Map) export.File {
	values := make([]uint8, len(m.Values))
	format.ToSRGB(values, m.Values, 1)
	planes := slices.Collect(slices.Chunk(values, m.Width*m.Height))
	return export.File{Path: path, Write: func(w io.Writer) error { return format.WritePNG(w, m.Width, m.Height, planes...) }}
}

// ReadFrames loads the whole sequence in a directory.
func ReadFrames(t testing.TB, directory string) (frames Frames) {
	t.Helper()
	s, err := sequence.Open(input.Spec{Folder: directory})
	if err != nil {
		t.Fatal(err)
	}
	for i := range s.Len() {
		frame, err := s.Load(t.Context(), i)
		if err != nil {
			t.Fatal(err)
		}
		frames = append(frames, frame)
	}
	return frames
}
