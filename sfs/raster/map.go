// Package raster holds float32 images on the host, and resamples them.
package raster

import (
	"fmt"
	"slices"

	"github.com/chiaro/chiaro/sfs/internal/hugepage"
)

// Limits on the size of a map.
const (
	MaxSide   = 1 << 16
	MaxPixels = 1 << 27
)

// IsDepth reports whether a value is a depth, and not one of the markers of a hole.
func IsDepth(z float32) bool { return z > 0 && z < 1e9 }

// Map is a raster of floats on the host. Channels are whole planes, one after the other, and rows
// run from the top.
type Map struct {
	Width, Height, Channels int
	Values                  []float32
}

// New returns a map of zeros.
func New(width, height, channels int) *Map {
	return &Map{width, height, channels, hugepage.MakeFloats(width * height * channels)}
}

// Plane returns channel c, sharing the map's memory.
func (m *Map) Plane(c int) []float32 {
	n := m.Width * m.Height
	return m.Values[c*n : (c+1)*n]
}

// At returns channel c of pixel (x, y).
func (m *Map) At(x, y, c int) float32 { return m.Values[(c*m.Height+y)*m.Width+x] }

// Set stores channel c of pixel (x, y).
func (m *Map) Set(x, y, c int, v float32) { m.Values[(c*m.Height+y)*m.Width+x] = v }

// SameSize reports whether both maps have the same width and height.
func (m *Map) SameSize(other *Map) bool { return m.Width == other.Width && m.Height == other.Height }

// Validate accepts a nil map, or a consistent one with one of the given channel counts. Its errors
// call the map by name.
func (m *Map) Validate(name string, channels ...int) error {
	switch {
	case m == nil:
		return nil
	case m.Width < 1 || m.Height < 1 || max(m.Width, m.Height) > MaxSide || m.Width*m.Height > MaxPixels:
		return fmt.Errorf("the %s is %dx%d, but sides must be from 1 to %d pixels, and the area at most %d", name, m.Width, m.Height, MaxSide, MaxPixels)
	case !slices.Contains(channels, m.Channels):
		return fmt.Errorf("the %s has %d channels, expected one of %v", name, m.Channels, channels)
	case len(m.Values) != m.Width*m.Height*m.Channels:
		return fmt.Errorf("the %s has %d values, expected %dx%dx%d", name, len(m.Values), m.Width, m.Height, m.Channels)
	}
	return nil
}
