package scene

import "github.com/chiaro/chiaro/sfs"

// DefaultLight comes from the upper left of a camera at rest, and lies between 0 and 1.
var DefaultLight = sfs.Light{0.44, -0.3, -0.1, -0.3, 0.08, 0.04, -0.01, 0.04, 0}

// Camera returns a camera with a view of about 60 degrees across the longer side.
func Camera(width, height int) sfs.Camera {
	f := 0.875 * float64(max(width, height))
	return sfs.Camera{Fx: f, Fy: f, Cx: float64(width-1) / 2, Cy: float64(height-1) / 2}
}
