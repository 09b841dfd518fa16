package format

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/klauspost/compress/zlib"
)

// pngColourChunks holds the chunks that declare a transfer function, by type.
type pngColourChunks map[string][]byte

// maxICCBytes bounds an embedded ICC profile, compressed or not.
const maxICCBytes = 1 << 20

// transfer applies the precedence of the PNG specification: cICP, iCCP, sRGB, gAMA.
func (chunks pngColourChunks) transfer() Transfer {
	var cicp, srgb, gamma Transfer
	if data := chunks["cICP"]; len(data) == 4 {
		cicp = cicpTransfer(data[1])
	}
	if _, ok := chunks["sRGB"]; ok {
		srgb = SRGB
	}
	if data := chunks["gAMA"]; len(data) == 4 {
		gamma = gammaTransfer(1e5 / float64(binary.BigEndian.Uint32(data)))
	}
	return cmp.Or(cicp, iccTransfer(chunks["iCCP"]), srgb, gamma)
}

// cicpTransfer maps the transfer characteristics of ITU-T H.273. An unsupported one yields a value
// that [Transfer.Decoder] rejects.
func cicpTransfer(code byte) Transfer {
	switch code {
	case 2: // unspecified
		return ""
	case 1, 6, 14, 15:
		return BT709
	case 4:
		return gammaTransfer(2.2)
	case 5:
		return gammaTransfer(2.8)
	case 8:
		return Linear
	case 13:
		return SRGB
	}
	return Transfer(fmt.Sprintf("H.273 code %d", code))
}

// iccTransfer classifies the green or grey tone curve of an iCCP chunk. It returns "" if there is none.
func iccTransfer(chunk []byte) Transfer {
	_, compressed, _ := bytes.Cut(chunk, []byte{0, 0}) // the name's terminator and the compression method
	stream, err := zlib.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return ""
	}
	profile, _ := io.ReadAll(io.LimitReader(stream, maxICCBytes)) // all reads below are bounds-checked
	const tagTableOffset, tagSize = 132, 12
	if len(profile) < tagTableOffset {
		return ""
	}
	tagCount := min(int(binary.BigEndian.Uint32(profile[tagTableOffset-4:])), (len(profile)-tagTableOffset)/tagSize)
	for i := range tagCount {
		tag := profile[tagTableOffset+i*tagSize:]
		offset := int(binary.BigEndian.Uint32(tag[4:]))
		if name := string(tag[:4]); name != "gTRC" && name != "kTRC" || offset+12 > len(profile) {
			continue
		}
		// The power law through the curve at 0.5; sRGB's is 2.22, and Rec. 709's is 1.95.
		curve := profile[offset:]
		exponent := math.Log(evaluateToneCurve(curve, 0.5)) / math.Log(0.5)
		if math.Abs(exponent-1.95) < 0.02 && evaluateToneCurve(curve, 0.05) > 0.009 {
			return BT709
		}
		return gammaTransfer(exponent)
	}
	return ""
}

// evaluateToneCurve evaluates an ICC curveType or parametricCurveType at x in [0, 1). It returns NaN
// for a malformed curve.
func evaluateToneCurve(curve []byte, x float64) float64 {
	order, data := binary.BigEndian, curve[12:]
	switch count := int(order.Uint32(curve[8:])); {
	case string(curve[:4]) == "para":
		function := count >> 16
		if function > 4 || len(data) < 4*[]int{1, 3, 4, 5, 7}[function] {
			return math.NaN()
		}
		p := [7]float64{1: 1} // g, a, b, c, d, e, f
		for i := range []int{1, 3, 4, 5, 7}[function] {
			p[i] = float64(int32(order.Uint32(data[4*i:]))) / (1 << 16)
		}
		if function == 2 {
			p[5] = p[3]
		}
		if x < p[4] {
			return p[3]*x + p[6]
		}
		return math.Pow(max(p[1]*x+p[2], 0), p[0]) + p[5]
	case string(curve[:4]) != "curv" || len(data) < 2*count:
		return math.NaN()
	case count == 0:
		return x
	case count == 1:
		return math.Pow(x, float64(order.Uint16(data))/256)
	default:
		index, fraction := math.Modf(x * float64(count-1))
		entries := data[2*int(index):]
		return ((1-fraction)*float64(order.Uint16(entries)) + fraction*float64(order.Uint16(entries[2:]))) / math.MaxUint16
	}
}
