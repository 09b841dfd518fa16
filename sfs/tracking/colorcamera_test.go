package tracking_test

import (
	"math"
	"testing"

	"github.com/chiaro/chiaro/sfs/internal/scantest"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/scene"
	"github.com/chiaro/chiaro/sfs/tracking"
)

func TestEstimateColorCamera(t *testing.T) {
	const width, height = 240, 180
	room, depthCamera := scantest.SmallRoom.BuildWorld(), scene.Camera(width, height)
	for _, c := range []struct{ zoom, shift, baseline float64 }{{1, 0, 0}, {0.9, 2, 0.025}, {1.15, -5, -0.05}} {
		expected := tracking.ColorCamera{Camera: depthCamera, DepthToColor: pose.FromTranslation([3]float64{c.baseline, 0, 0})}
		expected.Camera.Fx, expected.Camera.Fy, expected.Camera.Cy = c.zoom*depthCamera.Fx, c.zoom*depthCamera.Fy, depthCamera.Cy+c.shift
		var samples []*tracking.EdgeSample
		for i, at := range scantest.SmallRoom.ListPoses(10, 55, 6) {
			at = at.Mul(pose.FromTranslation([3]float64{0, 0, 0.6 * float64(i%3-1)}))
			frame := sensor.Observe(room.Render(width, height, depthCamera, at).Frame, uint64(i))
			frame.Image = room.Render(width, height, expected.Camera, at.Mul(expected.DepthToColor.Inverse())).Frame.Image
			samples = append(samples, tracking.NewEdgeSample(frame))
		}
		actual := tracking.EstimateColorCamera(samples)
		if (actual == nil) != (c.zoom == 1) {
			t.Fatalf("%+v: estimated %v", c, actual)
		}
		for i := 0; actual != nil && i < 8; i++ {
			p := depthCamera.Point(float64(40+i&1*160), float64(30+i>>1&1*120), float64(1+i>>2))
			u, v := actual.Camera.Pixel(actual.DepthToColor.Apply(p))
			expectedU, expectedV := expected.Camera.Pixel(expected.DepthToColor.Apply(p))
			if distance := math.Hypot(u-expectedU, v-expectedV); !(distance < 1) {
				t.Errorf("%+v: the point %.2f is projected %.2f pixels off", c, p, distance)
			}
		}
	}
}
