package kernel

import "math"

// Vec3 is a 3-vector. Go keeps a struct in registers, but not an array.
type Vec3 struct{ X, Y, Z float64 }

// Vector has one value for each unknown of a block.
type Vector [6]float64

// Panel is a 6x3 matrix, by columns.
type Panel [3]Vector

// Block is a 6x6 matrix, by columns.
type Block [6]Vector

func loadVec3(a *[3]float64) Vec3 { return Vec3{a[0], a[1], a[2]} }

func storeVec3(a *[3]float64, v Vec3) {
	a[0] = v.X
	a[1] = v.Y
	a[2] = v.Z
}

func dot(a, b Vec3) float64 { return a.X*b.X + a.Y*b.Y + a.Z*b.Z }

func cross(a, b Vec3) Vec3 { return Vec3{a.Y*b.Z - a.Z*b.Y, a.Z*b.X - a.X*b.Z, a.X*b.Y - a.Y*b.X} }

func scaleVec3(k float64, a Vec3) Vec3 { return Vec3{k * a.X, k * a.Y, k * a.Z} }

// addScaled returns a + k b.
func addScaled(a Vec3, k float64, b Vec3) Vec3 { return Vec3{a.X + k*b.X, a.Y + k*b.Y, a.Z + k*b.Z} }

func multiplyElements(a, b Vec3) Vec3 { return Vec3{a.X * b.X, a.Y * b.Y, a.Z * b.Z} }

// Triangle is a lower triangular 3x3 matrix, with the reciprocals of its diagonal.
type Triangle struct {
	InverseDiagonal Vec3
	YX, ZX, ZY      float64
}

// solveLower returns L⁻¹v.
func solveLower(l *Triangle, v Vec3) Vec3 {
	x := v.X * l.InverseDiagonal.X
	y := (v.Y - l.YX*x) * l.InverseDiagonal.Y
	return Vec3{x, y, (v.Z - l.ZX*x - l.ZY*y) * l.InverseDiagonal.Z}
}

// solveUpper returns L⁻ᵀv.
func solveUpper(l *Triangle, v Vec3) Vec3 {
	z := v.Z * l.InverseDiagonal.Z
	y := (v.Y - l.ZY*z) * l.InverseDiagonal.Y
	return Vec3{(v.X - l.YX*y - l.ZX*z) * l.InverseDiagonal.X, y, z}
}

// FactorBlock replaces the lower triangle of a symmetric block by its Cholesky factor, with the
// reciprocals of the factor's diagonal. A block that is not positive definite gives NaN or infinity,
// which reaches the step's cost and rejects the step.
func FactorBlock(b *Block) {
	for c := range 6 {
		inverse := 1 / math.Sqrt(b[c][c])
		b[c][c] = inverse
		for r := c + 1; r < 6; r++ {
			b[c][r] *= inverse
		}
		for k := c + 1; k < 6; k++ {
			for r := k; r < 6; r++ {
				b[k][r] -= b[c][r] * b[c][k]
			}
		}
	}
}

// SubstituteForward replaces v by L⁻¹v, for a factor from [FactorBlock].
func SubstituteForward(l *Block, v *Vector) {
	for c := range 6 {
		v[c] *= l[c][c]
		for r := c + 1; r < 6; r++ {
			v[r] -= l[c][r] * v[c]
		}
	}
}

// SubstituteBackward replaces v by L⁻ᵀv, for a factor from [FactorBlock].
func SubstituteBackward(l *Block, v *Vector) {
	for c := 5; c >= 0; c-- {
		for r := c + 1; r < 6; r++ {
			v[c] -= l[c][r] * v[r]
		}
		v[c] *= l[c][c]
	}
}

// Dot returns the inner product of a and b.
func Dot(a, b *Vector) float64 {
	return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + (a[3]*b[3] + a[4]*b[4] + a[5]*b[5])
}

// SubtractPanelVector subtracts p v from sum.
func SubtractPanelVector(sum *Vector, p *Panel, v Vec3) {
	for r := range 6 {
		sum[r] -= dot(Vec3{p[0][r], p[1][r], p[2][r]}, v)
	}
}

// SubtractPanelProduct subtracts a bᵀ from sum.
func SubtractPanelProduct(sum *Block, a, b *Panel) {
	for c := range 6 {
		SubtractPanelVector(&sum[c], a, Vec3{b[0][c], b[1][c], b[2][c]})
	}
}

// FindSorted returns the position of value in the ascending items[begin:end], or -1.
func FindSorted(items []int32, begin, end, value int32) int32 {
	low, high := begin, end
	for low < high {
		middle := low + (high-low)/2
		if items[middle] < value {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low < end && items[low] == value {
		return low
	}
	return -1
}
