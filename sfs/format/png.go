package format

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image/png"
	"io"

	"github.com/klauspost/compress/zlib"

	"github.com/chiaro/chiaro/sfs"
)

const pngSignature = "\x89PNG\r\n\x1a\n"

// pngChannels is the number of stored samples in a pixel of each colour type.
var pngChannels = map[byte]int{0: 1, 2: 3, 3: 1, 4: 2, 6: 4}

const (
	pngPalette = 3
	// largePNG is the size in bytes from which the inflated length is verified before pixels are allocated.
	largePNG = 64 << 20
)

func openPNG(source rasterSource) (rasterDecoder, error) {
	r := source.SectionReader
	header, err := readAt(r, 12, 14)
	if err != nil {
		return rasterDecoder{}, err
	}
	if string(header[:4]) != "IHDR" {
		return rasterDecoder{}, corruptionError("PNG", errors.New("no header"))
	}
	info := Info{
		Format: "PNG", Width: int(binary.BigEndian.Uint32(header[4:])), Height: int(binary.BigEndian.Uint32(header[8:])),
		Bits: int(header[12]), Channels: pngChannels[header[13]], FullScale: 255,
	}
	if err := info.validateSize(); err != nil {
		return rasterDecoder{}, err
	}
	chunks, stored, err := walkPNG(r, &info)
	if err != nil {
		return rasterDecoder{}, err
	}
	if err := info.validatePayloadSize(stored, deflateRatio); err != nil {
		return rasterDecoder{}, err
	}
	minBytes := int64(info.Height) * int64(1+ceilDiv(info.Width*info.Channels*info.Bits, 8)) // interlacing adds to it
	if header[13] == pngPalette {
		info.Channels = 3
	}
	if info.Bits = max(info.Bits, 8); info.Bits == 16 {
		info.FullScale = 65535
	}
	return rasterDecoder{info, func() (*sfs.Map, error) {
		if minBytes > largePNG && inflatedLength(io.MultiReader(chunks...), minBytes) < minBytes {
			return nil, info.errTooShort()
		}
		decoded, err := png.Decode(bufio.NewReaderSize(r, 1<<16))
		switch {
		case errors.Is(err, png.FormatError("not enough pixel data")):
			return nil, info.errTooShort()
		case err != nil:
			return nil, corruptionError("PNG", err)
		}
		return fromImage(decoded), nil
	}}, nil
}

// walkPNG visits all chunks, so that a truncated file is detected without inflating it. It sets the
// transfer function and the orientation in info, and returns the IDAT chunks with their total size.
func walkPNG(r *io.SectionReader, info *Info) (chunks []io.Reader, payloadBytes int64, err error) {
	colour := pngColourChunks{}
	var exif *io.SectionReader
	for offset := int64(len(pngSignature)); ; {
		header, err := readAt(r, offset, 12)
		if err != nil {
			return nil, 0, err
		}
		length := int64(binary.BigEndian.Uint32(header))
		switch chunkType := string(header[4:8]); chunkType {
		case "IDAT":
			if payloadBytes += length; length > 0 {
				chunks = append(chunks, io.NewSectionReader(r, offset+8, length))
			}
		case "cICP", "iCCP", "sRGB", "gAMA":
			if colour[chunkType], err = readAt(r, offset+8, min(length, maxICCBytes)); err != nil {
				return nil, 0, err
			}
		case "eXIf":
			exif = io.NewSectionReader(r, offset+8, length)
		case "IEND":
			if exif != nil {
				info.Orientation = readEXIFOrientation(exif)
			}
			info.Transfer = colour.transfer()
			return chunks, payloadBytes, nil
		}
		offset += length + 12
	}
}

// inflatedLength returns how many bytes a zlib stream gives before it ends or fails, up to the limit.
func inflatedLength(r io.Reader, limit int64) (n int64) {
	if inflate, err := zlib.NewReader(bufio.NewReaderSize(r, 1<<16)); err == nil {
		n, _ = io.CopyN(io.Discard, inflate, limit) // a failure shows as a short count
	}
	return n
}

// WritePNG writes one plane as grey or three as RGB, with 8 or 16 bits as the planes have. It is
// several times as fast as image/png at its fastest, since it tries only one row filter.
func WritePNG[T uint8 | uint16](w io.Writer, width, height int, planes ...[]T) error {
	size := binary.Size(T(0))
	header := binary.BigEndian.AppendUint32(nil, uint32(width))
	header = binary.BigEndian.AppendUint32(header, uint32(height))
	header = append(header, byte(8*size), byte(len(planes)-1), 0, 0, 0)
	if _, err := io.WriteString(w, pngSignature); err != nil {
		return err
	}
	if _, err := (pngChunkWriter{w, "IHDR"}).Write(header); err != nil {
		return err
	}

	data := bufio.NewWriterSize(pngChunkWriter{w, "IDAT"}, 1<<16)
	deflate, err := zlib.NewWriterLevel(data, zlib.BestSpeed)
	if err != nil {
		return err
	}
	pixel := size * len(planes)
	line := make([]byte, 1+width*pixel)
	line[0] = 1 // each byte less the one a pixel to its left
	for y := range height {
		for c, plane := range planes {
			at, left := 1+c*size, uint16(0)
			for _, sample := range plane[y*width:][:width] {
				v := uint16(sample)
				line[at] = byte(v>>8) - byte(left>>8)
				line[at+size-1] = byte(v) - byte(left)
				at, left = at+pixel, v
			}
		}
		if _, err := deflate.Write(line); err != nil {
			return err
		}
	}
	if err := deflate.Close(); err != nil {
		return err
	}
	if err := data.Flush(); err != nil {
		return err
	}
	_, err = pngChunkWriter{w, "IEND"}.Write(nil)
	return err
}

// pngChunkWriter turns each write into one chunk.
type pngChunkWriter struct {
	w    io.Writer
	kind string
}

func (p pngChunkWriter) Write(data []byte) (int, error) {
	chunk := binary.BigEndian.AppendUint32(make([]byte, 0, len(data)+12), uint32(len(data)))
	chunk = append(append(chunk, p.kind...), data...)
	if _, err := p.w.Write(binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))); err != nil {
		return 0, err
	}
	return len(data), nil
}
