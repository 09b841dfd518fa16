// Package camera holds the pinhole camera model. Points are in the camera's frame: x right, y down,
// z forward. Pixel centres lie at integer coordinates.
package camera

// Pinhole is a camera without distortion, in pixels.
type Pinhole struct {
	Fx float64 `json:"fx"`
	Fy float64 `json:"fy"`
	Cx float64 `json:"cx"`
	Cy float64 `json:"cy"`
}

// Scaled returns the camera for the same view, resized by sx horizontally and sy vertically.
func (c Pinhole) Scaled(sx, sy float64) Pinhole {
	return Pinhole{c.Fx * sx, c.Fy * sy, sx*(c.Cx+0.5) - 0.5, sy*(c.Cy+0.5) - 0.5}
}

// Point returns the point at depth z on the ray of pixel (x, y).
func (c Pinhole) Point(x, y, z float64) [3]float64 {
	return [3]float64{(x - c.Cx) / c.Fx * z, (y - c.Cy) / c.Fy * z, z}
}

// Pixel returns the projection of the point p.
func (c Pinhole) Pixel(p [3]float64) (x, y float64) {
	return p[0]/p[2]*c.Fx + c.Cx, p[1]/p[2]*c.Fy + c.Cy
}

// StepSlope is the depth discontinuity threshold between neighbouring pixels, in pixel footprints
// (depth / focal length). No energy term and no mesh face crosses a larger difference.
const StepSlope = 8

// Linked reports whether neighbouring pixels with depths a and b lie on one surface.
func (c Pinhole) Linked(a, b float32) bool {
	return a > 0 && b > 0 && (max(a, b)-min(a, b))*float32(min(c.Fx, c.Fy)) < StepSlope*min(a, b)
}

// Array returns fx, fy, cx, cy: the layout that kernels take.
func (c Pinhole) Array() [4]float64 { return [4]float64{c.Fx, c.Fy, c.Cx, c.Cy} }
