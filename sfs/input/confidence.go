package input

import (
	"fmt"
	"math"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
)

// convertConfidence returns one channel in [0, 1] at the depth's size. 8-bit values are divided by 255,
// except ARKit's levels 0 to 2; floats up to 1 are kept; other values are divided by their maximum.
func (l *loader) convertConfidence(raster *format.Raster) (*sfs.Map, error) {
	m, depthSize := raster.Pixels, sizeOf(l.Frame.Depth)
	if !sizeOf(m).sameAspect(depthSize) {
		return nil, fmt.Errorf("%s is %s, which is not the shape of the %s depth", l.Spec.Confidence, sizeOf(m), depthSize)
	}
	m.Channels, m.Values = 1, m.Plane(0)
	maximum, _ := quantile(m.Values, 1)
	const arkitMaxLevel = 2
	fromRecording := l.source.frame.Confidence != ""
	scale := ResolvedValue[float64]{maximum, Assumed, "the largest value"}
	switch {
	case maximum == 0 && !fromRecording:
		return nil, fmt.Errorf("%s gives no pixel a positive confidence", l.Spec.Confidence)
	case !raster.Float && (maximum == arkitMaxLevel || maximum < arkitMaxLevel && fromRecording):
		scale = ResolvedValue[float64]{arkitMaxLevel, Assumed, "ARKit's three levels"}
	case raster.Bits <= 8 && maximum > arkitMaxLevel:
		scale = ResolvedValue[float64]{math.MaxUint8, Assumed, "8-bit map"}
	case maximum <= 1:
		scale = ResolvedValue[float64]{1, Assumed, "no value exceeds 1"}
	}
	l.Report.ConfidenceScale = scale
	for i, v := range m.Values {
		if m.Values[i] = 0; v > 0 {
			m.Values[i] = min(v/float32(scale.Value), 1)
		}
	}
	if size := sizeOf(m); size != depthSize {
		scaleX, scaleY := float64(size.Width)/float64(depthSize.Width), float64(size.Height)/float64(depthSize.Height)
		m = resample(m, depthSize, nearest, 0, func(x, y int) (float64, float64) {
			return (float64(x)+0.5)*scaleX - 0.5, (float64(y)+0.5)*scaleY - 0.5
		})
	}
	return l.undistort(m, nearest, 0), nil
}
