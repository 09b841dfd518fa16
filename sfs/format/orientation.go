package format

import (
	"io"

	"github.com/chiaro/chiaro/sfs"
)

// Orientation is the value of the EXIF and TIFF orientation tag: the transform from the stored raster
// to the upright one. Values outside 2 to 8 are the identity.
type Orientation int

// The two orientations that rotate by a quarter turn.
const (
	RotateClockwise        Orientation = 6
	RotateCounterclockwise Orientation = 8
)

// IsIdentity reports whether the stored raster is upright.
func (o Orientation) IsIdentity() bool { return o < 2 || o > 8 }

// Transposes reports whether width and height are swapped.
func (o Orientation) Transposes() bool { return o >= 5 && o <= 8 }

// String describes the transform as a past participle, such as "rotated by 180°".
func (o Orientation) String() string {
	if o.IsIdentity() {
		return "as stored"
	}
	return [...]string{
		"mirrored horizontally", "rotated by 180°", "mirrored vertically", "transposed",
		"rotated by 90° clockwise", "transposed and rotated by 180°", "rotated by 90° counterclockwise",
	}[o-2]
}

// Apply returns the upright raster. For the identity that is m itself.
func (o Orientation) Apply(m *sfs.Map) *sfs.Map {
	if o.IsIdentity() {
		return m
	}
	// The stored index of upright pixel (x, y) is origin + x*strideX + y*strideY.
	origin, strideX, strideY := 0, 1, m.Width
	if o == 2 || o == 3 || o == 7 || o == 8 {
		origin, strideX = m.Width-1, -1
	}
	if o == 3 || o == 4 || o == 6 || o == 7 {
		origin, strideY = origin+(m.Height-1)*m.Width, -m.Width
	}
	upright := sfs.NewMap(m.Width, m.Height, m.Channels)
	if o.Transposes() {
		upright.Width, upright.Height, strideX, strideY = m.Height, m.Width, strideY, strideX
	}
	for c := range m.Channels {
		stored := m.Plane(c)
		for y := range upright.Height {
			row := planeRow(upright, y, c)
			for x := range row {
				row[x] = stored[origin+x*strideX+y*strideY]
			}
		}
	}
	return upright
}

// readEXIFOrientation reads EXIF data, which has the layout of a TIFF file. It returns 0 if the tag is absent or
// unreadable, as image viewers do.
func readEXIFOrientation(exif *io.SectionReader) Orientation {
	directory, _ := readTIFFDirectory(exif) // the tags before an error are kept
	return Orientation(directory.firstValue(tagOrientation, 0))
}
