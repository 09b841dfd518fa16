package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

const npySignature = "\x93NUMPY"

var (
	npyType  = lazy.Regexp(`['"]descr['"]\s*:\s*['"]([<>|=]?)([a-zA-Z])(\d?\d?)['"]`)
	npyOrder = lazy.Regexp(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape = lazy.Regexp(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
	digits   = lazy.Regexp(`\d+`)
)

type npyHeader struct {
	sample  sampleType
	fortran bool
	shape   []int
	length  int64 // in bytes, with the signature
}

func readNPYHeader(r io.Reader) (h npyHeader, err error) {
	var preamble [12]byte
	if _, err := io.ReadFull(r, preamble[:10]); err != nil {
		return h, err
	}
	if string(preamble[:6]) != npySignature {
		return h, errors.New("it is not a NumPy array")
	}
	h.length = 10
	if preamble[6] > 1 { // from version 2 on, the length takes four bytes
		if _, err := io.ReadFull(r, preamble[10:]); err != nil {
			return h, err
		}
		h.length = 12
	}
	text := make([]byte, min(binary.LittleEndian.Uint32(preamble[8:]), 1<<16))
	if _, err := io.ReadFull(r, text); err != nil {
		return h, err
	}
	h.length += int64(len(text))

	kind, order, shape := npyType().FindSubmatch(text), npyOrder().FindSubmatch(text), npyShape().FindSubmatch(text)
	if order == nil || shape == nil {
		return h, errors.New("its NumPy header is corrupt")
	}
	if kind != nil {
		h.sample = sampleType{kind: kind[2][0], bigEndian: string(kind[1]) == ">"}
		h.sample.size, _ = strconv.Atoi(string(kind[3])) // no digits leave 0, which is not valid
	}
	if h.sample.kind == 'b' {
		h.sample.kind = 'u'
	}
	if !strings.Contains("uif", string(h.sample.kind)) || !h.sample.valid() {
		return h, errors.New("its array is not numeric; save floats or integers")
	}
	h.fortran = string(order[1]) == "True"
	for _, word := range digits().FindAll(shape[1], -1) {
		n, _ := strconv.ParseInt(string(word), 10, 32) // too many digits give the largest value, which validateSize rejects
		h.shape = append(h.shape, int(n))
	}
	return h, nil
}

// layout maps the array's axes to a raster. The strides are those of x, y and the channel.
func (h npyHeader) layout() (info Info, strides [3]int, err error) {
	shape := slices.Clone(h.shape)
	for len(shape) > 2 && shape[len(shape)-1] == 1 {
		shape = shape[:len(shape)-1]
	}
	for len(shape) > 2 && shape[0] == 1 && (len(shape) > 3 || shape[2] > 4) {
		shape = shape[1:]
	}
	var x, y, c int // the axes
	switch {
	case len(shape) == 2:
		shape, x, y, c = append(shape, 1), 1, 0, 2
	case len(shape) == 3 && shape[2] <= 4:
		x, y, c = 1, 0, 2
	case len(shape) == 3 && shape[0] <= 4:
		x, y, c = 2, 1, 0
	default:
		return info, strides, fmt.Errorf("its array has the shape %v, not that of one raster: (height, width) with up to 4 channels", h.shape)
	}
	step := [3]int{shape[1] * shape[2], shape[2], 1}
	if h.fortran {
		step = [3]int{1, shape[0], shape[0] * shape[1]}
	}
	return h.sample.info("NPY", shape[x], shape[y], shape[c]), [3]int{step[x], step[y], step[c]}, nil
}

func openNPY(source rasterSource) (rasterDecoder, error) { return openArray(source, source.Size()) }

// openArray opens an NPY stream of the given length.
func openArray(r io.Reader, size int64) (rasterDecoder, error) {
	h, err := readNPYHeader(r)
	if err != nil {
		return rasterDecoder{}, err
	}
	info, strides, err := h.layout()
	if err != nil {
		return rasterDecoder{}, err
	}
	return rasterDecoder{info, func() (*sfs.Map, error) {
		if strides[0] == info.Channels && strides[1] == info.Channels*info.Width {
			return readRows(r, info, h.sample)
		}
		flat, err := readRows(r, Info{Width: info.Width * info.Channels, Height: info.Height, Channels: 1}, h.sample)
		if err != nil {
			return nil, err
		}
		m := sfs.NewMap(info.Width, info.Height, info.Channels)
		for c := range m.Channels {
			for y := range m.Height {
				line, from := planeRow(m, y, c), flat.Values[y*strides[1]+c*strides[2]:]
				for x := range line {
					line[x] = from[x*strides[0]]
				}
			}
		}
		return m, nil
	}}, info.validateExactSize(size - h.length)
}

// WriteNPY writes a map as float32 of the shape (height, width), or (height, width, channels).
func WriteNPY(w io.Writer, m *sfs.Map) error {
	shape := fmt.Sprintf("%d, %d", m.Height, m.Width)
	if m.Channels > 1 {
		shape += fmt.Sprintf(", %d", m.Channels)
	}
	const length = 128 // with the signature; a multiple of 64
	header := binary.LittleEndian.AppendUint16([]byte(npySignature+"\x01\x00"), length-10)
	header = fmt.Appendf(header, "{'descr': '<f4', 'fortran_order': False, 'shape': (%s), }", shape)
	header = append(header, bytes.Repeat([]byte{' '}, length-1-len(header))...)
	return writeFloats(w, append(header, '\n'), m, false)
}
