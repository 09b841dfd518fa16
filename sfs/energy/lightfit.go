package energy

import (
	"cmp"

	"gonum.org/v1/gonum/mat"
)

// UnlitNoteSuffix ends each note that says why a frame is refined without its shading.
const UnlitNoteSuffix = " The shading term is off."

// Notes on why a light cannot be fitted.
const (
	BlackImageNote  = "The light cannot be fitted, because the image is missing or black where there is depth." + UnlitNoteSuffix
	FlatSurfaceNote = "The light cannot be fitted, because the surface faces one way only." + UnlitNoteSuffix
)

// NormalEquations is a weighted least-squares problem.
type NormalEquations struct {
	Gram    []float64 // the upper triangle, by rows
	Moments []float64
	// Weight is the total weight. It may be left 0 where the first basis function is the constant 1.
	Weight float64
}

// Solve returns the coefficients, each regularised toward its prior by its ridge times the total
// weight. It fails if the total weight is 0 or the matrix is not positive definite.
func (e NormalEquations) Solve(ridge, prior []float64) ([]float64, bool) {
	n := len(e.Moments)
	gram, moments := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	row, weight := e.Gram, cmp.Or(e.Weight, e.Gram[0])
	for i := range n {
		for j := i; j < n; j++ {
			gram.SetSym(i, j, row[j-i])
		}
		damping := ridge[i] * weight
		gram.SetSym(i, i, row[0]+damping)
		moments.SetVec(i, e.Moments[i]+damping*prior[i])
		row = row[n-i:]
	}
	var factors mat.Cholesky
	var solution mat.VecDense
	if !(weight > 0) || !factors.Factorize(gram) || factors.SolveVecTo(&solution, moments) != nil {
		return nil, false
	}
	return solution.RawVector().Data, true
}

// NormalVariance returns the variance of the normals in the equations of a [Light], which is about
// their mean squared angle from the mean normal, in radians.
func (e NormalEquations) NormalVariance() float64 {
	y, z, x := e.Gram[1]/e.Gram[0], e.Gram[2]/e.Gram[0], e.Gram[3]/e.Gram[0]
	return 1 - x*x - y*y - z*z
}
