package format

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Distortion is a lens model of OpenCV. The zero value is an ideal pinhole.
type Distortion struct {
	// K holds k1, k2, p1, p2, k3, k4, k5 and k6, or for a fisheye k1 to k4.
	K       [8]float64 `json:"coefficients"`
	Fisheye bool       `json:"fisheye,omitzero"`
	// Skew is the camera matrix's, divided by fx.
	Skew float64 `json:"skew,omitzero"`
}

// Distort returns the normalised image coordinates of the ray (x, y, 1).
func (d *Distortion) Distort(x, y float64) (float64, float64) {
	k, r2 := &d.K, x*x+y*y
	if d.Fisheye && r2 > 0 {
		r := math.Sqrt(r2)
		angle := math.Atan(r)
		a2 := angle * angle
		scale := angle * (1 + a2*(k[0]+a2*(k[1]+a2*(k[2]+a2*k[3])))) / r
		return scale * (x + d.Skew*y), scale * y
	}
	scale := (1 + r2*(k[0]+r2*(k[1]+r2*k[4]))) / (1 + r2*(k[5]+r2*(k[6]+r2*k[7])))
	x, y = scale*x+2*k[2]*x*y+k[3]*(r2+2*x*x), scale*y+k[2]*(r2+2*y*y)+2*k[3]*x*y
	return x + d.Skew*y, y
}

// setCoefficients takes the coefficients in OpenCV's order, and the model's name as ROS, Kalibr,
// RealSense, ORB-SLAM or COLMAP writes it.
func (d *Distortion) setCoefficients(model string, coefficients []float64) error {
	d.Fisheye = isFisheye(model)
	unknown := !d.Fisheye && model != "" && !containsAny(model, "plumb", "rational", "brown", "rad", "opencv", "pinhole", "perspective", "rectified", "none")
	n := copy(d.K[:], coefficients)
	nonzero := func(v float64) bool { return v != 0 }
	if unknown && slices.ContainsFunc(coefficients, nonzero) || slices.ContainsFunc(coefficients[n:], nonzero) {
		return fmt.Errorf("its lens model %.30q with %d coefficients cannot be applied; undistort the frame first", model, len(coefficients))
	}
	return nil
}

func isFisheye(model string) bool { return containsAny(model, "fisheye", "equi", "kannala") }

// containsAny reports whether name contains one of the lower-case words.
func containsAny(name string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
}
