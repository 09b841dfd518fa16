package view

import (
	"image"
	"math"
)

// Zoom positions a layer that is shown in 2D. The zero Zoom fits it into the rendered image.
type Zoom struct {
	// Level is the base-2 logarithm of the magnification beyond the fit.
	Level float64 `json:"level"`
	// X and Y are the offset from the surface's centre to the point at the centre of the rendered image,
	// as fractions of the surface's width and height.
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

const minZoomLevel, maxZoomLevel = -3, 12

// Scale returns the number of image pixels across one surface pixel.
func (z Zoom) Scale(surface, size image.Point) float64 {
	return math.Exp2(z.Level) * min(float64(size.X)/float64(surface.X), float64(size.Y)/float64(surface.Y))
}

// ToSurface returns the surface position under (x, y). It may lie outside the surface.
func (z Zoom) ToSurface(x, y float64, surface, size image.Point) (u, v float64) {
	s := z.Scale(surface, size)
	return (x-float64(size.X)/2)/s + (z.X+0.5)*float64(surface.X) - 0.5,
		(y-float64(size.Y)/2)/s + (z.Y+0.5)*float64(surface.Y) - 0.5
}

// ToPicture is the inverse of [Zoom.ToSurface].
func (z Zoom) ToPicture(u, v float64, surface, size image.Point) (x, y float64) {
	s := z.Scale(surface, size)
	u0, v0 := z.ToSurface(0, 0, surface, size)
	return (u - u0) * s, (v - v0) * s
}

// Pan moves the surface with a drag by (dx, dy). The surface always covers the image's centre.
func (z Zoom) Pan(dx, dy float64, surface, size image.Point) Zoom {
	s := z.Scale(surface, size)
	z.X = min(max(z.X-dx/s/float64(surface.X), -0.5), 0.5)
	z.Y = min(max(z.Y-dy/s/float64(surface.Y), -0.5), 0.5)
	return z
}

// Magnify scales the surface by a factor and keeps the point under (x, y) fixed.
func (z Zoom) Magnify(factor, x, y float64, surface, size image.Point) Zoom {
	u, v := z.ToSurface(x, y, surface, size)
	z.Level = min(max(z.Level+math.Log2(factor), minZoomLevel), maxZoomLevel)
	nx, ny := z.ToPicture(u, v, surface, size)
	return z.Pan(x-nx, y-ny, surface, size)
}
