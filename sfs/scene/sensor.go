package scene

import (
	"math"
	"math/rand/v2"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// Sensor simulates a depth camera. Lengths across the image are in pixels, and lengths in depth
// are in pixel footprints (depth / fx), so one sensor suits a scene of any size.
type Sensor struct {
	Blur  float64 // standard deviation of the blur, which stops at depth steps
	Noise float64 // standard deviation of the noise
	Grain float64 // standard deviation of the blur that correlates the noise
	Step  float64 // distance between the depths that the sensor can report
}

// DefaultSensor is like a structured-light camera at close range.
var DefaultSensor = Sensor{Blur: 2, Noise: 0.4, Grain: 1.2, Step: 0.7}

// Measure returns the depth that the sensor reports for the true one. Holes stay holes.
func (s Sensor) Measure(truth *sfs.Map, camera sfs.Camera, seed uint64) *sfs.Map {
	w, z := truth.Width, truth.Values
	depth := sfs.NewMap(w, truth.Height, 1)
	var noise []float32
	parallel.For(2, func(part int) {
		if part == 0 {
			noise = generateCorrelatedNoise(len(z), w, s.Grain, seed)
			return
		}
		copy(depth.Values, z)
		diffuse(depth.Values, w, s.Blur, func(i, j int) bool { return camera.Linked(z[i], z[j]) })
	})
	parallel.For(truth.Height, func(y int) {
		for i := y * w; i < (y+1)*w; i++ {
			if !(z[i] > 0) {
				depth.Values[i] = 0
				continue
			}
			footprints := camera.Fx*math.Log(float64(depth.Values[i])) + s.Noise*float64(noise[i])
			if s.Step > 0 {
				footprints = math.Round(footprints/s.Step) * s.Step
			}
			depth.Values[i] = float32(math.Exp(footprints / camera.Fx))
		}
	})
	return depth
}

// Observe returns a copy of the frame whose depth is the sensor's measurement of its truth.
func (s Sensor) Observe(frame *sfs.Frame, seed uint64) *sfs.Frame {
	observed := *frame
	observed.Depth = s.Measure(frame.Truth, frame.Camera, seed)
	return &observed
}

// generateCorrelatedNoise returns n values of unit mean square, in rows of the given width.
func generateCorrelatedNoise(n, width int, grain float64, seed uint64) []float32 {
	random := rand.New(rand.NewPCG(seed, 0))
	noise := make([]float32, n)
	for i := range noise {
		noise[i] = float32(random.NormFloat64())
	}
	diffuse(noise, width, grain, func(_, _ int) bool { return true })
	var squares float64
	for _, v := range noise {
		squares += float64(v * v)
	}
	scale := float32(math.Sqrt(float64(n) / squares))
	for i := range noise {
		noise[i] *= scale
	}
	return noise
}

// diffuse blurs values in place with the standard deviation sigma. Nothing flows between
// neighbours that are not linked.
func diffuse(values []float32, width int, sigma float64, linked func(i, j int) bool) {
	// A pass at rate r adds a variance of 2r along its axis, and is smooth up to r = 1/4.
	passes := int(math.Ceil(2 * sigma * sigma))
	if passes == 0 {
		return
	}
	rate, links := float32(sigma*sigma/float64(2*passes)), make([]bool, len(values))
	for axis, step := range [2]int{1, width} {
		n := len(values) - step
		for i := range n {
			links[i] = (axis == 1 || (i+1)%width != 0) && linked(i, i+step)
		}
		// Each value has been changed by the time it is visited, so its old state is carried along.
		old := make([]float32, step)
		for range passes {
			copy(old, values)
			for start := 0; start < n; start += width {
				end := min(start+width, n)
				here, next := values[start:end], values[start+step:end+step]
				for x, link := range links[start:end] {
					before := &old[x*axis]
					flow := rate * (next[x] - *before)
					if *before = next[x]; link {
						here[x] += flow
						next[x] -= flow
					}
				}
			}
		}
	}
}
