package tracking

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/pose"
)

// ColorCamera is the calibration of an image that is not registered to its depth map.
type ColorCamera struct {
	Camera       sfs.Camera // at the image's size
	DepthToColor pose.Pose  // from the depth camera's frame to the colour camera's
}

// getRegisteredCamera returns the camera of an image that covers exactly the depth's view.
func getRegisteredCamera(f *sfs.Frame) *ColorCamera {
	scaleX, scaleY := float64(f.Image.Width)/float64(f.Depth.Width), float64(f.Image.Height)/float64(f.Depth.Height)
	return &ColorCamera{f.Camera.Scaled(scaleX, scaleY), pose.Identity()}
}

const (
	// edgeImageWidth is the least width to which images are reduced for calibration.
	edgeImageWidth = 320
	// minDepthStep is the relative depth difference across an occluding edge.
	minDepthStep = 0.06
	// An estimate is used if it raises the edge score by the factor minScoreGain, overall and in
	// three quarters of the frames, and moves the edges by minEdgeShift pixels of the reduced image.
	minScoreGain, minEdgeShift = 1.15, 0.75
	minEdgePointCount          = 400
	// outsideStrength is the edge strength outside an image, about its mean.
	outsideStrength = 0.4
)

// edgeBlurRadii are the scales of the search, in pixels of the reduced image.
var edgeBlurRadii = [...]int{3, 1, 0}

// EdgeSample holds what calibration needs of one frame: the occluding edges of its depth, and the
// edge strength of its image.
type EdgeSample struct {
	registered *ColorCamera
	factor     int // by which the image is reduced
	// Both are by axis: edges that are crossed along x, and along y.
	points   [2][]vector
	strength [len(edgeBlurRadii)][2]grayImage
}

// NewEdgeSample extracts the edges of a frame that has an image.
func NewEdgeSample(f *sfs.Frame) *EdgeSample {
	s := &EdgeSample{registered: getRegisteredCamera(f), factor: max(1, f.Image.Width/edgeImageWidth)}
	s.points = [2][]vector{findOccludingEdges(f, 0), findOccludingEdges(f, 1)}
	gray := convertToGray(f.Image, s.factor)
	dx, dy := gray.computeGradients()
	for axis, gradient := range [2]grayImage{dx, dy} {
		for i, value := range gradient.values {
			gradient.values[i] = abs(value)
		}
		// Dividing by the local mean keeps cluttered regions from attracting the edges.
		localMean := gradient.blur(8)
		for i, value := range gradient.values {
			gradient.values[i] = value / (localMean.values[i] + 0.01)
		}
		for scale, radius := range edgeBlurRadii {
			once := gradient.blur(radius)
			s.strength[scale][axis] = once.blur(radius)
		}
	}
	return s
}

// findOccludingEdges returns up to about 600 points on the near side of the depth discontinuities
// that are crossed along an axis. A sensor's shadow, a short run of invalid pixels, may lie between
// the two sides. Both sides must be flat, and the far one wide: a surface that curves away toward its
// silhouette has large steps too, which would be drawn to the silhouette's edge in the image.
func findOccludingEdges(f *sfs.Frame, axis int) (points []vector) {
	depth, camera := f.Depth, newPinhole(f.Camera)
	size, strides := [2]int{depth.Width, depth.Height}, [2]int{1, depth.Width}
	maxShadow := max(2, depth.Width/40)
	for line := range size[1-axis] {
		// isFlat reports whether the depth, offset pixels from pixel i, has changed by less than half the step.
		isFlat := func(i, offset int, step float32) bool {
			index := line*strides[1-axis] + i*strides[axis]
			return i+offset >= 0 && i+offset < size[axis] && abs(depth.Values[index+offset*strides[axis]]-depth.Values[index]) < step/2
		}
		previous, previousDepth := -maxShadow-1, float32(0)
		for i := range size[axis] {
			z := depth.Values[line*strides[1-axis]+i*strides[axis]]
			if !sfs.IsDepth(z) {
				continue
			}
			near, step, nearIndex, farIndex, direction := z, abs(z-previousDepth), i, previous, -1
			if step > minDepthStep*previousDepth && previousDepth < z {
				near, nearIndex, farIndex, direction = previousDepth, previous, i, 1
			}
			if i-previous <= maxShadow && step > minDepthStep*near && !f.Camera.Linked(z, previousDepth) &&
				isFlat(nearIndex, -2*direction, step) && isFlat(farIndex, maxShadow*direction, step) {
				var pixel [2]float32
				pixel[axis], pixel[1-axis] = float32(nearIndex)+float32(direction)/2, float32(line)
				points = append(points, camera.unproject(pixel[0], pixel[1], near))
			}
			previous, previousDepth = i, z
		}
	}
	stride := len(points)/600 + 1
	thinned := make([]vector, 0, len(points)/stride+1)
	for i := 0; i < len(points); i += stride {
		thinned = append(thinned, points[i])
	}
	return thinned
}

