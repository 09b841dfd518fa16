package scene

import (
	"math"

	"gonum.org/v1/gonum/spatial/r2"
)

// supersampling is the number of a relief's samples across one pixel of the sample.
const supersampling = 2

// relief is a height field under construction. Lengths are in pixels of the sample, with x
// from its middle column and y from its top row, and heights rise toward the camera.
type relief struct {
	width, height int // in samples
	z             []float32
}

// controlPoint is a point of a stroke, with the stroke's half width and height there.
type controlPoint struct {
	r2.Vec
	radius, height float64
}

// A profile gives the fraction of its height that a stroke has at a point. It is given the distance
// to the stroke's middle line and, as side, to that line continued, in half widths.
type profile func(t, side float64) float64

func roundProfile(t, _ float64) float64      { return (1 - t*t) * (1 - 0.45*t*t) }
func triangularProfile(t, _ float64) float64 { return 1 - t }

// leafProfile is a leaf's section: two lobes beside a groove.
func leafProfile(t, side float64) float64 { return roundProfile(t, side) * min(1, 0.55+1.1*side) }

// addStroke raises the relief to at least a stroke through the control points, which stands on a base height.
// Points of negative height cut a groove in the same way.
func (r *relief) addStroke(controlPoints []controlPoint, base float64, section profile) {
	for i := range max(1, len(controlPoints)-1) {
		r.addSegment(controlPoints[i], controlPoints[min(i+1, len(controlPoints)-1)], base, section)
	}
}

func (r *relief) addSegment(a, b controlPoint, base float64, section profile) {
	maxRadius := max(a.radius, b.radius)
	span := func(p, q, offset float64, n int) (int, int) {
		return max(0, int((min(p, q)-maxRadius+offset)*supersampling)), min(n, int((max(p, q)+maxRadius+offset)*supersampling)+1)
	}
	middle := float64(r.width) / supersampling / 2
	x0, x1 := span(a.X, b.X, middle, r.width)
	y0, y1 := span(a.Y, b.Y, 0, r.height)
	along := r2.Sub(b.Vec, a.Vec)
	toFraction := r2.Scale(1/(r2.Norm2(along)+1e-12), along)
	perLength := r2.Norm(toFraction)
	for y := y0; y < y1; y++ {
		row := r.z[y*r.width:]
		for x := x0; x < x1; x++ {
			p := r2.Vec{X: (float64(x)+0.5)/supersampling - middle - a.X, Y: (float64(y)+0.5)/supersampling - a.Y}
			t := r2.Dot(p, toFraction)
			if t < 0 {
				t = 0
			} else if t > 1 {
				t = 1
			}
			radius := a.radius + t*(b.radius-a.radius)
			if d := r2.Norm2(r2.Sub(p, r2.Scale(t, along))); d < radius*radius {
				fraction := math.Sqrt(d) / radius
				// The base sinks at the rim, so that a stroke meets what lies below it.
				z := base*min(1, 3*(1-fraction)) + (a.height+t*(b.height-a.height))*section(fraction, math.Abs(r2.Cross(p, along))*perLength/radius)
				if float32(z*z) > row[x]*row[x] {
					row[x] = float32(z)
				}
			}
		}
	}
}

// addDot raises a round boss.
func (r *relief) addDot(at r2.Vec, radius, base, height float64) {
	r.addStroke([]controlPoint{{at, radius, height}}, base, roundProfile)
}

// addLeaf raises a pointed leaf that leaves its stalk at an angle and turns by bend on its way.
func (r *relief) addLeaf(at r2.Vec, angle, bend, length, radius, base float64) {
	const steps = 8
	var controlPoints [steps + 1]controlPoint
	for i := range controlPoints {
		t := float64(i) / steps
		relativeWidth := 0.12 + 0.88*math.Sin(math.Pi*math.Pow(t, 1.1))
		controlPoints[i] = controlPoint{at, radius * relativeWidth, 0.55 * radius * relativeWidth}
		at = r2.Add(at, polar(length/steps, angle+bend*t))
	}
	r.addStroke(controlPoints[:], base, leafProfile)
}

// mirror makes the left half the reflection of the right.
func (r *relief) mirror() {
	for y := range r.height {
		row := r.z[y*r.width : (y+1)*r.width]
		for x := range r.width / 2 {
			row[x] = row[r.width-1-x]
		}
	}
}

func polar(length, angle float64) r2.Vec {
	sin, cos := math.Sincos(angle)
	return r2.Vec{X: length * cos, Y: length * sin}
}
