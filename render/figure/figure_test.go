package figure

import (
	"image"
	"math"
	"path/filepath"
	"testing"

	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
)

func TestExportedMeshRasterisesToItsDepth(t *testing.T) {
	const width, height = 81, 61
	frame := scene.Sphere(scene.DefaultLight).Frame(width, height)
	orbit := view.OrbitFromPose(pose.Identity(), 1, [2]float64{width / 2.0 / frame.Camera.Fx, height / 2.0 / frame.Camera.Fy})
	for _, ascii := range []bool{false, true} {
		exported, _ := export.TriangulateDepth(frame.Depth, frame.Camera, false)
		path := filepath.Join(t.TempDir(), "mesh.ply")
		if err := export.Write(t.Context(), nil, export.MeshFile(path, exported, ascii)); err != nil {
			t.Fatal(err)
		}
		mesh, err := ReadMesh(path)
		if err != nil {
			t.Fatal(err)
		}
		depth, normals, _ := mesh.Rasterise(orbit, image.Pt(width, height))
		coveredCount := 0
		for i, z := range depth.Values {
			if z > 0 && math.Abs(float64(z-frame.Depth.Values[i])) > 1e-4 {
				t.Fatalf("pixel %d has the depth %v, expected %v", i, z, frame.Depth.Values[i])
			} else if z > 0 {
				coveredCount++
			}
		}
		if coveredCount < len(exported.Positions)*8/10 || normals.At(width/2, height/2, 2) > -0.99 {
			t.Errorf("%d of %d pixels are covered, and the central normal has z = %v", coveredCount, len(exported.Positions), normals.At(width/2, height/2, 2))
		}
		behind, _, _ := mesh.Rasterise(mesh.Home().Swing(180, 0), image.Pt(width, height))
		if behind.At(width/2, height/2, 0) != 0 {
			t.Error("a back face is drawn")
		}
	}
}

func TestInsetShowsItsSourceAndDoesNotHideIt(t *testing.T) {
	frame := scene.Table().Frame(160, 120)
	column, err := NewDepthColumn("", frame, frame.Depth, sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	defer column.Snapshot.Release()
	const x, y, side = 120, 90, 16
	for _, isMesh := range []bool{false, true} {
		f := Figure{Columns: []Column{column}, PanelSize: image.Pt(400, 300), Insets: []Inset{{(x + 0.5) / 160, (y + 0.5) / 120, side / 160.0}}}
		f.View.Mesh, f.View.Orbit = isMesh, view.FramingOf(column.Snapshot).FromSensor()
		insets, err := f.PlaceInsets(column)
		if err != nil {
			t.Fatal(err)
		}
		inset := insets[0]
		if offset := inset.Source.Min.Sub(image.Pt(281, 206)); inset.Source.Overlaps(inset.Target) || !offset.In(image.Rect(-1, -1, 2, 2)) {
			t.Errorf("mesh %t: the source is %v and the target %v", isMesh, inset.Source, inset.Target)
		}
		// The source's top left corner is that of the inset.
		size := inset.Target.Size()
		u, v := inset.Zoom.ToPicture(x-side/2, y-side/2, image.Pt(160, 120), size)
		if isMesh {
			u, v, _ = inset.Orbit.Project(frame.Camera.Point(x-side/2, y-side/2, float64(frame.Depth.At(x, y, 0))), size)
		}
		if math.Hypot(u, v) > 0.04*float64(size.X) {
			t.Errorf("mesh %t: the corner is at (%.1f, %.1f) of %v", isMesh, u, v, size)
		}
	}
}
