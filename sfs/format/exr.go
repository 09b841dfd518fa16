package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// The EXR compressions that are read.
const (
	exrNone = iota
	exrRLE
	exrZIPS
	exrZIP
	exrPIZ
)

// exrCompressions holds the rows in a chunk, and the highest compression ratio.
var exrCompressions = []struct {
	rows  int
	ratio int64
}{exrNone: {1, 1}, exrRLE: {1, 64}, exrZIPS: {1, deflateRatio}, exrZIP: {16, deflateRatio}, exrPIZ: {32, deflateRatio}}

// exrImage is the selected channels of one part, at the highest resolution.
type exrImage struct {
	Info
	exrPart
	file      *io.SectionReader
	multiPart bool
	selected  []int
	pixelSize int         // in bytes, of all channels
	block     image.Point // the size of a chunk
}

func openEXR(source rasterSource) (rasterDecoder, error) {
	r := source.SectionReader
	parts, multiPart, table, err := readEXRHeaders(r)
	if err != nil {
		return rasterDecoder{}, err
	}
	part, selected, name, err := selectEXRChannels(parts, source.DecodeOptions)
	if err != nil {
		return rasterDecoder{}, err
	}
	e := exrImage{exrPart: parts[part], file: r, multiPart: multiPart, selected: selected, block: parts[part].tile}
	if int(e.compression) >= len(exrCompressions) {
		return rasterDecoder{}, errors.New("its EXR compression is not none, RLE, ZIPS, ZIP or PIZ; save it with one of those")
	}
	e.Info = e.channels[selected[0]].sample.info("EXR", e.display.Dx(), e.display.Dy(), len(selected))
	e.Channel, e.Transfer = name, Linear
	stored := e.Info
	stored.Width, stored.Height = e.data.Dx(), e.data.Dy()
	if err := stored.validatePayloadSize(r.Size(), exrCompressions[e.compression].ratio); err != nil {
		return rasterDecoder{}, err
	}
	if err := e.validatePayloadSize(r.Size(), 1<<16); err != nil { // the data may be a small crop
		return rasterDecoder{}, err
	}
	for _, c := range e.channels {
		e.pixelSize += c.sample.size
	}
	if e.block.X == 0 {
		e.block = image.Pt(e.data.Dx(), exrCompressions[e.compression].rows)
	}
	for _, p := range parts[:part] {
		table += 8 * p.chunks
	}
	return rasterDecoder{e.Info, func() (*sfs.Map, error) { return e.decode(table) }}, nil
}

// exrChunk is the location of a block of pixels in the image and in the file.
type exrChunk struct {
	area           image.Rectangle
	offset, length int64
}

func (e *exrImage) decode(table int64) (*sfs.Map, error) {
	columnCount, rowCount := ceilDiv(e.data.Dx(), e.block.X), ceilDiv(e.data.Dy(), e.block.Y)
	offsets, err := readAt(e.file, table, 8*int64(columnCount*rowCount))
	if err != nil {
		return nil, err
	}
	var chunks []exrChunk
	for i := range columnCount * rowCount { // every chunk is found before any is decompressed
		chunk, err := e.findChunk(int64(binary.LittleEndian.Uint64(offsets[8*i:])), i%columnCount, i/columnCount)
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk)
	}
	m := sfs.NewMap(e.Width, e.Height, e.Channels)
	return m, parallel.Try(len(chunks), func(i int) error { return e.decodeChunk(m, chunks[i]) })
}

func (e *exrImage) findChunk(offset int64, column, line int) (exrChunk, error) {
	if offset == 0 { // the writer stopped before it filled the table
		return exrChunk{}, errTruncated
	}
	if e.multiPart {
		offset += 4
	}
	corner := e.data.Min.Add(image.Pt(column*e.block.X, line*e.block.Y))
	coordinates := []int{corner.Y}
	if e.tile.X > 0 {
		coordinates = []int{column, line, 0, 0}
	}
	header, err := readAt(e.file, offset, int64(4*len(coordinates)+4))
	if err != nil {
		return exrChunk{}, e.errTooShort()
	}
	for i, v := range coordinates {
		if int32At(header, i) != v {
			return exrChunk{}, e.errTooShort()
		}
	}
	c := exrChunk{image.Rectangle{corner, corner.Add(e.block)}.Intersect(e.data), offset + int64(len(header)), int64(int32At(header, len(coordinates)))}
	if !inBounds(e.file, c.offset, c.length) {
		return c, errTruncated
	}
	if int64(c.area.Dx()*c.area.Dy())*int64(e.pixelSize) > c.length*exrCompressions[e.compression].ratio {
		return c, e.errTooShort()
	}
	return c, nil
}

func (e *exrImage) decodeChunk(m *sfs.Map, c exrChunk) error {
	data, err := readAt(e.file, c.offset, c.length)
	if err != nil {
		return err
	}
	if size := c.area.Dx() * c.area.Dy() * e.pixelSize; len(data) != size { // incompressible chunks are stored raw
		if data, err = e.decompress(data, size, c.area.Size()); err != nil {
			return corruptionError("EXR", err)
		}
	}
	visible := c.area.Intersect(e.display).Sub(e.display.Min)
	skipped := max(e.display.Min.X-c.area.Min.X, 0)
	for y := c.area.Min.Y - e.display.Min.Y; len(data) > 0; y++ {
		for k, channel := range e.channels {
			size := channel.sample.size
			if plane := slices.Index(e.selected, k); plane >= 0 && image.Pt(visible.Min.X, y).In(visible) {
				channel.sample.decode(planeRow(m, y, plane)[visible.Min.X:visible.Max.X], data[skipped*size:], size)
			}
			data = data[c.area.Dx()*size:]
		}
	}
	return nil
}

var errEXRLength = errors.New("a block does not have the size that the header gives")

func (e *exrImage) decompress(compressed []byte, size int, area image.Point) ([]byte, error) {
	var differences []byte
	switch e.compression {
	case exrPIZ:
		return decompressPIZ(compressed, e.channels, area.X, area.Y)
	case exrRLE:
		differences = decodeRLE(compressed)
	case exrZIPS, exrZIP:
		inflate, err := zlib.NewReader(bytes.NewReader(compressed))
		if err != nil {
			return nil, err
		}
		buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		if _, err := buffer.ReadFrom(io.LimitReader(inflate, int64(size)+1)); err != nil {
			return nil, err
		}
		differences = buffer.Bytes()
	}
	if len(differences) != size {
		return nil, errEXRLength
	}
	sum := byte(128)
	for i, d := range differences {
		sum += d - 128
		differences[i] = sum
	}
	data := make([]byte, size)
	interleave(data, differences, 2)
	return data, nil
}

// decodeRLE decodes EXR's run-length encoding up to the end of src.
func decodeRLE(src []byte) (dst []byte) {
	for len(src) > 1 {
		if n := int(int8(src[0])); n < 0 {
			end := min(1-n, len(src))
			dst, src = append(dst, src[1:end]...), src[end:]
		} else {
			dst, src = append(dst, bytes.Repeat(src[1:2], n+1)...), src[2:]
		}
	}
	return dst
}
