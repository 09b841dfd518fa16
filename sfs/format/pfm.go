package format

import (
	"fmt"
	"io"

	"github.com/chiaro/chiaro/sfs"
)

// openPFM takes only the byte order from the scale, as Middlebury's own reader does.
func openPFM(source rasterSource) (rasterDecoder, error) {
	r := source.SectionReader
	h, err := readPNMHeader(r)
	if err != nil {
		return rasterDecoder{}, err
	}
	sample := sampleType{kind: 'f', size: 4, bigEndian: h.scale > 0}
	info := sample.info("PFM", h.width, h.height, 1)
	if h.kind == 'F' {
		info.Channels = 3
	}
	return rasterDecoder{info, func() (*sfs.Map, error) {
		m, err := readRows(h.body, info, sample)
		if err != nil {
			return nil, err
		}
		scratch := make([]float32, m.Width)
		for c := range m.Channels {
			for y := range m.Height / 2 {
				top, bottom := planeRow(m, y, c), planeRow(m, m.Height-1-y, c)
				copy(scratch, top)
				copy(top, bottom)
				copy(bottom, scratch)
			}
		}
		return m, nil
	}}, info.validateExactSize(h.body.Size())
}

// WritePFM writes a map of one or three channels as a little-endian PFM.
func WritePFM(w io.Writer, m *sfs.Map) error {
	signature := "Pf"
	if m.Channels == 3 {
		signature = "PF"
	}
	return writeFloats(w, fmt.Appendf(nil, "%s\n%d %d\n-1.0\n", signature, m.Width, m.Height), m, true)
}
