package tracking

import (
	"math"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/chiaro/chiaro/sfs/pose"
)

// Tolerances, relative to a point's depth.
const (
	inlierTolerance   = 0.008 // point-to-plane distance of an inlier
	conflictTolerance = 0.05  // distance in front of the target's surface that violates free space
)

// minGradient is the intensity difference per pixel below which a point adds no photometric residual.
const minGradient = 0.005

// surfel is a pixel of the frame that points are aligned to.
type surfel struct {
	depth  float32
	normal vector  // zero beside a discontinuity
	dx, dy float32 // intensity gradient per pixel
}

// target is a frame with the derivatives that alignment needs. They are not stored with keyframes,
// whose size they would quadruple.
type target struct {
	*Frame
	surfels [levelCount][]surfel
}

func newTarget(f *Frame) *target {
	t := &target{Frame: f}
	for i := range f.levels {
		t.surfels[i] = f.levels[i].computeSurfels(max(1, 2-i))
	}
	return t
}

// computeSurfels takes normals from central differences over the given radius in pixels.
func (l *level) computeSurfels(radius int) []surfel {
	surfels, camera, width := make([]surfel, len(l.depth)), newPinhole(l.camera), l.intensity.width
	dx, dy := l.intensity.computeGradients()
	for i, z := range l.depth {
		surfels[i] = surfel{depth: z, dx: dx.values[i], dy: dy.values[i]}
	}
	scale, maxCurvature := 1/float32(2*radius), float32(radius)*2*camera.inverseFx+0.01
	for y := radius; y < l.intensity.height-radius; y++ {
		for x := radius; x < width-radius; x++ {
			i := y*width + x
			z, left, right, up, down := l.depth[i], l.depth[i-radius], l.depth[i+radius], l.depth[i-radius*width], l.depth[i+radius*width]
			if limit := maxCurvature * z; !(abs(left+right-2*z) < limit && abs(up+down-2*z) < limit) {
				continue
			}
			du, dv := (right-left)*scale, (down-up)*scale
			normal := vector{camera.fx * du, camera.fy * dv, -z - (float32(x)-camera.cx)*du - (float32(y)-camera.cy)*dv}
			surfels[i].normal = normal.scale(1 / normal.norm())
		}
	}
	return surfels
}

// normalEquations accumulates [J r]' [J r] for six unknowns. Rows are buffered by column, so that
// the products are vectorised dot products.
type normalEquations struct {
	sums     [7][7]float64 // upper triangle
	columns  [7][512]float32
	rowCount int
}

// addRow adds a residual whose derivative by the point's position is -gradient.
func (e *normalEquations) addRow(arm, gradient vector, residual float32) {
	moment, i := arm.cross(gradient), e.rowCount&511
	e.columns[0][i], e.columns[1][i], e.columns[2][i] = moment.x, moment.y, moment.z
	e.columns[3][i], e.columns[4][i], e.columns[5][i], e.columns[6][i] = gradient.x, gradient.y, gradient.z, residual
	if e.rowCount++; e.rowCount == len(e.columns[0]) {
		e.flush()
	}
}

func (e *normalEquations) flush() {
	for i := range 6 {
		for j := i; j < 7; j++ {
			e.sums[i][j] += float64(blas32.Implementation().Sdot(e.rowCount, e.columns[i][:], 1, e.columns[j][:], 1))
		}
	}
	e.rowCount = 0
}

// moments accumulates the mean and the variance of a sample.
type moments struct{ count, sum, squareSum float64 }

func (m *moments) add(value float32) {
	m.count, m.sum, m.squareSum = m.count+1, m.sum+float64(value), m.squareSum+float64(value*value)
}

func (m moments) mean() float64 { return m.sum / max(m.count, 1) }

func (m moments) deviation() float64 {
	return math.Sqrt(max(m.squareSum/max(m.count, 1)-m.mean()*m.mean(), 0))
}

// statistics describes how a source's points agree with a target under one motion.
type statistics struct {
	pointCount    int
	overlapCount  int // points that project onto valid depth
	conflictCount int // those of them that lie in space which the target saw as free
	testedCount   int // those of them that project onto a valid normal
	hiddenCount   int // those of them that lie behind the surface, beyond the gate
	// distance holds the point-to-plane distances of the inliers, in metres.
	distance moments
	// extent holds x/z, y/z and 1/z of the inliers, in the source's frame.
	extent [3]moments
	// The intensities of the associated points, and their products.
	sourceIntensity, targetIntensity moments
	productSum                       float64
}

// getCoverage returns the fraction of all points that are inliers, counting those without a normal
// like the rest.
func (s *statistics) getCoverage() float64 { return s.getOverlap() * s.getInlierRatio() }

