package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/image/tiff"
	"golang.org/x/image/tiff/lzw"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// tiffImage is the first image of a TIFF file, divided into blocks: strips or tiles.
//
// x/image/tiff reads neither floats nor separate planes, and inverts WhiteIsZero depth. It is used
// only for palettes and for fewer than 8 bits.
type tiffImage struct {
	Info
	file                    *io.SectionReader
	sample                  sampleType
	compression, predictor  int
	blockWidth, blockHeight int
	blockChannels           int // 1 where each channel has blocks of its own
	offsets, lengths        []int64
}

// tiffRatios holds the highest ratio of each supported compression.
var tiffRatios = map[int]int64{1: 1, 5: 4096, 8: deflateRatio, 32946: deflateRatio, 32773: 64, 50000: 1 << 15}

func openTIFF(source rasterSource) (rasterDecoder, error) {
	r := source.SectionReader
	d, err := readTIFFDirectory(r)
	if err != nil {
		return rasterDecoder{}, err
	}
	t := tiffImage{file: r, compression: d.firstValue(tagCompression, 1), predictor: d.firstValue(tagPredictor, 1)}
	bits, photometric := d.firstValue(tagBits, 1), d.firstValue(tagPhotometric, 1)
	t.sample = sampleType{kind: map[int]byte{1: 'u', 2: 'i', 3: 'f', 4: 'u'}[d.firstValue(tagSampleFormat, 1)], size: bits / 8, bigEndian: d.bigEndian}
	t.Info = t.sample.info("TIFF", d.firstValue(tagWidth, 0), d.firstValue(tagHeight, 0), d.firstValue(tagChannels, 1))
	t.Orientation = Orientation(d.firstValue(tagOrientation, 0))
	if err := t.validateSize(); err != nil {
		return rasterDecoder{}, err
	}
	if err := t.findBlocks(d); err != nil {
		return rasterDecoder{}, err
	}
	const whiteIsZero, rgb, palette = 0, 2, 3
	ratio, known := tiffRatios[t.compression]
	switch {
	case bits == 1 || photometric == palette:
		info := uint8Sample.info("TIFF", t.Width, t.Height, 1)
		if info.Orientation = t.Orientation; photometric == palette {
			info.Channels = 3
		}
		return rasterDecoder{info, func() (*sfs.Map, error) { return decodeIndexedTIFF(r) }}, nil
	case !known || photometric > rgb || t.predictor > 3:
		return rasterDecoder{}, fmt.Errorf("TIFF compression %d of colour model %d cannot be read; save it as grey or RGB with LZW, deflate or no compression", t.compression, photometric)
	case bits%8 != 0 || t.sample.kind == 0 || !t.sample.valid():
		return rasterDecoder{}, fmt.Errorf("its %d-bit samples cannot be read; save it with 8, 16 or 32 bits", bits)
	case int64(t.blockWidth)*int64(t.blockHeight)*int64(t.sample.size)/ratio > r.Size():
		return rasterDecoder{}, t.errTooShort()
	}
	return rasterDecoder{t.Info, func() (*sfs.Map, error) {
		m := sfs.NewMap(t.Width, t.Height, t.Channels)
		if err := parallel.Try(len(t.offsets), func(i int) error { return t.decodeBlock(m, i) }); err != nil {
			return nil, err
		}
		if photometric == whiteIsZero && !source.PreferDepth && !t.Float { // depth counts are not inverted
			for i, v := range m.Plane(0) {
				m.Values[i] = t.FullScale - v
			}
		}
		return m, nil
	}}, t.validatePayloadSize(r.Size(), ratio)
}

func decodeIndexedTIFF(r io.Reader) (*sfs.Map, error) {
	decoded, err := tiff.Decode(r)
	if err != nil {
		return nil, corruptionError("TIFF", err)
	}
	return fromImage(decoded), nil
}

