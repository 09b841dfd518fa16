package tracking

import (
	"image"
	"math"
	"slices"

	"github.com/chiaro/chiaro/sfs"
)

const (
	levelCount = 3
	// finestSampleCount is the approximate number of valid depth samples at the finest level.
	finestSampleCount = 160 * 120
	// maxDepthSpread is the relative depth difference up to which samples are averaged.
	maxDepthSpread = 0.04
)

// Frame is an RGB-D frame reduced to an image pyramid over the bounding box of its valid depth.
type Frame struct {
	levels [levelCount]level // finest first
	// centroid and radius are the median position and the spread of the points, in metres.
	centroid [3]float64
	radius   float64
	// featureImage has twice the resolution of levels[0]. It is released once features is set.
	featureImage grayImage
	features     []feature
}

// level is one resolution of the pyramid.
type level struct {
	camera    sfs.Camera
	depth     []float32 // 0 where invalid
	intensity grayImage
}

// NewFrame reduces a frame's depth, image and camera. The image may be nil. colorCamera is nil
// where the image is registered to the depth.
func NewFrame(source *sfs.Frame, colorCamera *ColorCamera) *Frame {
	f := new(Frame)
	bounds, validCount := findValidBounds(source.Depth)
	if validCount == 0 {
		return f
	}
	factor := max(1, int(math.Sqrt(float64(validCount)/finestSampleCount)+0.7))
	factor = min(factor, bounds.Dx(), bounds.Dy())
	camera := source.Camera
	camera.Cx, camera.Cy = camera.Cx-float64(bounds.Min.X), camera.Cy-float64(bounds.Min.Y)
	finest := &f.levels[0]
	finest.camera = camera.Scaled(1/float64(factor), 1/float64(factor))
	finest.intensity.width, finest.intensity.height = bounds.Dx()/factor, bounds.Dy()/factor
	finest.depth = downsampleDepth(source.Depth.Values, source.Depth.Width, bounds, factor)
	if f.measureExtent(); f.IsEmpty() {
		return f
	}
	f.featureImage = f.resampleImage(source, colorCamera, factor)
	finest.intensity = f.featureImage.halve()
	for i := 1; i < levelCount; i++ {
		finer := &f.levels[i-1]
		width, height := finer.intensity.width, finer.intensity.height
		f.levels[i] = level{finer.camera.Scaled(0.5, 0.5), downsampleDepth(finer.depth, width, image.Rect(0, 0, width, height), 2), finer.intensity.halve()}
	}
	return f
}

// IsEmpty reports whether the frame has no usable depth.
func (f *Frame) IsEmpty() bool { return f.radius == 0 }

// medianDepth is the scale of the frame's tolerances, in metres.
func (f *Frame) medianDepth() float64 { return f.centroid[2] }

func findValidBounds(depth *sfs.Map) (bounds image.Rectangle, validCount int) {
	for y := range depth.Height {
		first, last := -1, -1
		for x, z := range depth.Values[y*depth.Width:][:depth.Width] {
			if sfs.IsDepth(z) {
				if last, validCount = x, validCount+1; first < 0 {
					first = x
				}
			}
		}
		if first >= 0 {
			bounds = bounds.Union(image.Rect(first, y, last+1, y+1))
		}
	}
	return bounds, validCount
}

// downsampleDepth averages blocks of factor by factor samples within bounds. A block that is mostly
// invalid, or that spans a depth discontinuity, is invalid.
func downsampleDepth(depth []float32, stride int, bounds image.Rectangle, factor int) []float32 {
	width, height := bounds.Dx()/factor, bounds.Dy()/factor
	result := make([]float32, width*height)
	for y := range height {
		for x := range width {
			origin := (bounds.Min.Y+y*factor)*stride + bounds.Min.X + x*factor
			var sum, squareSum, count float32
			for row := range factor {
				for _, z := range depth[origin+row*stride:][:factor] {
					if sfs.IsDepth(z) {
						sum, squareSum, count = sum+z, squareSum+z*z, count+1
					}
				}
			}
			if mean := sum / count; 2*count >= float32(factor*factor) && squareSum/count < mean*mean*(1+maxDepthSpread*maxDepthSpread) {
				result[y*width+x] = mean
			}
		}
	}
	return result
}

// measureExtent sets centroid and radius from the quartiles of about 500 points.
func (f *Frame) measureExtent() {
	var axes [3][]float64
	for _, p := range f.levels[0].samplePoints(500) {
		axes[0], axes[1], axes[2] = append(axes[0], float64(p.x)), append(axes[1], float64(p.y)), append(axes[2], float64(p.z))
	}
	n := len(axes[0])
	if n == 0 {
		return
	}
	for axis, values := range axes {
		slices.Sort(values)
		f.centroid[axis] = values[n/2]
		f.radius = math.Hypot(f.radius, (values[n*3/4]-values[n/4])/2)
	}
	f.radius = max(f.radius, f.medianDepth()/f.levels[0].camera.Fx)
}

// resampleImage returns the intensity in the depth camera's view, at twice the finest level's
// resolution. Pixels without depth are registered as if they were at the median depth.
func (f *Frame) resampleImage(source *sfs.Frame, colorCamera *ColorCamera, depthFactor int) grayImage {
	finest := &f.levels[0]
	result := newGrayImage(2*finest.intensity.width, 2*finest.intensity.height)
	if source.Image == nil {
		for i := range result.values {
			result.values[i] = nan
		}
		return result
	}
	if colorCamera == nil {
		colorCamera = getRegisteredCamera(source)
	}
	factor := max(1, depthFactor*source.Image.Width/(2*source.Depth.Width))
	gray := convertToGray(source.Image, factor)
	from := newPinhole(finest.camera.Scaled(2, 2))
	to := newPinhole(colorCamera.Camera.Scaled(1/float64(factor), 1/float64(factor)))
	transform, medianDepth := newTransform(colorCamera.DepthToColor), float32(f.medianDepth())
	for y := range result.height {
		for x := range result.width {
			z := finest.depth[y/2*finest.intensity.width+x/2]
			if z == 0 {
				z = medianDepth
			}
			result.values[y*result.width+x] = gray.interpolate(to.project(transform.apply(from.unproject(float32(x), float32(y), z))))
		}
	}
	return result
}

// point is a back-projected depth sample.
type point struct {
	vector
	intensity float32 // NaN where unknown
}

// samplePoints returns about maxCount of the valid samples, evenly spread.
func (l *level) samplePoints(maxCount int) []point {
	validCount := 0
	for _, z := range l.depth {
		if z > 0 {
			validCount++
		}
	}
	// One sample is taken from each run of stride valid pixels. Its offset in the run follows the golden
	// ratio, so that the samples do not line up in columns.
	stride := max(1, (validCount+maxCount/2)/maxCount)
	points, camera, width := make([]point, 0, validCount/stride+1), newPinhole(l.camera), l.intensity.width
	validIndex, nextIndex := -1, 0
	for i, z := range l.depth {
		if z == 0 {
			continue
		}
		if validIndex++; validIndex == nextIndex {
			p := point{camera.unproject(float32(i%width), float32(i/width), z), nan}
			if l.intensity.values != nil {
				p.intensity = l.intensity.values[i]
			}
			points = append(points, p)
			nextIndex = len(points)*stride + int(uint64(uint32(len(points))*0x9e3779b9)*uint64(stride)>>32)
		}
	}
	return points
}
