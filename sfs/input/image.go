package input

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// splitAlpha removes a raster's alpha channel and returns it, or nil.
func splitAlpha(m *sfs.Map) (alpha []float32) {
	if m.Channels%2 == 0 {
		m.Channels--
		alpha = m.Plane(m.Channels)
		m.Values = m.Values[:m.Channels*len(alpha)]
	}
	return alpha
}

// linearise converts a raster to linear grey or RGB in place, and records the resolved values in r.
// Transparent and infinite pixels become NaN.
func linearise(s Spec, raster *format.Raster, r *Report) (m *sfs.Map, err error) {
	m = raster.Pixels
	alpha := splitAlpha(m)
	fullScale, is8Bit := float64(raster.FullScale), raster.Bits <= 8
	if !is8Bit && strings.HasPrefix(raster.Format, "NP") && raster.Bits > 16 && holdsBytes(m.Values) {
		fullScale, is8Bit = 255, true
	}
	if r.Transfer, err = resolveTransfer(s.Transfer, raster.Transfer, is8Bit); err != nil {
		return nil, err
	}
	decode := r.Transfer.Value.Decoder()
	if decode == nil {
		return nil, fmt.Errorf("%s declares the transfer function %s, which is not supported; convert it to sRGB, or give --transfer", s.Image, r.Transfer.Value)
	}
	linear := func(v float64) float64 { return decode(v / fullScale) }
	var table []float32
	if !raster.Float && fullScale <= 65535 {
		table = make([]float32, int(fullScale)+1)
		for i := range table {
			table[i] = float32(linear(float64(i)))
		}
	}
	const maxMagnitude = 1e12
	nan, isLinear := float32(math.NaN()), r.Transfer.Value == format.Linear && fullScale == 1
	parallel.Spans(len(m.Values), valueSpan, func(begin, end int) {
		values, table := m.Values[begin:end], table
		if table != nil {
			for i, v := range values {
				values[i] = table[min(max(int(v), 0), len(table)-1)]
			}
			return
		}
		for i := 0; i < len(values); i++ {
			if isLinear {
				if i = skipPositiveBelow(values, i, maxMagnitude); i == len(values) {
					break
				}
			}
			switch v := values[i]; {
			case !(v > -maxMagnitude && v < maxMagnitude):
				values[i] = nan
			case isLinear:
				values[i] = 0
			default:
				values[i] = float32(linear(float64(max(v, 0))))
			}
		}
	})
	if slices.ContainsFunc(alpha, isPositive) { // some programs fill an unused alpha with 0
		for i, a := range alpha {
			for c := 0; a == 0 && c < m.Channels; c++ {
				m.Plane(c)[i] = nan
			}
		}
	}
	if r.Exposure, err = resolveExposure(s.Exposure, m.Values, is8Bit); err != nil {
		return nil, err
	}
	if gain := float32(r.Exposure.Value); gain != 1 {
		for i := range m.Values {
			m.Values[i] *= gain
		}
	}
	return m, nil
}

func isPositive(v float32) bool { return v > 0 }

// holdsBytes recognises an 8-bit image that was saved in a wider type.
func holdsBytes(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return v != float32(uint8(v)) }) && slices.Max(values) > 1
}

func resolveTransfer(text string, declared format.Transfer, is8Bit bool) (ResolvedValue[format.Transfer], error) {
	switch curve := format.Transfer(strings.ToLower(strings.TrimSpace(text))); {
	case curve.Decoder() != nil:
		return ResolvedValue[format.Transfer]{Value: curve, Source: FromUser}, nil
	case curve != "":
		return ResolvedValue[format.Transfer]{}, fmt.Errorf("--transfer must be srgb, linear, bt709 or a gamma such as 1.8, not %q", text)
	case declared != "":
		return ResolvedValue[format.Transfer]{Value: declared, Source: FromFile}, nil
	case is8Bit:
		return ResolvedValue[format.Transfer]{format.SRGB, Assumed, "8-bit image"}, nil
	}
	return ResolvedValue[format.Transfer]{format.Linear, Assumed, "more than 8 bits"}, nil
}

// resolveExposure returns the gain that brings an image of more than 8 bits into range, if it is very
// dark or far above 1, where it would count as clipped.
func resolveExposure(text string, linear []float32, is8Bit bool) (ResolvedValue[float64], error) {
	if text != "" {
		gain, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || !(gain >= 1e-12 && gain <= 1e12) {
			return ResolvedValue[float64]{}, fmt.Errorf("--exposure must be a positive number, not %q", text)
		}
		return ResolvedValue[float64]{Value: gain, Source: FromUser}, nil
	}
	if !is8Bit {
		const target = 0.8
		if bright, _ := quantile(linear, 0.995); bright > 1e-12 && bright < 0.1 {
			return ResolvedValue[float64]{target / bright, Assumed, "the image is very dark"}, nil
		} else if bright > 2 {
			return ResolvedValue[float64]{target / bright, Assumed, "the image goes far past 1"}, nil
		}
	}
	return ResolvedValue[float64]{Value: 1, Source: Assumed}, nil
}

func (l *loader) convertAlbedo(raster *format.Raster) (*sfs.Map, error) {
	var r Report
	m, err := linearise(Spec{Image: l.Spec.Albedo, Exposure: "1"}, raster, &r)
	if err != nil {
		return nil, err
	}
	l.Report.addNote("The albedo is read as %s.", r.Transfer.Value)
	return l.alignImage(m, bilinear), nil
}

// convertMask returns 1 where a raster keeps pixels: where it is neither black nor transparent, or for a
// black cut-out where it is not transparent. JPEG's ringing is removed by a threshold at half of full scale.
func convertMask(raster *format.Raster) *sfs.Map {
	m := raster.Pixels
	alpha := splitAlpha(m)
	threshold := float32(0)
	if raster.Format == "JPEG" {
		threshold = raster.FullScale / 2
	}
	mask := sfs.NewMap(m.Width, m.Height, 1)
	cutOut := alpha != nil && !slices.ContainsFunc(m.Values, isPositive)
	for c := range m.Channels {
		for i, v := range m.Plane(c) {
			if (v > threshold || cutOut) && (alpha == nil || alpha[i] > 0) {
				mask.Values[i] = 1
			}
		}
	}
	return mask
}