// findBlocks checks that the blocks cover the image and lie within the file.
func (t *tiffImage) findBlocks(d tiffDirectory) error {
	t.blockWidth, t.blockHeight = t.Width, min(d.firstValue(tagRowsPerStrip, t.Height), t.Height)
	t.offsets, t.lengths = d.tags[tagStripOffsets], d.tags[tagStripLengths]
	if d.tags[tagTileOffsets] != nil {
		t.blockWidth, t.blockHeight = d.firstValue(tagTileWidth, 0), d.firstValue(tagTileHeight, 0)
		t.offsets, t.lengths = d.tags[tagTileOffsets], d.tags[tagTileLengths]
	}
	if t.blockChannels = t.Channels; d.firstValue(tagPlanar, 1) == 2 {
		t.blockChannels = 1
	}
	if (Info{Width: t.blockWidth, Height: t.blockHeight, Channels: 1}).validateSize() != nil {
		return corruptionError("TIFF", errors.New("invalid strip or tile size"))
	}
	blocks := ceilDiv(t.Width, t.blockWidth) * ceilDiv(t.Height, t.blockHeight) * t.Channels / t.blockChannels
	if len(t.offsets) < blocks || len(t.lengths) != len(t.offsets) {
		return t.errTooShort()
	} else if len(t.offsets) > blocks {
		return t.errTooLong()
	}
	for i, offset := range t.offsets {
		if !inBounds(t.file, offset, t.lengths[i]) {
			return errTruncated
		}
	}
	return nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (t *tiffImage) decodeBlock(m *sfs.Map, i int) error {
	stream, err := t.decompress(i)
	if err != nil {
		return corruptionError("TIFF", err)
	}
	defer func() { _ = stream.Close() }() // Read reports the same errors
	columnCount, rowCount := ceilDiv(t.Width, t.blockWidth), ceilDiv(t.Height, t.blockHeight)
	left, top, first := i%columnCount*t.blockWidth, i/columnCount%rowCount*t.blockHeight, i/(columnCount*rowCount)
	pixel := t.blockChannels * t.sample.size
	line, scratch := make([]byte, t.blockWidth*pixel), make([]byte, t.blockWidth*pixel)
	for y := top; y < min(top+t.blockHeight, t.Height); y++ {
		if _, err := io.ReadFull(stream, line); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return t.errTooShort()
		} else if err != nil {
			return corruptionError("TIFF", err)
		}
		sample := t.sample
		switch t.predictor {
		case 2:
			undoDifferencing(line, sample, pixel)
		case 3: // the bytes of the floats lie in planes, most significant first
			undoDifferencing(line, uint8Sample, t.blockChannels)
			interleave(scratch, line, sample.size)
			line, scratch, sample.bigEndian = scratch, line, true
		}
		for c := range t.blockChannels {
			sample.decode(planeRow(m, y, first+c)[left:min(left+t.blockWidth, t.Width)], line[c*sample.size:], pixel)
		}
	}
	return nil
}

func (t *tiffImage) decompress(i int) (io.ReadCloser, error) {
	stored := io.NewSectionReader(t.file, t.offsets[i], t.lengths[i])
	switch t.compression {
	case 5:
		return lzw.NewReader(stored, lzw.MSB, 8), nil
	case 8, 32946:
		return zlib.NewReader(stored)
	case 50000:
		decoder, err := zstd.NewReader(stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<27))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	case 32773:
		compressed, err := io.ReadAll(stored)
		return io.NopCloser(bytes.NewReader(unpackBits(compressed))), err
	}
	return io.NopCloser(stored), nil
}

// unpackBits decodes PackBits up to the end of src.
func unpackBits(src []byte) (dst []byte) {
	for len(src) > 1 {
		switch n := int(int8(src[0])); {
		case n >= 0:
			end := min(n+2, len(src))
			dst, src = append(dst, src[1:end]...), src[end:]
		case n > -128:
			dst, src = append(dst, bytes.Repeat(src[1:2], 1-n)...), src[2:]
		default:
			src = src[1:]
		}
	}
	return dst
}

// undoDifferencing reverses the horizontal predictor: it adds to each integer the one distance bytes earlier.
func undoDifferencing(line []byte, s sampleType, distance int) {
	low, step := 0, 1
	if s.bigEndian {
		low, step = s.size-1, -1
	}
	for i := distance; i < len(line); i += s.size {
		sum := 0
		for k, at := 0, i+low; k < s.size; k, at = k+1, at+step {
			sum = sum>>8 + int(line[at]) + int(line[at-distance])
			line[at] = byte(sum)
		}
	}
}

// interleave takes one byte in turn from each of the equal parts of src; the last may be short.
func interleave(dst, src []byte, parts int) {
	n := ceilDiv(len(src), parts)
	for p := range parts {
		for i, b := range src[p*n : min((p+1)*n, len(src))] {
			dst[i*parts+p] = b
		}
	}
}
