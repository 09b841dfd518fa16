package format

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
)

// Transfer names the transfer function between an image's stored values and linear light: one of the
// constants, or a power law such as "gamma 1.8".
type Transfer string

// The named transfer functions.
const (
	SRGB   Transfer = "srgb"
	Linear Transfer = "linear"
	BT709  Transfer = "bt709"
)

// gammaTransfer returns the power law with the exponent, or "" if that is implausible. Exponents near
// 2.2 map to sRGB, since that is how writers approximate it.
func gammaTransfer(exponent float64) Transfer {
	switch {
	case !(exponent > 0.1 && exponent < 10):
		return ""
	case math.Abs(exponent-1) < 0.01:
		return Linear
	case math.Abs(exponent-2.2) < 0.04:
		return SRGB
	}
	return Transfer(fmt.Sprintf("gamma %.3g", exponent))
}

// Decoder returns the function from stored values in [0, 1] to linear light, or nil if t is unsupported.
func (t Transfer) Decoder() func(float64) float64 {
	switch t {
	case SRGB:
		return FromSRGB
	case Linear:
		return func(v float64) float64 { return v }
	case BT709:
		return func(v float64) float64 {
			if v < 0.081 {
				return v / 4.5
			}
			return math.Pow((v+0.099)/1.099, 1/0.45)
		}
	}
	exponent, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimPrefix(string(t), "gamma")), 64)
	if err != nil || gammaTransfer(exponent) == "" {
		return nil
	}
	return func(v float64) float64 { return math.Pow(v, exponent) }
}

// FromSRGB returns the linear light for an sRGB value in [0, 1].
func FromSRGB(v float64) float64 {
	if v <= 0.04045 {
		return v / 12.92
	}
	return math.Pow((v+0.055)/1.055, 2.4)
}

const srgbSteps = 1 << 14

var srgbBytes = sync.OnceValue(func() *[srgbSteps + 1]uint8 {
	var table [srgbSteps + 1]uint8
	for code := 1; code < 256; code++ {
		for i := int(math.Ceil(srgbSteps * FromSRGB((float64(code)-0.5)/255))); i < len(table); i++ {
			table[i] = uint8(code)
		}
	}
	return &table
})

// ToSRGB stores linear values as 8-bit sRGB in dst. It clips to the range 0 to white, and NaN becomes 0.
func ToSRGB(dst []uint8, linear []float32, white float32) {
	table, gain := srgbBytes(), 1/white
	for i, v := range linear {
		switch v *= gain; {
		case v >= 1:
			dst[i] = 255
		case v > 0:
			dst[i] = table[int(v*srgbSteps+0.5)]
		default:
			dst[i] = 0
		}
	}
}
