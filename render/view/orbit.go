package view

import (
	"image"
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/pose"
)

// Orbit is a camera, the eye, that rotates around a pivot at the centre of its image. The eye's frame
// has x right, y down and z forward, like a sensor's. The zero Orbit stands for [Framing.Home], and
// its methods return it unchanged.
type Orbit struct {
	Pivot    [3]float64 `json:"pivot"`
	Distance float64    `json:"distance"`
	// Rotation is the unit quaternion (w, x, y, z) that takes the eye's axes to the scene's.
	Rotation [4]float64 `json:"rotation"`
	// Field holds the tangents of the horizontal and vertical half angles that fit into the image.
	Field [2]float64 `json:"field"`
}

// IsZero reports whether the orbit is unset.
func (o Orbit) IsZero() bool {
	return !(o.Distance > 0 && o.Field[0] > 0 && o.Field[1] > 0) || o.Rotation == [4]float64{}
}

func toArray(p r3.Vec) [3]float64 { return [3]float64{p.X, p.Y, p.Z} }

func (o Orbit) rotation() r3.Rotation {
	q := quat.Number{Real: o.Rotation[0], Imag: o.Rotation[1], Jmag: o.Rotation[2], Kmag: o.Rotation[3]}
	return r3.Rotation(quat.Scale(1/quat.Abs(q), q))
}

// Rotate rotates the eye around the pivot by an angle in radians, about an axis in the eye's frame.
func (o Orbit) Rotate(angle float64, axis [3]float64) Orbit {
	if o.IsZero() || axis == [3]float64{} {
		return o
	}
	q := quat.Mul(quat.Number(o.rotation()), quat.Number(r3.NewRotation(angle, pose.Vec(axis))))
	o.Rotation = [4]float64{q.Real, q.Imag, q.Jmag, q.Kmag}
	return o
}

// Swing moves the eye to the right and then upward around the pivot, by angles in degrees.
func (o Orbit) Swing(right, up float64) Orbit {
	return o.Rotate(-right*math.Pi/180, [3]float64{0, 1, 0}).Rotate(-up*math.Pi/180, [3]float64{1, 0, 0})
}

// Drag rotates the scene as a trackball that is dragged from (x0, y0) to (x1, y1). Near the image's
// border it rolls.
func (o Orbit) Drag(x0, y0, x1, y1 float64, size image.Point) Orbit {
	from, to := trackball(x0, y0, size), trackball(x1, y1, size)
	axis := r3.Cross(to, from)
	return o.Rotate(math.Atan2(r3.Norm(axis), r3.Dot(from, to)), toArray(axis))
}

// trackball projects a position onto a sphere that continues as a hyperbolic sheet.
func trackball(x, y float64, size image.Point) r3.Vec {
	radius := 0.45 * float64(min(size.X, size.Y))
	p := r3.Vec{X: (x - float64(size.X)/2) / radius, Y: (y - float64(size.Y)/2) / radius}
	if rr := r3.Norm2(p); rr < 0.5 {
		p.Z = -math.Sqrt(1 - rr)
	} else {
		p.Z = -0.5 / math.Sqrt(rr)
	}
	return p
}

// Pan moves the scene so that the pivot's plane follows a drag by (dx, dy).
func (o Orbit) Pan(dx, dy float64, size image.Point) Orbit {
	if o.IsZero() {
		return o
	}
	step := r3.Scale(o.Distance/o.Camera(size).Fx, r3.Vec{X: dx, Y: dy})
	return o.Centre(toArray(r3.Sub(pose.Vec(o.Pivot), o.rotation().Rotate(step))))
}

// Magnify divides the distance to the pivot by a factor.
func (o Orbit) Magnify(factor float64) Orbit {
	if !o.IsZero() {
		o.Distance = min(max(o.Distance/factor, 1e-6), 1e7)
	}
	return o
}

// Centre makes p the pivot, which brings it to the centre of the image.
func (o Orbit) Centre(p [3]float64) Orbit {
	o.Pivot = p
	return o
}

// Camera returns the eye's intrinsics for an image of the given size. As everywhere in package
// sfs, its pixel centres lie at integer coordinates.
func (o Orbit) Camera(size image.Point) sfs.Camera {
	w, h := float64(size.X), float64(size.Y)
	f := min(w/o.Field[0], h/o.Field[1]) / 2
	return sfs.Camera{Fx: f, Fy: f, Cx: (w - 1) / 2, Cy: (h - 1) / 2}
}

// ClipRange returns the depths of the near and the far clipping plane.
func (o Orbit) ClipRange() (near, far float64) { return o.Distance / 100, o.Distance * 1e5 }

// Pose returns the transform from the eye's frame to the scene's.
func (o Orbit) Pose() pose.Pose {
	return pose.FromQuaternion(quat.Number(o.rotation()), o.Pivot).Mul(pose.FromTranslation([3]float64{0, 0, -o.Distance}))
}

// OrbitFromPose returns the orbit whose eye has the given pose, and whose pivot lies at a distance straight
// ahead. It sees at least the given tangents of half angles.
func OrbitFromPose(from pose.Pose, distance float64, field [2]float64) Orbit {
	q := from.Quaternion()
	return Orbit{from.Apply([3]float64{0, 0, distance}), distance, [4]float64{q.Real, q.Imag, q.Jmag, q.Kmag}, field}
}

// Project returns where the point p is seen, and whether it lies in front of the eye.
func (o Orbit) Project(p [3]float64, size image.Point) (x, y float64, ok bool) {
	q := r3.Rotation(quat.Conj(quat.Number(o.rotation()))).Rotate(r3.Sub(pose.Vec(p), pose.Vec(o.Pivot)))
	q.Z += o.Distance
	x, y = o.Camera(size).Pixel(toArray(q))
	return x + 0.5, y + 0.5, q.Z > 0
}

// FrameBox returns the orbit that looks in the direction of eye and shows a box, given in eye's frame.
func FrameBox(eye pose.Pose, low, high [3]float64) Orbit {
	const tanHalfAngle = 0.45
	centre := [3]float64{(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2}
	halfWidth, halfHeight := high[0]-centre[0], high[1]-centre[1]
	halfExtent := max(halfWidth, halfHeight)
	distance := halfExtent/tanHalfAngle + (high[2]-centre[2])/2
	eye.T = eye.Apply([3]float64{centre[0], centre[1], centre[2] - distance})
	return OrbitFromPose(eye, distance, [2]float64{tanHalfAngle * halfWidth / halfExtent, tanHalfAngle * halfHeight / halfExtent})
}
