package format

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"unsafe"

	"github.com/x448/float16"
	"golang.org/x/sys/cpu"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// sampleType is how one number is stored.
type sampleType struct {
	kind      byte // 'u', 'i' or 'f', as NumPy has them
	size      int  // in bytes
	bigEndian bool
}

var (
	uint8Sample   = sampleType{kind: 'u', size: 1}
	float32Sample = sampleType{kind: 'f', size: 4}
)

func (s sampleType) valid() bool {
	return s.size == 2 || s.size == 4 || s.size == 8 || s.size == 1 && s.kind != 'f'
}

func (s sampleType) info(format string, width, height, channels int) Info {
	info := Info{Format: format, Width: width, Height: height, Channels: channels, Bits: 8 * s.size, Float: s.kind == 'f', FullScale: 1}
	if !info.Float {
		info.FullScale = float32(math.Exp2(float64(info.Bits)) - 1)
	}
	return info
}

// decode fills dst with the samples that lie stride bytes apart in src, which it may overwrite.
func (s sampleType) decode(dst []float32, src []byte, stride int) {
	if s == (sampleType{kind: 'u', size: 2, bigEndian: true}) { // as in PNG and PGM
		convertSamples(dst, src, stride, 2, func(b []byte) float32 { return float32(binary.BigEndian.Uint16(b)) })
		return
	}
	if s == uint8Sample && stride == 1 { // as in masks and grey images
		for i, sample := range src[:len(dst)] {
			dst[i] = float32(sample)
		}
		return
	}
	if s.bigEndian {
		for i := range dst {
			slices.Reverse(src[i*stride:][:s.size])
		}
	}
	order := binary.LittleEndian
	switch (sampleType{kind: s.kind, size: s.size}) {
	case sampleType{kind: 'u', size: 1}:
		convertSamples(dst, src, stride, 1, func(b []byte) float32 { return float32(b[0]) })
	case sampleType{kind: 'u', size: 2}:
		convertSamples(dst, src, stride, 2, func(b []byte) float32 { return float32(order.Uint16(b)) })
	case sampleType{kind: 'u', size: 4}:
		convertSamples(dst, src, stride, 4, func(b []byte) float32 { return float32(order.Uint32(b)) })
	case sampleType{kind: 'u', size: 8}:
		convertSamples(dst, src, stride, 8, func(b []byte) float32 { return float32(order.Uint64(b)) })
	case sampleType{kind: 'i', size: 1}:
		convertSamples(dst, src, stride, 1, func(b []byte) float32 { return float32(int8(b[0])) })
	case sampleType{kind: 'i', size: 2}:
		convertSamples(dst, src, stride, 2, func(b []byte) float32 { return float32(int16(order.Uint16(b))) })
	case sampleType{kind: 'i', size: 4}:
		convertSamples(dst, src, stride, 4, func(b []byte) float32 { return float32(int32(order.Uint32(b))) })
	case sampleType{kind: 'i', size: 8}:
		convertSamples(dst, src, stride, 8, func(b []byte) float32 { return float32(int64(order.Uint64(b))) })
	case sampleType{kind: 'f', size: 2}:
		convertSamples(dst, src, stride, 2, func(b []byte) float32 { return float16.Frombits(order.Uint16(b)).Float32() })
	case sampleType{kind: 'f', size: 4}:
		convertSamples(dst, src, stride, 4, func(b []byte) float32 { return math.Float32frombits(order.Uint32(b)) })
	case sampleType{kind: 'f', size: 8}:
		convertSamples(dst, src, stride, 8, func(b []byte) float32 { return float32(math.Float64frombits(order.Uint64(b))) })
	}
}

// convertSamples is small enough to be inlined with its callback.
func convertSamples(dst []float32, src []byte, stride, size int, decodeSample func([]byte) float32) {
	for i := range dst {
		dst[i] = decodeSample(src[i*stride : i*stride+size])
	}
}

// planeRow returns channel c of row y, sharing the map's memory.
func planeRow(m *sfs.Map, y, c int) []float32 { return m.Plane(c)[y*m.Width:][:m.Width] }

// viewAsSamples returns a map's memory, and whether that is laid out as interleaved little-endian samples.
func viewAsSamples(m *sfs.Map) (data []byte, ok bool) {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(m.Values))), 4*len(m.Values)), m.Channels == 1 && !cpu.IsBigEndian
}

// readRows reads whole rows of interleaved samples, from the top.
func readRows(r io.Reader, info Info, s sampleType) (*sfs.Map, error) {
	m := sfs.NewMap(info.Width, info.Height, info.Channels)
	if data, ok := viewAsSamples(m); ok && s == float32Sample {
		_, err := io.ReadFull(r, data)
		return m, err
	}
	pixel := m.Channels * s.size
	const chunkSize, spanSize = 1 << 17, 1 << 14 // in pixels
	buffer := make([]byte, pixel*min(m.Width*m.Height, chunkSize))
	for start, n := 0, m.Width*m.Height; start < n; start += chunkSize {
		count := min(n-start, chunkSize)
		if _, err := io.ReadFull(r, buffer[:count*pixel]); err != nil {
			return nil, err
		}
		parallel.Spans(count, spanSize, func(begin, end int) {
			for c := range m.Channels {
				s.decode(m.Plane(c)[start+begin:start+end], buffer[begin*pixel+c*s.size:], pixel)
			}
		})
	}
	return m, nil
}

// appendFloats appends row y as little-endian float32, with the channels interleaved.
func appendFloats(dst []byte, m *sfs.Map, y int) []byte {
	start := len(dst)
	dst = append(dst, make([]byte, 4*m.Width*m.Channels)...)
	for c := range m.Channels {
		for x, v := range planeRow(m, y, c) {
			binary.LittleEndian.PutUint32(dst[start+4*(x*m.Channels+c):], math.Float32bits(v))
		}
	}
	return dst
}

// writeFloats writes the header and then every row as appendFloats lays it out.
func writeFloats(w io.Writer, header []byte, m *sfs.Map, bottomUp bool) error {
	if data, ok := viewAsSamples(m); ok && !bottomUp {
		_, err := w.Write(header)
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	}
	line := header
	for y := range m.Height {
		if bottomUp {
			y = m.Height - 1 - y
		}
		line = appendFloats(line, m, y)
		if _, err := w.Write(line); err != nil {
			return err
		}
		line = line[:0]
	}
	return nil
}
