package texture

import (
	"math"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/pose"
)

// View is a posed image, with the model as its camera sees it. All maps cover the same field of
// view, and each may have its own size.
type View struct {
	// Image is linear grey or RGB, with NaN where it is unknown.
	Image *sfs.Map
	// Camera is that of the image, at its size.
	Camera sfs.Camera
	Pose   pose.Pose
	// SensorDepth is the measured depth. Where it differs from the model's, the image shows something else.
	SensorDepth *sfs.Map
	// ModelDepth, ModelNormals and ModelImage have one size, and are as in a raycast of the volume.
	ModelDepth, ModelNormals, ModelImage *sfs.Map
	// DepthTolerance is the least difference in metres at which two depths are different surfaces.
	DepthTolerance float64
	// Quality scales the view's preference against the others. It is positive.
	Quality float64
}

const (
	// relativeDepthTolerance is added to View.DepthTolerance, in proportion to the depth.
	relativeDepthTolerance = 0.015
	// The radii of the filters, relative to the image's width.
	scoreBlurRadius, featherRadius, levelBlurRadius = 1.0 / 50, 1.0 / 100, 1.0 / 20
	// maxGain bounds the levelling factor and its reciprocal.
	maxGain = 4
)

func (v *View) getTolerance(depth float32) float32 {
	return float32(v.DepthTolerance) + relativeDepthTolerance*depth
}

// sampleNearest returns the pixel of m that covers pixel (x, y) of the model's maps.
func (v *View) sampleNearest(m *sfs.Map, x, y, channel int) float32 {
	return m.At((2*x+1)*m.Width/(2*v.ModelDepth.Width), (2*y+1)*m.Height/(2*v.ModelDepth.Height), min(channel, m.Channels-1))
}

// findReliablePixels returns 1 for each pixel of the model's maps that is away from the image's
// border and from depth discontinuities, and where the sensor does not contradict the model.
func (v *View) findReliablePixels() *sfs.Map {
	depth := v.ModelDepth
	reliable := sfs.NewMap(depth.Width, depth.Height, 1)
	for y := range depth.Height - 1 {
		for x := range depth.Width - 1 {
			z, measured := depth.At(x, y, 0), v.sampleNearest(v.SensorDepth, x, y, 0)
			tolerance := float64(v.getTolerance(z))
			if z > 0 && math.Abs(float64(depth.At(x+1, y, 0)-z)) < tolerance && math.Abs(float64(depth.At(x, y+1, 0)-z)) < tolerance &&
				math.Abs(float64(measured-z)) < tolerance && !math.IsNaN(float64(v.sampleNearest(v.Image, x, y, 0))) {
				reliable.Set(x, y, 0, 1)
			}
		}
	}
	return reliable
}

// computeScores returns, by pixel of the model's maps, the view's resolution on the surface in pixels
// per metre. It is smooth, so that the views' regions are compact, and falls off toward unreliable
// pixels, where a small pose error would take the colour of another object.
func (v *View) computeScores(reliable *sfs.Map) *sfs.Map {
	depth := v.ModelDepth
	camera := v.Camera.Scaled(float64(depth.Width)/float64(v.Image.Width), float64(depth.Height)/float64(v.Image.Height))
	sums := sfs.NewMap(depth.Width, depth.Height, 2) // of cosines, and of their weights
	for i, z := range depth.Values {
		if z > 0 {
			x, y := i%depth.Width, i/depth.Width
			ray := camera.Point(float64(x), float64(y), 1)
			facing := -(ray[0]*float64(v.ModelNormals.At(x, y, 0)) + ray[1]*float64(v.ModelNormals.At(x, y, 1)) + float64(v.ModelNormals.At(x, y, 2)))
			sums.Values[i], sums.Plane(1)[i] = float32(max(facing, 0)/math.Sqrt(pose.Distance(ray, [3]float64{}))), 1
		}
	}
	sums = blur(sums, scoreBlurRadius)
	scores := blur(reliable, featherRadius)
	for i, z := range depth.Values {
		feather := scores.Values[i] * scores.Values[i]
		if scores.Values[i] = 0; z > 0 {
			resolution := v.Camera.Fx * math.Sqrt(max(float64(sums.Values[i]/sums.Plane(1)[i]), 0)) / float64(z)
			scores.Values[i] = float32(v.Quality*resolution) * (feather*feather + 1e-4)
		}
	}
	return scores
}

// computeGains returns the smooth factors by channel that bring the image's local mean to the model's.
func (v *View) computeGains(reliable *sfs.Map) *sfs.Map {
	sums := sfs.NewMap(reliable.Width, reliable.Height, 6) // of the model's channels, then of the image's
	pixelCount := len(reliable.Values)
	for i, isReliable := range reliable.Values {
		for channel := 0; channel < 3 && isReliable > 0; channel++ {
			if model := v.ModelImage.Values[channel*pixelCount+i]; !math.IsNaN(float64(model)) {
				sums.Values[channel*pixelCount+i] = model
				sums.Values[(3+channel)*pixelCount+i] = min(v.sampleNearest(v.Image, i%reliable.Width, i/reliable.Width, channel), 1)
			}
		}
	}
	sums = blur(sums, levelBlurRadius)
	gains := sfs.NewMap(reliable.Width, reliable.Height, 3)
	const epsilon = 1e-3 // takes the gain to 1 where there is no evidence
	for i := range gains.Values {
		gains.Values[i] = min(max((sums.Values[i]+epsilon)/(sums.Values[3*pixelCount+i]+epsilon), 1.0/maxGain), maxGain)
	}
	return gains
}

// blur applies a triangle filter with zero padding. radius is relative to the map's width.
func blur(m *sfs.Map, radius float64) *sfs.Map {
	result, pixels := sfs.NewMap(m.Width, m.Height, m.Channels), max(1, int(radius*float64(m.Width)+0.5))
	scratch := make([]float32, m.Width*m.Height)
	for channel := range m.Channels {
		plane := result.Plane(channel)
		copy(plane, m.Plane(channel))
		for range 2 {
			boxFilterTransposed(scratch, plane, m.Width, pixels)
			boxFilterTransposed(plane, scratch, m.Height, pixels)
		}
	}
	return result
}

// boxFilterTransposed filters each row of source into a column of target.
func boxFilterTransposed(target, source []float32, width, radius int) {
	height, scale := len(source)/width, 1/float64(2*radius+1)
	for y := range height {
		row, sum := source[y*width:][:width], 0.0
		for x := -radius; x < width; x++ {
			if x+radius < width {
				sum += float64(row[x+radius])
			}
			if x >= 0 {
				target[x*height+y] = float32(sum * scale)
			}
			if x >= radius {
				sum -= float64(row[x-radius])
			}
		}
	}
}

// bilinearSample is a position between four pixels of a map.
type bilinearSample struct {
	index, right, down int
	u, v               float32
}

// locateSample takes a position in [0, 1] across and down a map.
func locateSample(m *sfs.Map, across, down float32) bilinearSample {
	u, v := max(across*float32(m.Width)-0.5, 0), max(down*float32(m.Height)-0.5, 0)
	x, y := min(int(u), m.Width-1), min(int(v), m.Height-1)
	return bilinearSample{y*m.Width + x, min(1, m.Width-1-x), min(1, m.Height-1-y) * m.Width, u - float32(x), v - float32(y)}
}

func (s *bilinearSample) interpolate(plane []float32) float32 {
	a, b, c, d := plane[s.index], plane[s.index+s.right], plane[s.index+s.down], plane[s.index+s.down+s.right]
	a, c = a+(b-a)*s.u, c+(d-c)*s.u
	return a + (c-a)*s.v
}
