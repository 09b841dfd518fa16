package texture

import (
	"math"
	"testing"

	"github.com/chiaro/chiaro/sfs"
)

func TestFlowFindsTheImageOffset(t *testing.T) {
	const width, height = 320, 240
	render := func(offsetX, offsetY, gain float64) *sfs.Map {
		m := sfs.NewMap(width, height, 1)
		for i := range m.Values {
			x, y := float64(i%width)-offsetX, float64(i/width)-offsetY
			m.Values[i] = float32(gain * (0.5 + 0.2*math.Sin(x/5+math.Sin(y/17)) + 0.2*math.Sin(y/6)))
		}
		return m
	}
	for _, offset := range [][2]float64{{0, 0}, {4, -2}, {-1, 5}} {
		view := View{ModelImage: render(0, 0, 1), Image: render(offset[0], offset[1], 0.7)}
		flow := view.estimateFlow(view.ModelImage) // all of it is positive, and so reliable
		x, y := float64(flow.At(flow.Width/2, flow.Height/2, 0))*width, float64(flow.At(flow.Width/2, flow.Height/2, 1))*height
		if !(math.Hypot(x-offset[0], y-offset[1]) < 0.3) {
			t.Errorf("the flow is (%.2f, %.2f) pixels, expected %v", x, y, offset)
		}
	}
}