// calibration holds the unknowns, each scaled so that 0.01 moves an edge by about 1% of the focal
// length or less: the log of the focal length's ratio, the principal point's offset, the baseline
// along x and y relative to the scene's depth, the roll, and the log of the aspect's ratio.
type calibration [7]float64

// calibrator maximises the image's edge strength at the projected depth edges.
type calibrator struct {
	samples   []*EdgeSample
	meanDepth float64 // harmonic, of the edge points
}

// getCamera keeps the parallax at meanDepth out of the baseline, which decouples it from the
// principal point.
func (c *calibrator) getCamera(x calibration) *ColorCamera {
	camera := c.samples[0].registered.Camera
	camera.Cx, camera.Cy = camera.Cx+(x[1]-x[3])*camera.Fx, camera.Cy+(x[2]-x[4])*camera.Fy
	camera.Fx, camera.Fy = camera.Fx*math.Exp(x[0]), camera.Fy*math.Exp(x[0]+x[6])
	depthToColor := pose.FromRotationVector([3]float64{0, 0, x[5]})
	depthToColor.T = [3]float64{x[3] * c.meanDepth * math.Exp(-x[0]), x[4] * c.meanDepth * math.Exp(-x[0]), 0}
	return &ColorCamera{camera, depthToColor}
}

// getProjection returns the mapping from the depth camera's frame to the reduced image.
func (c *calibrator) getProjection(x calibration) (pinhole, transform) {
	color, scale := c.getCamera(x), 1/float64(c.samples[0].factor)
	return newPinhole(color.Camera.Scaled(scale, scale)), newTransform(color.DepthToColor)
}

// computeScore sums the edge strength at every stride-th point of the samples.
func (c *calibrator) computeScore(samples []*EdgeSample, x calibration, scale, stride int) (score float64) {
	camera, depthToColor := c.getProjection(x)
	for _, s := range samples {
		for axis, points := range s.points {
			for i := 0; i < len(points); i += stride {
				strength := s.strength[scale][axis].interpolate(camera.project(depthToColor.apply(points[i])))
				if isNaN(strength) {
					strength = outsideStrength
				}
				score += float64(strength)
			}
		}
	}
	return score
}

// searchGrid returns the best focal length and principal point at the coarsest scale.
func (c *calibrator) searchGrid(pointCount int) calibration {
	const focalSteps, offsetSteps, focalStep, offsetStep = 10, 4, 0.03, 0.018
	var best [2*focalSteps + 1]struct {
		x     calibration
		score float64
	}
	parallel.For(len(best), func(i int) {
		const side = 2*offsetSteps + 1
		getCalibration := func(cell int) calibration {
			return calibration{float64(i-focalSteps) * focalStep, float64(cell%side-offsetSteps) * offsetStep, float64(cell/side-offsetSteps) * offsetStep}
		}
		// The principal point only shifts the projections, so each point is projected once.
		first, _ := c.getProjection(getCalibration(0))
		second, _ := c.getProjection(getCalibration(side + 1))
		var scores [side * side]float64
		for _, s := range c.samples {
			for axis, points := range s.points {
				for k := 0; k < len(points); k += pointCount/1000 + 1 {
					u, v := first.project(points[k])
					addStrengths(scores[:], side, &s.strength[0][axis], u, v, second.cx-first.cx, second.cy-first.cy)
				}
			}
		}
		best[i].x, best[i].score = getCalibration(floats.MaxIdx(scores[:])), floats.Max(scores[:])
	})
	winner := best[focalSteps]
	for _, b := range best {
		if b.score > winner.score {
			winner = b
		}
	}
	return winner.x
}

