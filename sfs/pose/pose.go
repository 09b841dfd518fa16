// Package pose provides rigid transforms. A camera's pose takes points from its own frame (x right,
// y down, z forward) to the world's, in metres.
package pose

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// Pose is the motion p -> R p + T, where R is a rotation, by rows.
type Pose struct {
	R [3][3]float64
	T [3]float64
}

// Identity returns the identity transform.
func Identity() Pose { return Pose{R: [3][3]float64{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}} }

// Rotate rotates the direction v.
func (a Pose) Rotate(v [3]float64) [3]float64 {
	return [3]float64{
		a.R[0][0]*v[0] + a.R[0][1]*v[1] + a.R[0][2]*v[2],
		a.R[1][0]*v[0] + a.R[1][1]*v[1] + a.R[1][2]*v[2],
		a.R[2][0]*v[0] + a.R[2][1]*v[1] + a.R[2][2]*v[2],
	}
}

// Apply transforms the point p.
func (a Pose) Apply(p [3]float64) [3]float64 {
	p = a.Rotate(p)
	return [3]float64{p[0] + a.T[0], p[1] + a.T[1], p[2] + a.T[2]}
}

// Mul returns the pose that applies b and then a.
func (a Pose) Mul(b Pose) Pose {
	c := Pose{T: a.Apply(b.T)}
	for i := range 3 {
		for j := range 3 {
			c.R[i][j] = a.R[i][0]*b.R[0][j] + a.R[i][1]*b.R[1][j] + a.R[i][2]*b.R[2][j]
		}
	}
	return c
}

// Inverse returns the pose that undoes a.
func (a Pose) Inverse() Pose {
	var b Pose
	for i := range 3 {
		for j := range 3 {
			b.R[i][j] = a.R[j][i]
		}
	}
	b.T = b.Rotate([3]float64{-a.T[0], -a.T[1], -a.T[2]})
	return b
}

// RotationAngle returns the angle of the rotation in radians.
func (a Pose) RotationAngle() float64 {
	q := a.Quaternion()
	return 2 * math.Atan2(r3.Norm(r3.Vec{X: q.Imag, Y: q.Jmag, Z: q.Kmag}), q.Real)
}

// TranslationNorm returns the length of the translation.
func (a Pose) TranslationNorm() float64 { return r3.Norm(Vec(a.T)) }

// FromRotationVector returns the rotation about the axis v by |v| radians.
func FromRotationVector(v [3]float64) Pose {
	return FromQuaternion(quat.Exp(quat.Number{Imag: v[0] / 2, Jmag: v[1] / 2, Kmag: v[2] / 2}), [3]float64{})
}

// FromTranslation returns the translation by t.
func FromTranslation(t [3]float64) Pose { return Pose{Identity().R, t} }

// LookAt returns the pose of a camera at eye that sees target in the centre, with the direction up
// at the top of its image.
func LookAt(eye, target, up [3]float64) Pose {
	z := r3.Unit(r3.Sub(Vec(target), Vec(eye)))
	x := r3.Unit(r3.Cross(z, Vec(up)))
	y := r3.Cross(z, x)
	return Pose{[3][3]float64{{x.X, y.X, z.X}, {x.Y, y.Y, z.Y}, {x.Z, y.Z, z.Z}}, eye}
}

// FromQuaternion returns the rotation by q, which may have any length but zero, followed by the
// translation t.
func FromQuaternion(q quat.Number, t [3]float64) Pose {
	return fromMatrix(r3.Rotation(quat.Scale(1/quat.Abs(q), q)).Mat(), t)
}

// Quaternion returns the rotation as a unit quaternion whose real part is not negative.
func (a Pose) Quaternion() quat.Number {
	r := a.R
	// Row i of this matrix is the quaternion times four times its own component i. The row with
	// the largest diagonal has the least rounding error.
	rows := [4][4]float64{
		{1 + r[0][0] + r[1][1] + r[2][2], r[2][1] - r[1][2], r[0][2] - r[2][0], r[1][0] - r[0][1]},
		{r[2][1] - r[1][2], 1 + r[0][0] - r[1][1] - r[2][2], r[0][1] + r[1][0], r[0][2] + r[2][0]},
		{r[0][2] - r[2][0], r[0][1] + r[1][0], 1 - r[0][0] + r[1][1] - r[2][2], r[1][2] + r[2][1]},
		{r[1][0] - r[0][1], r[0][2] + r[2][0], r[1][2] + r[2][1], 1 - r[0][0] - r[1][1] + r[2][2]},
	}
	best := 0
	for i := range rows {
		if rows[i][i] > rows[best][best] {
			best = i
		}
	}
	q := quat.Number{Real: rows[best][0], Imag: rows[best][1], Jmag: rows[best][2], Kmag: rows[best][3]}
	return quat.Scale(math.Copysign(1/quat.Abs(q), q.Real), q)
}

// FromRows returns the pose with the row-major 3x4 matrix [R T]. R must be within 0.02 of a rotation
// in every element, and is orthonormalised.
func FromRows(m [12]float64) (Pose, error) {
	var a Pose
	for i := range 3 {
		a.R[i], a.T[i] = [3]float64(m[4*i:]), m[4*i+3]
	}
	if length := a.TranslationNorm(); math.IsNaN(length) || math.IsInf(length, 0) {
		return Pose{}, errors.New("the pose is not finite")
	}
	exact := FromQuaternion(a.Quaternion(), a.T)
	for i := range 9 {
		if !(math.Abs(exact.R[i/3][i%3]-a.R[i/3][i%3]) < 0.02) {
			return Pose{}, errors.New("the pose's upper left 3x3 is not a rotation")
		}
	}
	return exact, nil
}

// Align returns the rigid transform that minimises the distances from the points of from to those of
// to (Kabsch), and their RMS. Both lists have the same length, at least 1.
func Align(from, to [][3]float64) (Pose, float64) {
	n := float64(len(from))
	var a, b r3.Vec
	for i := range from {
		a, b = r3.Add(a, r3.Scale(1/n, Vec(from[i]))), r3.Add(b, r3.Scale(1/n, Vec(to[i])))
	}
	var covariance, outer r3.Mat
	for i := range from {
		outer.Outer(1, r3.Sub(Vec(to[i]), b), r3.Sub(Vec(from[i]), a))
		covariance.Add(&covariance, &outer)
	}
	var svd mat.SVD
	if !svd.Factorize(&covariance, mat.SVDFull) {
		return Identity(), math.NaN()
	}
	var u, v, r mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	r.Product(&u, mat.NewDiagDense(3, []float64{1, 1, mat.Det(&u) * mat.Det(&v)}), v.T())
	fit := fromMatrix(&r, [3]float64{b.X, b.Y, b.Z}).Mul(FromTranslation([3]float64{-a.X, -a.Y, -a.Z}))
	sum := 0.0
	for i := range from {
		sum += r3.Norm2(r3.Sub(Vec(fit.Apply(from[i])), Vec(to[i])))
	}
	return fit, math.Sqrt(sum / n)
}

func fromMatrix(r mat.Matrix, t [3]float64) Pose {
	a := Pose{T: t}
	for i := range a.R {
		mat.Row(a.R[i][:], i, r)
	}
	return a
}

// Vec converts a point or a direction to gonum's type.
func Vec(p [3]float64) r3.Vec { return r3.Vec{X: p[0], Y: p[1], Z: p[2]} }

// Distance returns the Euclidean distance between two points.
func Distance(a, b [3]float64) float64 { return math.Sqrt(r3.Norm2(r3.Sub(Vec(a), Vec(b)))) }
