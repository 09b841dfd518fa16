package scene

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Shape is a solid given by the signed distance to its surface, negative inside. The distance
// may be an underestimate.
type Shape func(p r3.Vec) float64

// Paint gives the linear albedo at a point of a surface.
type Paint func(p r3.Vec) [3]float64

// Plain returns a paint of one colour.
func Plain(r, g, b float64) Paint { return func(r3.Vec) [3]float64 { return [3]float64{r, g, b} } }

// Ball returns a sphere.
func Ball(centre r3.Vec, radius float64) Shape {
	return func(p r3.Vec) float64 { return length(r3.Sub(p, centre)) - radius }
}

// BumpyBall returns a sphere covered in smooth bumps of the given height and wavelength. Near the
// surface, its value is the distance to within the bumps' slope.
func BumpyBall(centre r3.Vec, radius, height, wavelength float64) Shape {
	k := 2 * math.Pi / wavelength
	return func(p r3.Vec) float64 {
		p = r3.Sub(p, centre)
		r := length(p)
		if r > radius+4*height {
			return r - radius - height
		}
		p = r3.Scale(k*radius/r, p)
		return r - radius - height*(math.Sin(p.X)+math.Sin(p.Y)+math.Sin(p.Z))/3
	}
}

// Box returns a box along the axes, with the given half sizes.
func Box(centre, half r3.Vec) Shape {
	return func(p r3.Vec) float64 {
		x, y, z := math.Abs(p.X-centre.X)-half.X, math.Abs(p.Y-centre.Y)-half.Y, math.Abs(p.Z-centre.Z)-half.Z
		return length(r3.Vec{X: max(x, 0), Y: max(y, 0), Z: max(z, 0)}) + min(max(x, y, z), 0)
	}
}

// Wall returns all that lies behind the plane through a point, whose normal points outward.
func Wall(point, normal r3.Vec) Shape {
	normal = r3.Unit(normal)
	return func(p r3.Vec) float64 { return r3.Dot(r3.Sub(p, point), normal) }
}

// length is r3.Norm without its slow guard against overflow.
func length(p r3.Vec) float64 { return math.Sqrt(r3.Norm2(p)) }

// traceRay returns the multiple of direction at which the ray from eye meets the shape, if it does
// so before limit.
func (s Shape) traceRay(eye, direction r3.Vec, limit float64) (float64, bool) {
	inverseLength := 1 / length(direction)
	var t, before float64
	for range 2000 {
		d := s(r3.Add(eye, r3.Scale(t, direction)))
		if d <= 0 {
			return s.refineIntersection(eye, direction, before, t), t > 0
		}
		// The least step takes the ray through the surface, and past outlines that it grazes.
		before = t
		if t += max(d*inverseLength, 2e-4*t); before > limit {
			break
		}
	}
	return 0, false
}

// refineIntersection narrows down the surface between an outer and an inner point of a ray.
func (s Shape) refineIntersection(eye, direction r3.Vec, outer, inner float64) float64 {
	at := func(t float64) float64 { return s(r3.Add(eye, r3.Scale(t, direction))) }
	t, dOuter, dInner := inner, at(outer), at(inner)
	for i := 0; i < 20 && dOuter > dInner; i++ {
		t = outer + (inner-outer)*dOuter/(dOuter-dInner)
		switch d := at(t); {
		case math.Abs(d) < 1e-9*t:
			return t
		case d > 0:
			outer, dOuter = t, d
		default:
			inner, dInner = t, d
		}
	}
	return t
}

func (s Shape) normal(p r3.Vec) r3.Vec {
	const h = 1e-7
	d := s(p)
	return r3.Unit(r3.Vec{X: s(r3.Add(p, r3.Vec{X: h})) - d, Y: s(r3.Add(p, r3.Vec{Y: h})) - d, Z: s(r3.Add(p, r3.Vec{Z: h})) - d})
}
