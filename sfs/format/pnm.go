package format

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

// pnmHeaderPattern matches the signature, width, height and maximum or scale that PGM, PPM and PFM start with.
var pnmHeaderPattern = lazy.Regexp(`^P(.)` + pnmSeparator + `(\d{1,9})` + pnmSeparator + `(\d{1,9})` + pnmSeparator + `([-+.\deE]+)\s`)

const pnmSeparator = `(?:\s|#[^\r\n]*[\r\n])+`

type pnmHeader struct {
	kind          byte
	width, height int
	scale         float64 // the largest value, or PFM's scale
	body          *io.SectionReader
}

func readPNMHeader(r *io.SectionReader) (pnmHeader, error) {
	header, err := readAt(r, 0, min(r.Size(), 4096))
	if err != nil {
		return pnmHeader{}, err
	}
	match := pnmHeaderPattern().FindSubmatch(header)
	if match == nil {
		return pnmHeader{}, errors.New("its header does not give a width, a height and a range: the file is truncated or corrupt")
	}
	h := pnmHeader{kind: match[1][0]}
	if _, err := fmt.Sscan(string(match[2])+" "+string(match[3])+" "+string(match[4]), &h.width, &h.height, &h.scale); err != nil {
		return pnmHeader{}, fmt.Errorf("its header has %.20q where a number is expected", match[4])
	}
	start := int64(len(match[0]))
	// CRLF is one separator, unless the payload is a whole number of rows only with the LF as its first byte.
	if rest := r.Size() - start; header[start-1] == '\r' && start < int64(len(header)) && header[start] == '\n' && rest%int64(max(h.width, 1)) != 0 {
		start++
	}
	h.body = io.NewSectionReader(r, start, r.Size()-start)
	return h, nil
}

func openPNM(source rasterSource) (rasterDecoder, error) {
	r := source.SectionReader
	h, err := readPNMHeader(r)
	if err != nil {
		return rasterDecoder{}, err
	}
	if h.scale < 1 || h.scale > 65535 {
		return rasterDecoder{}, fmt.Errorf("its header gives %g as the largest value, which must be from 1 to 65535", h.scale)
	}
	sample := uint8Sample
	if h.scale > 255 {
		sample = sampleType{kind: 'u', size: 2, bigEndian: true}
	}
	info := sample.info("PGM", h.width, h.height, 1)
	info.FullScale = float32(h.scale)
	if h.kind == '3' || h.kind == '6' {
		info.Format, info.Channels = "PPM", 3
	}
	if h.kind < '5' {
		return rasterDecoder{info, func() (*sfs.Map, error) { return readPlainPNM(h.body, info) }}, info.validatePayloadSize(h.body.Size(), 2)
	}
	return rasterDecoder{info, func() (*sfs.Map, error) { return readRows(h.body, info, sample) }}, info.validateExactSize(h.body.Size())
}

// readPlainPNM reads pixels that are written as decimal numbers.
func readPlainPNM(r io.Reader, info Info) (*sfs.Map, error) {
	m := sfs.NewMap(info.Width, info.Height, info.Channels)
	scanner := bufio.NewScanner(r)
	scanner.Split(bufio.ScanWords)
	for i := range m.Values {
		if !scanner.Scan() {
			return nil, info.errTooShort()
		}
		v, err := strconv.ParseUint(string(scanner.Bytes()), 10, 16)
		if err != nil {
			return nil, fmt.Errorf("its pixel value %.20q is not an integer from 0 to 65535", scanner.Text())
		}
		m.Plane(i % m.Channels)[i/m.Channels] = float32(v)
	}
	if scanner.Scan() && scanner.Text()[0] != '#' {
		return nil, info.errTooLong()
	}
	return m, nil
}
