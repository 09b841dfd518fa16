package scene

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

const (
	sampleWidth, sampleHeight = 640, 480
	sampleDistance            = 0.6
)

var (
	plaster      = [3]float32{0.92, 0.82, 0.68}
	sampleSensor = Sensor{Blur: 2.5, Noise: 0.4, Grain: 1.4, Step: 0.6}
	// The light is a room's, soft and from the upper right. Shading hides a groove that points at
	// the light, and no stroke of a Roman capital points there.
	sampleLight = sfs.Light{0.55, -0.09, -0.1, 0.14}
)

// Sample returns the built-in frame: a plaster tablet, 640x480, with a sunflower, scrolls and an
// inscription that is too fine for its simulated sensor.
func Sample() *sfs.Frame {
	camera := Camera(sampleWidth, sampleHeight)
	surface := computeSampleDepth(camera)
	frame := &sfs.Frame{Camera: camera, Truth: sfs.NewMap(sampleWidth, sampleHeight, 1), Image: sfs.NewMap(sampleWidth, sampleHeight, 3)}
	rays := camera.Scaled(supersampling, supersampling)
	parallel.For(sampleHeight, func(y int) {
		grain := rand.New(rand.NewPCG(uint64(y), 1))
		for x := range sampleWidth {
			// Each pixel covers two by two samples, whose diagonals span its tangent plane.
			corner := func(dx, dy int) r3.Vec {
				u, v := supersampling*x+dx, supersampling*y+dy
				p := rays.Point(float64(u), float64(v), float64(surface.At(u, v, 0)))
				return r3.Vec{X: p[0], Y: p[1], Z: p[2]}
			}
			a, b, c, d := corner(0, 0), corner(1, 0), corner(0, 1), corner(1, 1)
			brightness := 0.012
			if a.Z*b.Z*c.Z*d.Z > 0 {
				frame.Truth.Set(x, y, 0, float32((a.Z+b.Z+c.Z+d.Z)/4))
				n := r3.Cross(r3.Sub(d, a), r3.Sub(b, c))
				n = r3.Scale(1/length(n), n)
				brightness = sampleLight.Shade(n.X, n.Y, n.Z)
			}
			brightness *= 1 + 0.003*grain.NormFloat64()
			for c, albedo := range plaster {
				frame.Image.Set(x, y, c, albedo*float32(brightness))
			}
		}
	})
	return sampleSensor.Observe(frame, 1)
}

// computeSampleDepth returns the tablet's depth at a relief's resolution.
func computeSampleDepth(camera sfs.Camera) *sfs.Map {
	const w, h = supersampling * sampleWidth, supersampling * sampleHeight
	r := relief{w, h, make([]float32, w*h)}
	r.addOrnaments()
	r.engraveText("CHIARO", 262, 46, 0.5, 4.1)
	r.engraveText("LIGHT AND SHADE", 326, 21, 0.46, 2.75)
	r.engraveText("REVEAL THE FORM", 359, 21, 0.46, 2.75)
	depth := &sfs.Map{Width: w, Height: h, Channels: 1, Values: r.z}
	parallel.For(h, func(y int) {
		for x := range w {
			i := y*w + x
			slab, inside := computeSlabHeight((float64(x)+0.5)/supersampling-sampleWidth/2, (float64(y)+0.5)/supersampling)
			height := slab + float64(r.z[i])
			depth.Values[i] = 0
			if inside {
				depth.Values[i] = float32(sampleDistance * (1 - height/camera.Fx))
			}
		}
	})
	return depth
}
