package input

import (
	"math"
	"testing"

	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
)

func TestPinholeRegistrationMatchesTheGeneralOne(t *testing.T) {
	frame := scene.Table().Frame(160, 120)
	c := colourCamera{format.Calibration{Camera: frame.Camera, Width: 160, Height: 120}, pose.FromRotationVector([3]float64{0.01, 0.08, 0.03})}
	c.Fx, c.Fy, c.pose.T = 0.95*c.Fx, 0.95*c.Fy, [3]float64{0.05, 0.01, 0}
	expected, actual := c.register(frame.Image, bilinear, frame.Depth, frame.Camera), c.registerPinhole(frame.Image, frame.Depth, frame.Camera)
	hiddenCount, differingCount := 0, 0
	for i, value := range expected.Values {
		isHidden := math.IsNaN(float64(value))
		if isHidden {
			hiddenCount++
		}
		if isHidden != math.IsNaN(float64(actual.Values[i])) || math.Abs(float64(value-actual.Values[i])) > 1e-3 {
			differingCount++
		}
	}
	// The z-buffers differ in resolution, which moves the outline of a shadow by up to a pixel.
	if hiddenCount == 0 || differingCount > len(expected.Values)/200 {
		t.Errorf("of %d values, %d are hidden and %d differ", len(expected.Values), hiddenCount, differingCount)
	}
}
