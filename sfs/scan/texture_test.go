package scan

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
	"github.com/chiaro/chiaro/sfs/simplify"
)

// surfaceSample is a point of a mesh with its linear texture colour and vertex colour.
type surfaceSample struct {
	position             r3.Vec
	texture, vertexColor [3]float64
}

// sampleSurface returns about one sample for each square of the given side in metres.
func sampleSurface(mesh *export.Mesh, spacing float64) (samples []surfaceSample) {
	size, index := mesh.Texture.Image.Rect.Size(), 0.0
	for i, face := range mesh.Faces {
		var triangle r3.Triangle
		for corner, v := range face {
			p := mesh.Positions[v]
			triangle[corner] = r3.Vec{X: float64(p[0]), Y: float64(p[1]), Z: float64(p[2])}
		}
		for range int(r3.Norm(triangle.Normal())/2/(spacing*spacing)) + 1 {
			index++
			a, b := math.Mod(index*0.754877666, 1), math.Mod(index*0.569840291, 1) // a low-discrepancy sequence
			if a+b > 1 {
				a, b = 1-a, 1-b
			}
			var s surfaceSample
			var u, v float64
			for corner, weight := range [3]float64{a, b, 1 - a - b} {
				uv := mesh.Texture.Coordinates[mesh.Texture.Faces[i][corner]]
				s.position, u, v = r3.Add(s.position, r3.Scale(weight, triangle[corner])), u+weight*float64(uv[0]), v+weight*float64(uv[1])
				for channel, value := range mesh.Colours[face[corner]] {
					s.vertexColor[channel] += weight * format.FromSRGB(float64(value)/255)
				}
			}
			texel := mesh.Texture.Image.RGBAAt(int(u*float64(size.X)), int(v*float64(size.Y)))
			for channel, value := range [3]uint8{texel.R, texel.G, texel.B} {
				s.texture[channel] = format.FromSRGB(float64(value) / 255)
			}
			samples = append(samples, s)
		}
	}
	return samples
}

func bakeMesh(t *testing.T, m *Model, simplification string) *export.Mesh {
	t.Helper()
	var target simplify.Target
	if simplification != "" {
		requireNoError(t, target.Set(simplification))
	}
	mesh, err := extractMesh(t, m).Simplify(t.Context(), target)
	requireNoError(t, err)
	requireNoError(t, m.BakeTexture(t.Context(), mesh))
	return mesh
}

// renderWallScan moves past a wall 1 m away, with a red ball before it and a changing exposure.
func renderWallScan(paint scene.Paint) st.Frames {
	world := scene.World{Light: sfs.Light{1}, Solids: []scene.Solid{
		{Shape: scene.Wall(r3.Vec{Z: 1}, r3.Vec{Z: -1}), Paint: paint}, {Shape: scene.Ball(r3.Vec{X: 0.4, Z: 0.7}, 0.08), Paint: scene.Plain(0.6, 0.02, 0.02)},
	}}
	var poses []pose.Pose
	for i := range 5 {
		poses = append(poses, pose.FromTranslation([3]float64{0.2 * float64(i), 0.01 * float64(i), 0}))
	}
	frames := st.RenderFrames(world, scene.Sensor{Noise: 0.2}, 200, 150, poses)
	for i, f := range frames {
		for j := range f.Frame.Image.Values {
			f.Frame.Image.Values[j] *= 1 - 0.4*float32(i%2)
		}
	}
	return frames
}

