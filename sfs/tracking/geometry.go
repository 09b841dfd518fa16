package tracking

import (
	"math"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/pose"
)

// The per-pixel loops use these float32 structs, which Go keeps in registers, unlike arrays.

type vector struct{ x, y, z float32 }

func newVector(p [3]float64) vector { return vector{float32(p[0]), float32(p[1]), float32(p[2])} }

func (a vector) toArray() [3]float64    { return [3]float64{float64(a.x), float64(a.y), float64(a.z)} }
func (a vector) sub(b vector) vector    { return vector{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vector) scale(s float32) vector { return vector{a.x * s, a.y * s, a.z * s} }
func (a vector) dot(b vector) float32   { return a.x*b.x + a.y*b.y + a.z*b.z }
func (a vector) norm() float32          { return sqrt(a.dot(a)) }

func (a vector) cross(b vector) vector {
	return vector{a.y*b.z - a.z*b.y, a.z*b.x - a.x*b.z, a.x*b.y - a.y*b.x}
}

type transform struct{ row0, row1, row2, translation vector }

func newTransform(p pose.Pose) transform {
	return transform{newVector(p.R[0]), newVector(p.R[1]), newVector(p.R[2]), newVector(p.T)}
}

func (t *transform) apply(p vector) vector {
	return vector{t.row0.dot(p) + t.translation.x, t.row1.dot(p) + t.translation.y, t.row2.dot(p) + t.translation.z}
}

type pinhole struct{ fx, fy, cx, cy, inverseFx, inverseFy float32 }

func newPinhole(c sfs.Camera) pinhole {
	return pinhole{float32(c.Fx), float32(c.Fy), float32(c.Cx), float32(c.Cy), float32(1 / c.Fx), float32(1 / c.Fy)}
}

func (c *pinhole) project(p vector) (u, v float32) {
	inverseDepth := 1 / p.z
	return p.x*inverseDepth*c.fx + c.cx, p.y*inverseDepth*c.fy + c.cy
}

func (c *pinhole) unproject(u, v, z float32) vector {
	return vector{(u - c.cx) * c.inverseFx * z, (v - c.cy) * c.inverseFy * z, z}
}

var nan = float32(math.NaN())

func isNaN(v float32) bool   { return math.IsNaN(float64(v)) }
func sqrt(v float32) float32 { return float32(math.Sqrt(float64(v))) }
func abs(v float32) float32  { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }

// measureDisplacement returns the size of a camera motion in metres: its translation plus the arc
// that its rotation sweeps at the given depth.
func measureDisplacement(motion pose.Pose, depth float64) float64 {
	return motion.TranslationNorm() + motion.RotationAngle()*depth
}

// orthonormalize removes the rounding error that products of rotations accumulate.
func orthonormalize(p pose.Pose) pose.Pose { return pose.FromQuaternion(p.Quaternion(), p.T) }
