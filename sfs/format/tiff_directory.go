package format

import (
	"errors"
	"io"
	"math"
)

// The TIFF tags that are read.
const (
	tagWidth        = 256
	tagHeight       = 257
	tagBits         = 258
	tagCompression  = 259
	tagPhotometric  = 262
	tagStripOffsets = 273
	tagOrientation  = 274
	tagChannels     = 277
	tagRowsPerStrip = 278
	tagStripLengths = 279
	tagPlanar       = 284
	tagPredictor    = 317
	tagTileWidth    = 322
	tagTileHeight   = 323
	tagTileOffsets  = 324
	tagTileLengths  = 325
	tagSampleFormat = 339
)

// tiffIntegers holds the size of each unsigned field type.
var tiffIntegers = map[int64]int64{1: 1, 3: 2, 4: 4, 16: 8}

// tiffDirectory holds the integer tags of the first image of a TIFF or BigTIFF file.
type tiffDirectory struct {
	bigEndian bool
	tags      map[int64][]int64
}

// firstValue returns a tag's first value, or defaultValue.
func (d tiffDirectory) firstValue(tag int64, defaultValue int) int {
	if values := d.tags[tag]; len(values) > 0 {
		return int(min(values[0], math.MaxInt32))
	}
	return defaultValue
}

func (d tiffDirectory) integer(b []byte) int64 {
	var v uint64
	for i := range b {
		if !d.bigEndian {
			i = len(b) - 1 - i
		}
		v = v<<8 | uint64(b[i])
	}
	return int64(min(v, math.MaxInt64))
}

func readTIFFDirectory(r *io.SectionReader) (tiffDirectory, error) {
	header, err := readAt(r, 0, 16)
	if err != nil {
		return tiffDirectory{}, err
	}
	d := tiffDirectory{bigEndian: header[0] == 'M', tags: map[int64][]int64{}}
	word, countSize := int64(4), int64(2)
	if d.integer(header[2:4]) == '+' { // BigTIFF
		word, countSize = 8, 8
	}
	start := d.integer(header[word : 2*word])
	count, err := readAt(r, start, countSize)
	if err != nil {
		return d, err
	}
	entrySize := 4 + 2*word
	entries, err := readAt(r, start+countSize, min(d.integer(count), 1<<16)*entrySize)
	if err != nil {
		return d, err
	}
	budget := int64(1 << 22) // total number of values; the largest image needs fewer
	for ; len(entries) > 0; entries = entries[entrySize:] {
		tag, size, n := d.integer(entries[:2]), tiffIntegers[d.integer(entries[2:4])], d.integer(entries[4:4+word])
		if size == 0 || tag > tagSampleFormat {
			continue
		}
		if budget -= n; budget < 0 {
			return d, corruptionError("TIFF", errors.New("its tags are too long"))
		}
		data := entries[4+word : entrySize]
		if n*size > word {
			if data, err = readAt(r, d.integer(data), n*size); err != nil {
				return d, err
			}
		}
		values := make([]int64, n)
		for i := range n {
			values[i] = d.integer(data[i*size:][:size])
		}
		d.tags[tag] = values
	}
	return d, nil
}