// addStrengths adds to each score the nearest pixel of a smooth image, on a square grid from (u, v) on.
func addStrengths(scores []float64, side int, image *grayImage, u, v, stepU, stepV float32) {
	for row := range side {
		y := int(v+float32(row)*stepV+1.5) - 1
		for column := range side {
			strength := float32(outsideStrength)
			if x := int(u+float32(column)*stepU+1.5) - 1; uint(x) < uint(image.width) && uint(y) < uint(image.height) {
				strength = image.values[y*image.width+x]
			}
			scores[row*side+column] += float64(strength)
		}
	}
}

// refine runs a compass search at one scale. A weak prior holds the baseline, the roll and the aspect
// where the edges do not determine them.
func (c *calibrator) refine(x calibration, scale, pointCount int) calibration {
	computeCost := func(x calibration) float64 {
		return 10*floats.Dot(x[3:], x[3:]) - math.Log(c.computeScore(c.samples, x, scale, pointCount/4000+1))
	}
	const maxSweeps = 40
	cost, step := computeCost(x), 0.002*float64(edgeBlurRadii[scale]+1)
	for sweep, halvings := 0, 0; sweep < maxSweeps && halvings < 3; sweep++ {
		before := cost
		for i := range 2 * len(x) {
			trial := x
			trial[i/2] += float64(i%2*2-1) * step
			if trialCost := computeCost(trial); trialCost < cost {
				x, cost = trial, trialCost
			}
		}
		if cost == before {
			step, halvings = step/2, halvings+1
		}
	}
	return x
}

// measureShift returns the mean distance by which a calibration moves the edges, in reduced pixels.
func (c *calibrator) measureShift(x calibration) float64 {
	registered, _ := c.getProjection(calibration{})
	camera, depthToColor := c.getProjection(x)
	var shifts moments
	for _, s := range c.samples {
		for _, points := range s.points {
			for _, p := range points {
				u0, v0 := registered.project(p)
				u, v := camera.project(depthToColor.apply(p))
				shifts.add(vector{u - u0, v - v0, 0}.norm())
			}
		}
	}
	return shifts.mean()
}

// EstimateColorCamera returns the colour camera under which the images' edges best match the depth's
// occluding edges. Pan and tilt are absorbed by the principal point. It returns nil if the images are
// already registered, if the samples differ in their cameras, or if they have too few edges to tell.
func EstimateColorCamera(samples []*EdgeSample) *ColorCamera {
	var inverseDepths moments
	for _, s := range samples {
		if *s.registered != *samples[0].registered {
			return nil
		}
		for _, points := range s.points {
			for _, p := range points {
				inverseDepths.add(1 / p.z)
			}
		}
	}
	pointCount := int(inverseDepths.count)
	if pointCount < minEdgePointCount {
		return nil
	}
	c := calibrator{samples, 1 / inverseDepths.mean()}
	x := c.searchGrid(pointCount)
	for scale := range edgeBlurRadii {
		x = c.refine(x, scale, pointCount)
	}
	isImproved := func(samples []*EdgeSample) bool {
		return c.computeScore(samples, x, 1, 1) > minScoreGain*c.computeScore(samples, calibration{}, 1, 1)
	}
	improvedCount := 0
	for i := range samples {
		if isImproved(samples[i : i+1]) {
			improvedCount++
		}
	}
	if !isImproved(samples) || 4*improvedCount < 3*len(samples) || c.measureShift(x) < minEdgeShift {
		return nil
	}
	return c.getCamera(x)
}