func (s *statistics) getOverlap() float64 {
	return float64(s.overlapCount) / float64(max(s.pointCount, 1))
}

func (s *statistics) getInlierRatio() float64 {
	return s.distance.count / float64(max(s.testedCount, 1))
}

func (s *statistics) getVisibleInlierRatio() float64 {
	return s.distance.count / float64(max(s.testedCount-s.hiddenCount, 1))
}

func (s *statistics) getConflictRatio() float64 {
	return float64(s.conflictCount) / float64(max(s.overlapCount, 1))
}

// getResidual returns the RMS point-to-plane distance of the inliers in metres.
func (s *statistics) getResidual() float64 {
	return math.Sqrt(s.distance.squareSum / max(s.distance.count, 1))
}

// getCorrelation returns the correlation of the intensities. A noise floor takes it to 1 where both
// images are uniform or unknown.
func (s *statistics) getCorrelation() float64 {
	const noiseVariance = 0.015 * 0.015
	a, b := s.sourceIntensity, s.targetIntensity
	covariance := s.productSum/max(a.count, 1) - a.mean()*b.mean()
	return (covariance + noiseVariance) / math.Sqrt((a.deviation()*a.deviation()+noiseVariance)*(b.deviation()*b.deviation()+noiseVariance))
}

// linearization is one pass over the points of a pyramid level.
type linearization struct {
	level  int
	motion pose.Pose // from the source's frame to the target's
	pivot  vector    // centre of rotation, in the target's frame
	// gain converts the source's intensity to the target's exposure. At 0, colour adds no residuals.
	gain float32
}

// linearize associates each point with the pixel it projects to. It adds the residuals to equations,
// unless that is nil.
func (t *target) linearize(points []point, l linearization, equations *normalEquations) statistics {
	s := statistics{pointCount: len(points)}
	gray, surfels, camera := &t.levels[l.level].intensity, t.surfels[l.level], newPinhole(t.levels[l.level].camera)
	motion, right, bottom := newTransform(l.motion), float32(gray.width)-0.5, float32(gray.height)-0.5
	tolerance, settings := inlierTolerance*float32(l.level+1), &schedule[l.level]
	for _, source := range points {
		p := motion.apply(source.vector)
		u, v := camera.project(p)
		if !(p.z > 0 && u > -0.5 && v > -0.5 && u < right && v < bottom) {
			continue
		}
		x, y := min(int(u+0.5), gray.width-1), min(int(v+0.5), gray.height-1)
		hit := &surfels[y*gray.width+x]
		if hit.depth == 0 {
			continue
		}
		if s.overlapCount++; p.z < hit.depth*(1-conflictTolerance) {
			s.conflictCount++
		}
		if hit.normal == (vector{}) {
			continue
		}
		s.testedCount++
		if abs(hit.depth-p.z) > settings.gate*source.z {
			if p.z > hit.depth {
				s.hiddenCount++
			}
			continue
		}
		inverseDepth, arm := 1/source.z, p.sub(l.pivot)
		distance := hit.normal.dot(camera.unproject(float32(x), float32(y), hit.depth).sub(p))
		if abs(distance) < tolerance*source.z {
			s.distance.add(distance)
			s.extent[0].add(source.x * inverseDepth)
			s.extent[1].add(source.y * inverseDepth)
			s.extent[2].add(inverseDepth)
		}
		if equations != nil {
			sigma := settings.sigma * source.z
			weight := 1 / sqrt(sigma*sigma+distance*distance)
			equations.addRow(arm, hit.normal.scale(weight), distance*weight)
		}
		intensity := gray.interpolate(u, v)
		if isNaN(intensity + source.intensity) {
			continue
		}
		s.sourceIntensity.add(source.intensity)
		s.targetIntensity.add(intensity)
		s.productSum += float64(intensity * source.intensity)
		if equations != nil && l.gain > 0 && abs(hit.dx)+abs(hit.dy) > minGradient {
			difference := l.gain*source.intensity - intensity
			weight := settings.photometricWeight / sqrt(settings.intensitySigma*settings.intensitySigma+difference*difference)
			du, dv := hit.dx*camera.fx*weight/p.z, hit.dy*camera.fy*weight/p.z
			equations.addRow(arm, vector{du, dv, -(du*p.x + dv*p.y) / p.z}, difference*weight)
		}
	}
	if equations != nil {
		equations.flush()
	}
	return s
}

// compare returns the agreement of points of the finest level with the target, without optimising.
func (t *target) compare(points []point, motion pose.Pose) statistics {
	return t.linearize(points, linearization{motion: motion}, nil)
}
