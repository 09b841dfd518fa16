package input

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/pose"
)

// normalConvention maps stored channels to camera axes: axis i is sign[i] times channel[i].
type normalConvention struct {
	channel [3]int
	sign    [3]float64
}

func (c normalConvention) apply(stored [3]float64) (n [3]float64) {
	for i := range n {
		n[i] = c.sign[i] * stored[c.channel[i]]
	}
	return n
}

// String gives the direction of each stored channel.
func (c normalConvention) String() string {
	var directions [3]string
	for i, names := range [3][2]string{{"left", "right"}, {"up", "down"}, {"toward the camera", "forward"}} {
		directions[c.channel[i]] = names[int(c.sign[i]+1)/2]
	}
	return fmt.Sprintf("red %s, green %s, blue %s", directions[0], directions[1], directions[2])
}

// convertNormals returns unit normals in the depth camera's axes, and zero where they are unknown.
func (l *loader) convertNormals(raster *format.Raster) (*sfs.Map, error) {
	m := raster.Pixels
	if m.Channels < 3 {
		return nil, fmt.Errorf("%s has %d channels, and a normal map has 3", l.Spec.Normals, m.Channels)
	}
	decodeNormals(raster)
	toDepthAxes := pose.Identity()
	switch {
	case l.isInImageView(m):
		m, toDepthAxes = replaceNaN(l.alignImage(m, nearest)), l.colour.pose.Inverse()
	case sizeOf(m).sameAspect(sizeOf(l.Frame.Depth)) || sizeOf(m).sameAspect(l.imageSize):
		m = l.undistort(m, nearest, 0)
	default:
		return nil, fmt.Errorf("%s is %s, which is not the shape of the %s depth", l.Spec.Normals, sizeOf(m), sizeOf(l.Frame.Depth))
	}
	stored, measured := sampleNormalPairs(m, l.Frame.Depth, l.Frame.Camera)
	convention, agreement := findNormalConvention(stored, measured)
	const minAgreement = 0.5 // the cosine of 60°
	if !(agreement >= minAgreement) {
		return nil, fmt.Errorf("%s does not agree with the depth's normals in any order or sign of its channels; it must hold unit normals in the camera's frame", l.Spec.Normals)
	}
	l.Report.NormalAxes = ResolvedValue[string]{convention.String(), FromFile, "so they agree with the depth's normals"}
	x, y, z := m.Plane(0), m.Plane(1), m.Plane(2)
	for i := range x {
		n := toDepthAxes.Rotate(convention.apply([3]float64{float64(x[i]), float64(y[i]), float64(z[i])}))
		x[i], y[i], z[i] = float32(n[0]), float32(n[1]), float32(n[2])
	}
	return m, nil
}

// decodeNormals converts a raster to unit vectors in place. Transparent pixels, and vectors far from unit
// length such as black or grey background, become zero.
func decodeNormals(raster *format.Raster) {
	m := raster.Pixels
	alpha := splitAlpha(m)
	x, y, z := m.Plane(0), m.Plane(1), m.Plane(2)
	const lengthTolerance = 0.25
	decode := func(i int, gain, offset float32) (n r3.Vec, lengthError float64) {
		n = r3.Vec{X: float64(x[i]*gain + offset), Y: float64(y[i]*gain + offset), Z: float64(z[i]*gain + offset)}
		return n, math.Abs(r3.Norm(n) - 1)
	}
	// Floats hold either the vectors or their encoding in [0, 1].
	gain, offset := 2/raster.FullScale, float32(-1)
	if raster.Float {
		votes := 0
		for i := 0; i < len(x); i += 1 + len(x)/4099 {
			_, directError := decode(i, 1, 0)
			if _, encodedError := decode(i, gain, offset); min(directError, encodedError) < lengthTolerance {
				votes += int(math.Copysign(1, encodedError-directError))
			}
		}
		if votes >= 0 {
			gain, offset = 1, 0
		}
	}
	hasAlpha := slices.ContainsFunc(alpha, isPositive)
	for i := range x {
		n, lengthError := decode(i, gain, offset)
		if n = r3.Unit(n); !(lengthError < lengthTolerance) || hasAlpha && alpha[i] == 0 {
			n = r3.Vec{}
		}
		x[i], y[i], z[i] = float32(n.X), float32(n.Y), float32(n.Z)
	}
}

// sampleNormalPairs returns the map's vectors and the depth's normals on a grid. The depth's are taken
// over a wide stencil, which suppresses sensor noise.
func sampleNormalPairs(m, depth *sfs.Map, camera sfs.Camera) (stored, measured [][3]float64) {
	step := max(min(depth.Width, depth.Height)/80, 1)
	for y := step; y < depth.Height-step; y += step {
		for x := step; x < depth.Width-step; x += step {
			centre, valid := depth.At(x, y, 0), true
			point := func(dx, dy int) r3.Vec {
				z := depth.At(x+dx, y+dy, 0)
				valid = valid && z > 0 && math.Abs(float64(z-centre)) < 5*float64(step)*float64(centre)/camera.Fx
				return pose.Vec(camera.Point(float64(x+dx), float64(y+dy), float64(z)))
			}
			n := r3.Unit(r3.Cross(r3.Sub(point(0, step), point(0, -step)), r3.Sub(point(step, 0), point(-step, 0))))
			column, row := (2*x+1)*m.Width/(2*depth.Width), (2*y+1)*m.Height/(2*depth.Height)
			v := [3]float64{float64(m.At(column, row, 0)), float64(m.At(column, row, 1)), float64(m.At(column, row, 2))}
			if valid && v != [3]float64{} {
				stored, measured = append(stored, v), append(measured, [3]float64{n.X, n.Y, n.Z})
			}
		}
	}
	return stored, measured
}

// findNormalConvention returns the convention with the highest mean cosine between the two sets of normals,
// and that mean. Where the data cannot decide a sign, it is OpenGL's or OpenCV's, whichever z matches.
func findNormalConvention(stored, measured [][3]float64) (best normalConvention, agreement float64) {
	const minEvidence = 3 // standard errors
	agreement = math.Inf(-1)
	products := make([]float64, len(stored))
	for _, channels := range [][3]int{{0, 1, 2}, {2, 1, 0}} { // RGB, and OpenCV's BGR
		c, sum := normalConvention{channel: channels}, 0.0
		for _, axis := range []int{2, 1, 0} {
			for i := range products {
				products[i] = stored[i][channels[axis]] * measured[i][axis]
			}
			mean, deviation := stat.MeanStdDev(products, nil)
			c.sign[axis] = math.Copysign(1, mean)
			if axis < 2 && !(math.Abs(mean) > max(minEvidence*deviation/math.Sqrt(float64(len(products))), 1e-4)) {
				c.sign[axis] = [2]float64{1, c.sign[2]}[axis]
			}
			sum += c.sign[axis] * mean
		}
		const minGain = 0.02 // over RGB
		if sum > agreement+minGain {
			best, agreement = c, sum
		}
	}
	return best, agreement
}
