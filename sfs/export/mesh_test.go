package export

import (
	"bytes"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/scene"
)

func toVector(v [3]float32) r3.Vec {
	return r3.Vec{X: float64(v[0]), Y: float64(v[1]), Z: float64(v[2])}
}

// isFrontFacing reports whether every face and normal is turned toward the origin.
func isFrontFacing(m *Mesh) bool {
	for i, n := range m.Normals {
		if r3.Dot(toVector(n), toVector(m.Positions[i])) >= 0 {
			return false
		}
	}
	return !slices.ContainsFunc(m.Faces, func(f [3]uint32) bool {
		corners := r3.Triangle{toVector(m.Positions[f[0]]), toVector(m.Positions[f[1]]), toVector(m.Positions[f[2]])}
		return r3.Dot(corners.Normal(), corners[0]) >= 0
	})
}

// Pixels are holes, near, far, or flying between the two.
func TestNoFaceCrossesDepthDiscontinuity(t *testing.T) {
	camera := sfs.Camera{Fx: 500, Fy: 400, Cx: 3, Cy: 2}
	rapid.Check(t, func(t *rapid.T) {
		depth := sfs.NewMap(rapid.IntRange(1, 7).Draw(t, "width"), rapid.IntRange(1, 7).Draw(t, "height"), 1)
		for i := range depth.Values {
			depth.Values[i] = rapid.SampledFrom([]float32{1, 1.001, 1.003, 0, 1.2, 1.5, 1.501}).Draw(t, "z")
		}
		m, pixels := TriangulateDepth(depth, camera, false)
		used := map[uint32]bool{}
		for _, f := range m.Faces {
			z := []float32{m.Positions[f[0]][2], m.Positions[f[1]][2], m.Positions[f[2]][2]}
			if used[f[0]], used[f[1]], used[f[2]] = true, true, true; slices.Min(z) <= 0 || slices.Max(z)-slices.Min(z) > 0.01 {
				t.Fatalf("a face has the depths %v", z)
			}
		}
		if len(used) != len(pixels) || !isFrontFacing(m) {
			t.Fatalf("%d of %d vertices have a face; or a face is back-facing", len(used), len(pixels))
		}
	})
}

func TestPlaneIsFullyTriangulated(t *testing.T) {
	wall := &sfs.Map{Width: 4, Height: 3, Channels: 1, Values: slices.Repeat([]float32{1}, 12)}
	camera := sfs.Camera{Fx: 100, Fy: 100}
	for corner, expected := range map[int]int{-1: 12, 0: 11, 3: 11, 8: 11, 11: 11, 5: 8} {
		depth := &sfs.Map{Width: 4, Height: 3, Channels: 1, Values: slices.Clone(wall.Values)}
		if corner >= 0 {
			depth.Values[corner] = 0
		}
		if m, _ := TriangulateDepth(depth, camera, false); len(m.Faces) != expected {
			t.Errorf("with a hole at %d there are %d faces, not %d", corner, len(m.Faces), expected)
		}
	}
}

// The files differ in their unit and in the sign of fy.
func TestMeshIsIndependentOfUnitAndFocalSign(t *testing.T) {
	frame, directory := scene.Sphere(scene.DefaultLight).Frame(80, 60), t.TempDir()
	var meshes []*Mesh
	for perMillimetre, spec := range map[uint16]input.Spec{1: {Camera: "70,70,39.5,29.5"}, 5: {Camera: "70,-70,39.5,29.5", DepthUnit: "0.0002"}} {
		counts := make([]uint16, len(frame.Depth.Values))
		for i, z := range frame.Depth.Values {
			counts[i] = uint16(z*1000) * perMillimetre
		}
		spec.Depth, spec.Image = filepath.Join(directory, "depth.png"), filepath.Join(directory, "image.npy")
		if err := Write(t.Context(), nil,
			File{spec.Depth, func(w io.Writer) error { return format.WritePNG(w, 80, 60, counts) }},
			File{spec.Image, func(w io.Writer) error { return format.WriteNPY(w, frame.Image) }}); err != nil {
			t.Fatal(err)
		}
		meshes = append(meshes, must(solveSteps(t, must(input.Load(t.Context(), spec)), sfs.Robust, 5).Mesh()))
	}
	a, b := meshes[0], meshes[1]
	if len(a.Faces) < 1000 || !slices.Equal(a.Positions, b.Positions) || !slices.Equal(a.Faces, b.Faces) || !isFrontFacing(a) || !isFrontFacing(b) {
		t.Errorf("the meshes of %d and %d faces differ or are back-facing", len(a.Faces), len(b.Faces))
	}
}

func TestDownsamplingAveragesEachVoxel(t *testing.T) {
	nan := float32(math.NaN())
	m := (&Mesh{
		Positions: [][3]float32{{0.25, 0, 0}, {-0.25, 0, 0}, {0.75, 0.5, 0}},
		Normals:   [][3]float32{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
		Colours:   [][3]uint8{{255, 0, 10}, {1, 2, 3}, {255, 100, 11}},
		Scalars:   []Scalar{{"s", "", []float32{nan, 2, 3}}},
		Faces:     [][3]uint32{{0, 1, 2}},
	}).DownsampleVoxels(1)
	if !slices.Equal(m.Positions, [][3]float32{{0.5, 0.25, 0}, {-0.25, 0, 0}}) || m.Colours[0] != [3]uint8{255, 50, 11} ||
		math.Abs(float64(m.Normals[0][2])-math.Sqrt(0.5)) > 1e-6 || !slices.Equal(m.Scalars[0].Values, []float32{3, 2}) || m.Faces != nil {
		t.Errorf("got %+v", m)
	}
}

func TestPLYHeader(t *testing.T) {
	r := newSphereResult(t)
	r.Options.Scalars, r.Options.Colour, r.Options.Voxel = []string{"depth-error"}, "depth", 0.01
	m := must(r.Mesh())
	m.Axes += "\nend_header\r"
	var file bytes.Buffer
	if err := m.WritePLY(&file, true); err != nil {
		t.Fatal(err)
	}
	header, body, _ := strings.Cut(file.String(), "\nend_header\n")
	for _, expected := range []string{"unit: metres", "y up", "uchar red\nproperty uchar green\nproperty uchar blue", "float scalar_depth_error", "unit of scalar_depth_error: mm"} {
		if !strings.Contains(header, expected) {
			t.Errorf("%q is not in\n%s", expected, header)
		}
	}
	if len(strings.Fields(body)) != 10*len(m.Positions) || !isFrontFacing(m) || m.Colours[0] == m.Colours[len(m.Colours)/2] {
		t.Errorf("%d points have %d numbers, face away or have one colour", len(m.Positions), len(strings.Fields(body)))
	}
	if m.Colours = m.Colours[1:]; m.WritePLY(io.Discard, false) == nil {
		t.Error("a mesh with too few colours was written")
	}
}