// The print is random dots of 2.5 pixels, which is less than a voxel.
func TestPrintIsReadableOnTheTexturedModel(t *testing.T) {
	const dotSize = 0.014
	isInk := func(p r3.Vec) bool {
		return uint64(int64(math.Floor(p.X/dotSize))*7919+int64(math.Floor(p.Y/dotSize))*104729)*0x9e3779b97f4a7c15>>40%3 == 0
	}
	m := runScan(t, renderWallScan(func(p r3.Vec) [3]float64 {
		if isInk(p) {
			return [3]float64{0.05, 0.05, 0.05}
		}
		return [3]float64{0.8, 0.8, 0.8}
	}), newRawSettings(0.02))
	for _, simplification := range []string{"", "5%"} {
		var count, textureErrors, vertexErrors float64
		for _, s := range sampleSurface(bakeMesh(t, m, simplification), 0.004) {
			isCentral := func(c float64) bool { return math.Abs(c/dotSize-math.Floor(c/dotSize)-0.5) < 0.25 }
			if s.position.Z < 0.9 || !isCentral(s.position.X) || !isCentral(s.position.Y) {
				continue
			}
			if count++; s.texture[1] < 0.3 != isInk(s.position) {
				textureErrors++
			}
			if s.vertexColor[1] < 0.3 != isInk(s.position) {
				vertexErrors++
			}
		}
		t.Logf("simplified to %q: %.1f%% of the dots are misread in the texture, and %.1f%% in the vertex colours", simplification, 100*textureErrors/count, 100*vertexErrors/count)
		if !(textureErrors < 0.02*count) {
			t.Error("expected less than 2% in the texture")
		}
	}
}

func TestTextureHasNoSeamsAndRespectsOcclusion(t *testing.T) {
	mesh := bakeMesh(t, runScan(t, renderWallScan(scene.Plain(0.5, 0.5, 0.5)), newRawSettings(0.01)), "")
	const columnWidth = 0.01
	columns := map[int][]float64{}
	for _, s := range sampleSurface(mesh, 0.005) {
		isRed, isWall := s.texture[0] > 1.5*s.texture[1], s.position.Z > 0.9
		if isRed == isWall && (isWall || s.position.Z < 0.68) {
			t.Fatalf("the colour at %.3f is %.2f", s.position, s.texture)
		}
		if isWall && math.Abs(s.position.Y-0.25) < 0.05 {
			column := int(math.Floor(s.position.X / columnWidth))
			columns[column] = append(columns[column], s.texture[1])
		}
	}
	for column := -30; column < 110; column++ {
		if ratio := stat.Mean(columns[column], nil) / stat.Mean(columns[column+2], nil); !(math.Abs(math.Log(ratio)) < 0.06) {
			t.Errorf("the brightness changes by the factor %.2f at x = %.2f; the exposures differ by 1.67", ratio, float64(column)*columnWidth)
		}
	}
}

func TestFramesWithoutImagesGetNoTexture(t *testing.T) {
	frames := st.TableFrames(2)
	for _, f := range frames {
		f.Frame.Image = &sfs.Map{Width: 1, Height: 1, Channels: 1, Values: []float32{float32(math.NaN())}}
	}
	if mesh := bakeMesh(t, runScan(t, frames, newRawSettings(0.02)), ""); mesh.Texture != nil {
		t.Error("the mesh has a texture")
	}
}

// The cabinet is the sequence's only large red object. The chair and the table are what lies within
// 2 m of the first camera, right of its optical axis or slightly left.
func TestCabinetColorStaysOffTheFurniture(t *testing.T) {
	frames := st.ReadFrames(t, testkit.Data(t, "sequence"))
	measureRedFraction := func() (texture, vertices float64) {
		toCamera, count := frames[0].Pose.Inverse(), 0.0
		isRed := func(c [3]float64) bool { return c[0] > 5*c[1] && c[0] > 0.05 }
		for _, s := range sampleSurface(bakeMesh(t, runScan(t, frames, newRawSettings(0.015)), ""), 0.01) {
			if p := toCamera.Apply([3]float64{s.position.X, s.position.Y, s.position.Z}); p[2] > 2 || p[0] < -0.45 {
				continue
			}
			if count++; isRed(s.texture) {
				texture++
			}
			if isRed(s.vertexColor) {
				vertices++
			}
		}
		return texture / count, vertices / count
	}
	texture, vertices := measureRedFraction()
	for _, f := range frames {
		f.Spec.ImageCamera = "none"
	}
	_, uncalibrated := measureRedFraction()
	t.Logf("red on the furniture: %.2f%% of the texture, %.2f%% of the vertex colours, %.2f%% of those without calibration", 100*texture, 100*vertices, 100*uncalibrated)
	if !(max(texture, vertices) < 0.005 && uncalibrated > 0.01) {
		t.Error("expected less than 0.5% with calibration, and more than 1% without")
	}
}
