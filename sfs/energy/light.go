package energy

import (
	"fmt"
	"math"
)

// Light holds the coefficients of second-order spherical harmonics, without their constants, over
// the basis of [LightBasis].
type Light [9]float64

// LightBasis names the functions of the unit normal that the coefficients of a [Light] multiply.
var LightBasis = [9]string{"1", "ny", "nz", "nx", "nx ny", "ny nz", "2 nz^2 - nx^2 - ny^2", "nz nx", "nx^2 - ny^2"}

// Shade returns the shading of a surface with the unit normal (x, y, z).
func (l Light) Shade(x, y, z float64) float64 {
	return l[0] + l[1]*y + l[2]*z + l[3]*x + l[4]*x*y + l[5]*y*z +
		l[6]*(2*z*z-x*x-y*y) + l[7]*z*x + l[8]*(x*x-y*y)
}

// Validate accepts a nil light, or one whose coefficients are finite and at most 1e9 in magnitude.
func (l *Light) Validate() error {
	if l == nil {
		return nil
	}
	for i, v := range l {
		if !(math.Abs(v) <= 1e9) {
			return fmt.Errorf("light coefficient %d is %v: each must be in [-1e9, 1e9]", i, v)
		}
	}
	return nil
}
