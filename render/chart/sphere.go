package chart

import (
	"image"
	"image/color"
	"math"

	"github.com/chiaro/chiaro/assets"
	"github.com/chiaro/chiaro/sfs"
)

// LightSphere returns a white sphere under the light, as the sensor would see it, on a transparent
// background. Its brightest point is white. Where the shading is negative, the sphere is blue.
func LightSphere(light sfs.Light, diameter int) *image.RGBA {
	sphere := image.NewRGBA(image.Rect(0, 0, diameter, diameter))
	radius := float64(diameter) / 2
	each := func(visit func(x, y int, shading, coverage float64)) {
		for y := range diameter {
			for x := range diameter {
				nx, ny := (float64(x)+0.5)/radius-1, (float64(y)+0.5)/radius-1
				r := math.Hypot(nx, ny)
				if coverage := min(1, (1-r)*radius); coverage > 0 {
					visit(x, y, light.Shade(nx, ny, -math.Sqrt(1-r*r)), coverage)
				}
			}
		}
	}
	peak := math.SmallestNonzeroFloat64
	each(func(_, _ int, shading, _ float64) { peak = max(peak, math.Abs(shading)) })
	each(func(x, y int, shading, coverage float64) {
		c := assets.Grey().At(math.Abs(shading) / peak)
		if shading < 0 {
			c.R, c.G = c.R/4, c.G/2
		}
		sphere.Set(x, y, color.NRGBA{c.R, c.G, c.B, uint8(255 * coverage)})
	})
	return sphere
}
