package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// WriteEXR writes a map as a ZIP-compressed float32 EXR: three channels as R, G and B, and one as Y,
// which both image viewers and OpenCV read as grey.
func WriteEXR(w io.Writer, m *sfs.Map) error {
	names := map[int]string{1: "Y", 3: "BGR"}[m.Channels] // the format stores them in alphabetical order
	if names == "" {
		return fmt.Errorf("an EXR is written with 1 or 3 channels, not %d", m.Channels)
	}
	var channelList []byte
	planes := make([]*sfs.Map, len(names))
	for i, name := range []byte(names) {
		channelList = slices.Concat(channelList, []byte{name, 0}, encodeInt32s(2, 0, 1, 1))
		planes[i] = &sfs.Map{Width: m.Width, Height: m.Height, Channels: 1, Values: m.Plane(len(names) - 1 - i)}
	}
	rows := exrCompressions[exrZIP].rows
	chunks := make([][]byte, ceilDiv(m.Height, rows))
	err := parallel.Try(len(chunks), func(i int) (err error) {
		var data []byte
		for y := i * rows; y < min((i+1)*rows, m.Height); y++ {
			for _, plane := range planes {
				data = appendFloats(data, plane, y)
			}
		}
		data, err = compressZIP(data)
		chunks[i] = append(encodeInt32s(i*rows, len(data)), data...)
		return err
	})
	if err != nil {
		return err
	}

	const one = 0x3f800000 // as a float
	header := append([]byte(exrSignature), encodeInt32s(2)...)
	attribute := func(name, kind string, value []byte) {
		header = slices.Concat(fmt.Appendf(header, "%s\x00%s\x00", name, kind), encodeInt32s(len(value)), value)
	}
	attribute("channels", "chlist", append(channelList, 0))
	attribute("compression", "compression", []byte{exrZIP})
	attribute("dataWindow", "box2i", encodeInt32s(0, 0, m.Width-1, m.Height-1))
	attribute("displayWindow", "box2i", encodeInt32s(0, 0, m.Width-1, m.Height-1))
	attribute("lineOrder", "lineOrder", []byte{0})
	attribute("pixelAspectRatio", "float", encodeInt32s(one))
	attribute("screenWindowCenter", "v2f", encodeInt32s(0, 0))
	attribute("screenWindowWidth", "float", encodeInt32s(one))
	header = append(header, 0)
	offset := len(header) + 8*len(chunks)
	for _, chunk := range chunks {
		header = binary.LittleEndian.AppendUint64(header, uint64(offset))
		offset += len(chunk)
	}
	for _, part := range append([][]byte{header}, chunks...) {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func encodeInt32s(values ...int) (b []byte) {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint32(b, uint32(v))
	}
	return b
}

// compressZIP returns the data itself if it does not shrink.
func compressZIP(data []byte) ([]byte, error) {
	differences, last := make([]byte, 0, len(data)), byte(128)
	for parity := range 2 {
		for i := parity; i < len(data); i += 2 {
			differences, last = append(differences, data[i]-last+128), data[i]
		}
	}
	var compressed bytes.Buffer
	deflate, err := zlib.NewWriterLevel(&compressed, zlib.BestSpeed)
	if err != nil {
		return nil, err
	}
	_, err = deflate.Write(differences)
	if err = errors.Join(err, deflate.Close()); err != nil || compressed.Len() >= len(data) {
		return data, err
	}
	return compressed.Bytes(), nil
}
