package tracking

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

const (
	patchRadius     = 14 // of a descriptor, in pixels of the feature image
	featureCellSize = 11 // each cell of this many pixels a side yields at most one feature
	// minCornerResponse bounds the smaller eigenvalue of the structure tensor.
	minCornerResponse = 4e-5
)

// descriptor is a steered BRIEF descriptor (Rublee et al. 2011).
type descriptor [4]uint64

func (d *descriptor) computeDistance(e *descriptor) int {
	return bits.OnesCount64(d[0]^e[0]) + bits.OnesCount64(d[1]^e[1]) + bits.OnesCount64(d[2]^e[2]) + bits.OnesCount64(d[3]^e[3])
}

// feature is an image corner with a valid depth.
type feature struct {
	descriptor descriptor
	position   vector // in the camera's frame
}

// samplingPattern holds offsets within a patch, in opposite pairs, and the two offsets that each bit
// of a descriptor compares.
var samplingPattern = func() (p struct {
	offsets [128][2]float32
	pairs   [256][2]uint8
}) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := 0; i < len(p.offsets); i += 2 {
		radius := patchRadius * math.Pow((float64(i)+1)/float64(len(p.offsets)), 0.6)
		sin, cos := math.Sincos(1.2 * float64(i)) // the golden angle for each pair
		p.offsets[i], p.offsets[i+1] = [2]float32{float32(radius * cos), float32(radius * sin)}, [2]float32{float32(-radius * cos), float32(-radius * sin)}
	}
	for i := range p.pairs {
		first := i % len(p.offsets)
		p.pairs[i] = [2]uint8{uint8(first), uint8((first + 1 + random.IntN(len(p.offsets)-1)) % len(p.offsets))}
	}
	return p
}()

// PrecomputeFeatures does work that a [Tracker] would otherwise do in sequence, for keyframes only. It
// pays where there are idle cores.
func (f *Frame) PrecomputeFeatures() { f.getFeatures() }

// getFeatures returns the frame's features. The first call extracts them and must not be concurrent.
func (f *Frame) getFeatures() []feature {
	if f.featureImage.values != nil {
		f.features, f.featureImage = f.extractFeatures(), grayImage{}
	}
	return f.features
}

// extractFeatures describes the strongest Shi-Tomasi corner of each cell.
func (f *Frame) extractFeatures() (features []feature) {
	gray := &f.featureImage
	response := computeCornerResponse(gray)
	for i, value := range gray.values {
		if isNaN(value) {
			gray.values[i] = 0.5
		}
	}
	smooth, camera := gray.blur(1), newPinhole(f.levels[0].camera.Scaled(2, 2))
	const margin = patchRadius + 1
	for top := margin; top < gray.height-margin; top += featureCellSize {
		for left := margin; left < gray.width-margin; left += featureCellSize {
			best, bestResponse := -1, float32(minCornerResponse)
			for y := top; y < min(top+featureCellSize, gray.height-margin); y++ {
				for i := y*gray.width + left; i < y*gray.width+min(left+featureCellSize, gray.width-margin); i++ {
					if r := response[i]; r > bestResponse && r >= max(response[i-1], response[i+1], response[i-gray.width], response[i+gray.width]) {
						best, bestResponse = i, r
					}
				}
			}
			if best < 0 {
				continue
			}
			x, y := best%gray.width, best/gray.width
			if z := f.levels[0].depth[y/2*(gray.width/2)+x/2]; z > 0 {
				features = append(features, feature{describePatch(&smooth, x, y), camera.unproject(float32(x), float32(y), z)})
			}
		}
	}
	return features
}

func computeCornerResponse(gray *grayImage) []float32 {
	xx, yy := gray.computeGradients()
	xy := newGrayImage(gray.width, gray.height)
	for i, dx := range xx.values {
		dy := yy.values[i]
		xx.values[i], xy.values[i], yy.values[i] = dx*dx, dx*dy, dy*dy
	}
	xx, xy, yy = xx.blur(2), xy.blur(2), yy.blur(2)
	for i, a := range xx.values {
		b, c := xy.values[i], yy.values[i]
		xx.values[i] = (a + c - sqrt((a-c)*(a-c)+4*b*b)) / 2
	}
	return xx.values
}

// describePatch rotates the sampling pattern toward the patch's intensity centroid.
func describePatch(smooth *grayImage, x, y int) (d descriptor) {
	var samples [len(samplingPattern.offsets)]float32
	sample := func(cos, sin float32) {
		for i, o := range &samplingPattern.offsets {
			samples[i] = smooth.values[int(float32(y)+0.5+sin*o[0]+cos*o[1])*smooth.width+int(float32(x)+0.5+cos*o[0]-sin*o[1])]
		}
	}
	sample(1, 0)
	var momentX, momentY float32
	for i, o := range &samplingPattern.offsets {
		momentX, momentY = momentX+o[0]*samples[i], momentY+o[1]*samples[i]
	}
	if norm := sqrt(momentX*momentX + momentY*momentY); norm > 1e-6 {
		sample(momentX/norm, momentY/norm)
	}
	for i, pair := range &samplingPattern.pairs {
		if samples[pair[0]] < samples[pair[1]] {
			d[i/64] |= 1 << (i % 64)
		}
	}
	return d
}
