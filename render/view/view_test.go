package view

import (
	"encoding/json"
	"image"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/chiaro/chiaro/sfs"
)

var size = image.Pt(800, 500)

func approxEqual(a, b float64) bool { return math.Abs(a-b) < 1e-6 }

func drawFloat(t *rapid.T, low, high float64) float64 {
	return rapid.Float64Range(low, high).Draw(t, "number")
}

func drawOrbit(t *rapid.T) Orbit {
	return lookAt([3]float64{drawFloat(t, -1, 1), drawFloat(t, -1, 1), drawFloat(t, 0.2, 5)}).
		Drag(drawFloat(t, 0, 800), drawFloat(t, 0, 500), drawFloat(t, 0, 800), drawFloat(t, 0, 500), size).
		Swing(drawFloat(t, -180, 180), drawFloat(t, -90, 90))
}

func TestOrbitOperationsTrackPointer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o, dx, dy := drawOrbit(t), drawFloat(t, -100, 100), drawFloat(t, -100, 100)
		if x, y, _ := o.Pan(dx, dy, size).Project(o.Pivot, size); !approxEqual(x, 400+dx) || !approxEqual(y, 250+dy) {
			t.Fatalf("a pan took the pivot to (%v, %v)", x, y)
		}
		front := o.Pose().Apply([3]float64{0, 0, 0.9 * o.Distance})
		if x, y, _ := o.Drag(400, 250, 400+dx, 250+dy, size).Project(front, size); (x-400)*dx+(y-250)*dy < 0.05*(dx*dx+dy*dy)-1e-6 {
			t.Fatalf("a drag took the front to (%v, %v)", x, y)
		}
		side := o.Pose().Apply([3]float64{o.Distance / 10, 0, o.Distance})
		if x, _, _ := o.Magnify(2).Project(side, size); !approxEqual(x, 400+2*25) {
			t.Fatalf("twice the size puts a point at %v", x)
		}
		if x, y, _ := o.Centre(side).Project(side, size); !approxEqual(x, 400) || !approxEqual(y, 250) {
			t.Fatalf("the new pivot is at (%v, %v)", x, y)
		}
		if x, y, ok := OrbitFromPose(o.Pose(), 3, o.Field).Project(side, size); !ok || !approxEqual(x, 425) || !approxEqual(y, 250) {
			t.Fatalf("from the same pose a point is at (%v, %v)", x, y)
		}
	})
}

func TestSwingDirection(t *testing.T) {
	if eye := lookAt([3]float64{0, 0, 1}).Swing(20, 10).Pose().T; eye[0] <= 0 || eye[1] >= 0 {
		t.Errorf("the eye is at %v", eye)
	}
}

func TestZeroOrbitIsInvariant(t *testing.T) {
	if o := (Orbit{}).Drag(0, 0, 9, 9, size).Pan(1, 1, size).Magnify(2).Swing(1, 1); o != (Orbit{}) {
		t.Errorf("got %v", o)
	}
}

func TestZoomKeepsAnchorFixed(t *testing.T) {
	surface := image.Pt(640, 480)
	rapid.Check(t, func(t *rapid.T) {
		z, x, y := Zoom{Level: drawFloat(t, 0, 4)}, drawFloat(t, 100, 700), drawFloat(t, 20, 480)
		u, v := z.ToSurface(x, y, surface, size)
		z = z.Magnify(drawFloat(t, 1, 8), x, y, surface, size).Pan(3, -2, surface, size)
		if gx, gy := z.ToPicture(u, v, surface, size); !approxEqual(gx, x+3) || !approxEqual(gy, y-2) {
			t.Fatalf("(%v, %v) went to (%v, %v)", x, y, gx, gy)
		}
	})
}

func TestHomeFramesOffCentreObject(t *testing.T) {
	f := Framing{Camera: sfs.Camera{Fx: 3000, Fy: 2500, Cx: -400, Cy: 900}, Size: image.Pt(600, 400)}
	for i := range 400 {
		f.Points = append(f.Points, f.Camera.Point(float64(500+i%20*4), float64(10+i/20*4), 1500))
	}
	home, reach := f.Home(), 0.0
	for _, p := range f.Points {
		x, y, _ := home.Project(p, size)
		reach = max(reach, math.Abs(x-400)/400, math.Abs(y-250)/250)
	}
	if eye := f.FromSensor().Pose().T; reach < 0.85 || reach > 1 || !approxEqual(math.Hypot(eye[0], eye[1])+math.Abs(eye[2]), 0) {
		t.Errorf("the object reaches %.2f of the way to the border, and the sensor is at %v", reach, eye)
	}
}

func TestViewJSONRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v, back := Default(), View{}
		v.Orbit, v.Zoom.X, v.Range.Max, v.Surface = drawOrbit(t), drawFloat(t, -1, 1), drawFloat(t, 0, 9), "input"
		text, err := json.Marshal(v)
		if err != nil || json.Unmarshal(text, &back) != nil || back != v {
			t.Fatalf("%s came back as %v (%v)", text, back, err)
		}
	})
}

func TestLayersResolvesSurface(t *testing.T) {
	for v, expected := range map[View]*sfs.Layer{
		{Layer: "input"}: sfs.InputLayer, {Layer: "albedo"}: sfs.DepthLayer, {Layer: "albedo", Surface: "truth"}: sfs.TruthLayer,
		{Layer: "nothing"}: nil, {Layer: "depth", Surface: "albedo"}: nil,
	} {
		if _, shape, err := v.Layers(); shape != expected || (err != nil) != (expected == nil) {
			t.Errorf("%q on %q: got %v, %v", v.Layer, v.Surface, shape, err)
		}
	}
}
