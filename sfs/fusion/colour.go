package fusion

import (
	"math"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/fusion/voxel"
)

// setRowColours samples row y of the image by nearest neighbour.
func setRowColours(row []voxel.Pixel, image *sfs.Map, y int) {
	channel := func(c int) []float32 { return image.Plane(min(c, image.Channels-1))[y*image.Width:][:image.Width] }
	red, green, blue := channel(0), channel(1), channel(2)
	scale := float64(image.Width) / float64(len(row))
	for x := range row {
		column := int((float64(x) + 0.5) * scale)
		if r, g, b := red[column], green[column], blue[column]; !math.IsNaN(float64(r + g + b)) {
			row[x].Colour = [4]uint8{encodeColour(r), encodeColour(g), encodeColour(b), 1}
		}
	}
}

// encodeColour and decodeColour convert between linear light and the colour of a [voxel.Pixel].
func encodeColour(linear float32) uint8 { return colourCodes[math.Float32bits(linear)>>16] }

// colourCodes is a lookup table by the upper 16 bits of a float32, which suffice for 8 bits of output.
var colourCodes = func() *[1 << 16]uint8 {
	c := new([1 << 16]uint8)
	for bits := uint32(0x3680); bits <= 0x7f80; bits++ { // from 2^-18, below which the code is 0, to infinity
		c[bits] = 255
		if linear := float64(math.Float32frombits(bits<<16 | 1<<15)); linear < 1 {
			c[bits] = uint8(255*math.Sqrt(linear) + 0.5)
		}
	}
	return c
}()

func decodeColour(code float32) float32 { return code * code / (255 * 255) }
