package compute

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

const (
	// TileWidth is the number of pixels in a row tile: one warp, or a whole number of CPU vectors.
	TileWidth = 32
	// HaloRadius is the largest fixed offset at which a program may read.
	HaloRadius = 16
)

// RowTile is a run of TileWidth pixels in one row, starting at a multiple of TileWidth.
type RowTile struct{ X, Y uint16 }

// Layout gives the position of each pixel in a buffer. Zeros surround the image by at least HaloRadius on all sides,
// so that programs need no border cases.
type Layout struct{ Width, Height int }

// Pitch is the distance between rows, in values.
func (l Layout) Pitch() int { return (l.Width+TileWidth-1)/TileWidth*TileWidth + TileWidth }

// Origin is the index of pixel (0, 0).
func (l Layout) Origin() int { return HaloRadius*l.Pitch() + TileWidth }

// Size is the number of values in a buffer.
func (l Layout) Size() int { return l.Origin() + (l.Height+HaloRadius)*l.Pitch() }

// RowTiles lists, row by row, the tiles in which some value is positive; all tiles if values is nil.
func (l Layout) RowTiles(values []float32) []RowTile {
	const bandPixels = 1 << 17 // fewer are not worth waking a core for
	rows := max(1, bandPixels/l.Width)
	bands := make([][]RowTile, (l.Height+rows-1)/rows)
	parallel.Spans(l.Height, rows, func(top, bottom int) {
		tiles := make([]RowTile, 0, (bottom-top)*(l.Pitch()/TileWidth-1))
		for y := top; y < bottom; y++ {
			for x := 0; x < l.Width; x += TileWidth {
				if values == nil || hasPositive(values[y*l.Width+x:y*l.Width+min(x+TileWidth, l.Width)]) {
					tiles = append(tiles, RowTile{uint16(x), uint16(y)})
				}
			}
		}
		bands[top/rows] = tiles
	})
	return slices.Concat(bands...)
}

func hasPositive(values []float32) bool {
	if values[0] > 0 {
		return true
	}
	// Most other tiles repeat one marker of a hole, which a vectorised comparison finds.
	data := unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 4*len(values))
	return !bytes.Equal(data[4:], data[:len(data)-4]) && slices.ContainsFunc(values, func(v float32) bool { return v > 0 })
}
