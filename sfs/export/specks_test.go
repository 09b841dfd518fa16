package export

import (
	"image"
	"testing"

	"github.com/chiaro/chiaro/sfs"
)

func TestMeshOmitsSpecksButKeepsRibsAndSmallObjects(t *testing.T) {
	camera := sfs.Camera{Fx: 500, Fy: 500, Cx: 320, Cy: 240}
	for name, c := range map[string]struct {
		background float32
		patches    []image.Rectangle // at 1 m
		expected   int               // vertices at 1 m
	}{
		"specks":              {2, []image.Rectangle{image.Rect(0, 0, 3, 3), image.Rect(100, 100, 107, 107), image.Rect(636, 476, 640, 480)}, 0},
		"speck with two tops": {2, []image.Rectangle{image.Rect(50, 51, 52, 56), image.Rect(54, 50, 56, 56), image.Rect(50, 56, 56, 58)}, 0},
		"one-pixel sliver":    {2, []image.Rectangle{image.Rect(100, 100, 101, 300)}, 0},
		"thin ribs":           {2, []image.Rectangle{image.Rect(100, 100, 102, 120), image.Rect(200, 100, 220, 102)}, 80},
		"small object":        {2, []image.Rectangle{image.Rect(100, 100, 110, 110)}, 100},
		"only object":         {0, []image.Rectangle{image.Rect(100, 100, 103, 103)}, 9},
	} {
		depth := sfs.NewMap(640, 480, 1)
		for i := range depth.Values {
			depth.Values[i] = c.background
			for _, patch := range c.patches {
				if image.Pt(i%640, i/640).In(patch) {
					depth.Values[i] = 1
				}
			}
		}
		m, _ := TriangulateDepth(depth, camera, false)
		count := 0
		for _, p := range m.Positions {
			if p[2] == 1 {
				count++
			}
		}
		if last := m.Faces[len(m.Faces)-1]; count != c.expected || last[0] == last[1] {
			t.Errorf("%s: %d vertices, expected %d; the last face is %v", name, count, c.expected, last)
		}
	}
}

func TestMeshOfOnlySpecksIsKept(t *testing.T) {
	depth := sfs.NewMap(640, 480, 1)
	for i := range depth.Values {
		if i%8 < 2 && i/640%8 < 2 {
			depth.Values[i] = 1
		}
	}
	if m, _ := TriangulateDepth(depth, sfs.Camera{Fx: 500, Fy: 500}, false); len(m.Faces) != 2*80*60 {
		t.Errorf("%d faces, expected %d", len(m.Faces), 2*80*60)
	}
}
