package conformance

import (
	"errors"
	"math"
	"reflect"
	"slices"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/fusion"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
)

func newFilledMap(width, height, channels int, values ...float32) *sfs.Map {
	m := sfs.NewMap(width, height, channels)
	for i := range m.Values {
		m.Values[i] = values[i%len(values)]
	}
	return m
}

func testEmptyVolume(f fixture) {
	v := f.newVolume(fusion.Grid{VoxelSize: voxelSize})
	if s := f.extractSurface(v); len(s.Positions)+len(s.Faces) > 0 || v.Bytes() > 0 {
		f.Errorf("an empty volume has %d vertices, %d faces and %d bytes", len(s.Positions), len(s.Faces), v.Bytes())
	}
	if p := f.raycast(v, listOrbitPoses()[0]); slices.Max(p.Depth.Values) != 0 || !math.IsNaN(float64(p.Normals.Values[0])) {
		f.Error("an empty volume shows a surface")
	}
}

func testEmptyFrame(f fixture) {
	holes := newFilledMap(viewport.Width, viewport.Height, 1, 0, -1, float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1)))
	view, err := fusion.NewView(holes, nil, viewport.Camera)
	f.requireNoError(err)
	for _, v := range []*fusion.Volume{f.newVolume(fusion.Grid{VoxelSize: voxelSize}), f.fuseBall(pose.Identity())} {
		before, bytes := f.extractSurface(v), v.Bytes()
		f.requireNoError(v.Integrate(view, listOrbitPoses()[0]))
		if v.Bytes() != bytes || !reflect.DeepEqual(f.extractSurface(v), before) {
			f.Error("an empty frame changed the volume")
		}
	}
}

// testUnusualSizes fuses walls of many sizes into one volume, each at its own position.
func testUnusualSizes(f fixture) {
	v := f.newVolume(fusion.Grid{VoxelSize: voxelSize})
	for i, s := range [][2]int{{1, 1}, {67, 1}, {1, 67}, {17, 131}, {131, 17}, {2, 2}} {
		// A pixel is 5 cm wide on the wall, so that one is enough for a surface.
		viewport := fusion.Viewport{Fx: 20, Fy: 21, Cx: float64(s[0]-1) / 2, Cy: float64(s[1]-1) / 2, Width: s[0], Height: s[1]}
		view, err := fusion.NewView(newFilledMap(s[0], s[1], 1, 1.003), newFilledMap(3, 2, 1, 0.25), viewport.Camera)
		f.requireNoError(err)
		from := pose.FromTranslation([3]float64{0, 0, 10 * float64(i)})
		f.requireNoError(v.Integrate(view, from))
		p, err := v.Raycast(viewport, from)
		f.requireNoError(err)
		x, y := s[0]/2, s[1]/2
		if z, grey := p.Depth.At(x, y, 0), p.Image.At(x, y, 2); !(math.Abs(float64(z)-1.003) < 1e-4 && math.Abs(float64(grey)-0.25) < 0.01) {
			f.Errorf("a %dx%d wall of grey 0.25 at 1.003 m has grey %v at %v m", s[0], s[1], grey, z)
		}
	}
}

func testUnknownColour(f fixture) {
	v, wall := f.newVolume(fusion.Grid{VoxelSize: voxelSize}), newFilledMap(viewport.Width, viewport.Height, 1, 1)
	for _, step := range []struct{ given, expected float32 }{{float32(math.NaN()), 0.5}, {0.16, 0.16}, {float32(math.NaN()), 0.16}, {0.64, 0.36}} {
		view, err := fusion.NewView(wall, newFilledMap(4, 4, 3, step.given), viewport.Camera)
		f.requireNoError(err)
		f.requireNoError(v.Integrate(view, pose.Identity()))
		var errs []float64
		for _, c := range f.extractSurface(v).Colours {
			errs = append(errs, math.Abs(float64(c[1]-step.expected)))
		}
		f.expectQuantile("error of the colour", errs, 1, 0.005)
	}
}

func testMemoryLimit(f fixture) {
	poses := listOrbitPoses()
	unlimited := f.newVolume(fusion.Grid{VoxelSize: voxelSize})
	f.requireNoError(unlimited.Integrate(f.renderView(ball, poses[0]), poses[0]))
	v := f.newVolume(fusion.Grid{VoxelSize: voxelSize, MemoryLimit: unlimited.Bytes()})
	f.requireNoError(v.Integrate(f.renderView(ball, poses[0]), poses[0]))
	if err := v.Integrate(f.renderView(ball, poses[13]), poses[13]); !errors.Is(err, fusion.ErrMemoryLimit) {
		f.Fatalf("a view past the limit gives %v", err)
	}
	if !reflect.DeepEqual(f.extractSurface(v), f.extractSurface(unlimited)) {
		f.Error("a refused view changed the volume")
	}
	f.requireNoError(v.Integrate(f.renderView(ball, poses[0]), poses[0]))
}

func testDepthStep(f fixture) {
	v, world := f.newVolume(fusion.Grid{VoxelSize: voxelSize}), scene.Step()
	f.requireNoError(v.Integrate(f.renderView(world, pose.Identity()), pose.Identity()))
	var errs []float64
	for _, p := range f.extractSurface(v).Positions {
		errs = append(errs, min(math.Abs(float64(p[2])-0.8), math.Abs(float64(p[2])-1.2)))
	}
	f.expectQuantile("distance from the slab or the wall", errs, 1, 0.1*voxelSize)
}

// testFarFromOrigin uses poses as large as those of a map projection.
func testFarFromOrigin(f fixture) {
	shift := pose.FromTranslation([3]float64{500_000, -4_000_000, 80}) // whole blocks
	from := pose.LookAt([3]float64{0.5, 0.3, -0.8}, [3]float64{}, [3]float64{0, -1, 0})
	f.expectSameDepths(f.raycast(f.fuseBall(shift), shift.Mul(from)), f.raycast(f.fuseBall(pose.Identity()), from))
}

func testRepeatedViews(f fixture) {
	v := f.fuseBall(pose.Identity())
	bytes := v.Bytes()
	for _, from := range listOrbitPoses() {
		f.requireNoError(v.Integrate(f.renderView(ball, from), from))
	}
	if v.Bytes() != bytes {
		f.Errorf("the same views again took the volume from %d to %d bytes", bytes, v.Bytes())
	}
}

func testInterleavedVolumes(f fixture) {
	a, b, table := f.newVolume(fusion.Grid{VoxelSize: voxelSize}), f.newVolume(fusion.Grid{VoxelSize: 2 * voxelSize}), scene.Table()
	other := f.renderView(table, table.Pose)
	for _, from := range listOrbitPoses() {
		f.requireNoError(a.Integrate(f.renderView(ball, from), from))
		f.requireNoError(b.Integrate(other, table.Pose))
	}
	if !reflect.DeepEqual(f.extractSurface(a), f.extractSurface(f.fuseBall(pose.Identity()))) {
		f.Error("interleaving a second volume changed the first")
	}
}
