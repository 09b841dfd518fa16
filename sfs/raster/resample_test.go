package raster

import (
	"math"
	"testing"

	"github.com/chiaro/chiaro/sfs/camera"
)

// A resized map and a scaled camera must agree on where everything is.
func TestResamplingAgreesWithTheCamera(t *testing.T) {
	intrinsics := camera.Pinhole{Fx: 50, Fy: 60, Cx: 20, Cy: 11}
	rays := New(48, 36, 2)
	for y := range rays.Height {
		for x := range rays.Width {
			p := intrinsics.Point(float64(x), float64(y), 1)
			rays.Set(x, y, 0, float32(p[0]))
			rays.Set(x, y, 1, float32(p[1]))
		}
	}
	for _, size := range [][2]int{{16, 18}, {31, 20}, {120, 50}} {
		w, h := size[0], size[1]
		scaled := intrinsics.Scaled(float64(w)/48, float64(h)/36)
		// At a ratio that is not whole, the centre of a sampled tent is off by up to 0.09 source pixels.
		for pixels, m := range map[float64]*Map{0.09: rays.Resize(w, h), 0.501: rays.Nearest(w, h)} {
			for y := 2; y < h-2; y++ {
				for x := 2; x < w-2; x++ {
					p := scaled.Point(float64(x), float64(y), 1)
					dx, dy := (float64(m.At(x, y, 0))-p[0])*intrinsics.Fx, (float64(m.At(x, y, 1))-p[1])*intrinsics.Fy
					if max(math.Abs(dx), math.Abs(dy)) > pixels {
						t.Fatalf("at %dx%d, pixel (%d, %d) is off by (%.3f, %.3f), more than %g", w, h, x, y, dx, dy, pixels)
					}
				}
			}
		}
	}
}
