package export

import (
	"fmt"
	"io"
	"math"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// colourise returns a layer in the window's colours, as one plane of grey or three of RGB. It is black
// where the layer has no value.
func (e *exporter) colourise(layer *sfs.Layer) ([][]uint8, error) {
	m, err := e.readLayer(layer)
	if err != nil {
		return nil, err
	}
	switch {
	case layer.Kind == sfs.NormalKind:
		return encodeNormals[uint8](m), nil
	case layer == sfs.ImageLayer:
		return encodeSRGB(m, 1), nil
	}
	sample, err := e.Snapshot.Sample(layer, chart.SampleStep(m.Width, m.Height))
	if err != nil {
		return nil, err
	}
	legend := chart.NewLegend(layer, chart.NewValues(layer, sample), chart.Range{})
	if layer.Kind == sfs.GreyKind || layer.Kind == sfs.ColourKind {
		return encodeSRGB(m, float32(legend.Range.Max)), nil
	}
	scale, n := chart.Scale{Range: legend.Range}, len(m.Values)
	red, green, blue := make([]uint8, n), make([]uint8, n), make([]uint8, n)
	for i, v := range m.Values {
		if scale.IsPlottable(float64(v)) {
			c := legend.Colours.At(scale.Position(float64(v)))
			red[i], green[i], blue[i] = c.R, c.G, c.B
		}
	}
	return [][]uint8{red, green, blue}, nil
}

func encodeSRGB(m *sfs.Map, white float32) (planes [][]uint8) {
	pixelCount := m.Width * m.Height
	values := make([]uint8, len(m.Values))
	parallel.Spans(len(values), 1<<15, func(begin, end int) { format.ToSRGB(values[begin:end], m.Values[begin:end], white) })
	for c := range m.Channels {
		planes = append(planes, values[c*pixelCount:(c+1)*pixelCount])
	}
	return planes
}

// encodeNormals encodes normals in OpenGL's convention, with black where there is none.
func encodeNormals[T uint8 | uint16](normals *sfs.Map) (planes [][]T) {
	half := float32(^T(0)) / 2
	for c, sign := range []float32{1, -1, -1} {
		plane := make([]T, normals.Width*normals.Height)
		for i, v := range normals.Plane(c) {
			if v*v <= 1+1e-5 { // not NaN, and too near 1 to overflow
				plane[i] = T((sign*v+1)*half + 0.5)
			}
		}
		planes = append(planes, plane)
	}
	return planes
}

func (e *exporter) writeNormalsPNG(w io.Writer) error {
	normals, err := e.readLayer(sfs.NormalsLayer)
	if err != nil {
		return err
	}
	if e.Options.NormalBits == 16 {
		return format.WritePNG(w, normals.Width, normals.Height, encodeNormals[uint16](normals)...)
	}
	return format.WritePNG(w, normals.Width, normals.Height, encodeNormals[uint8](normals)...)
}

func (e *exporter) writeDepthPNG(w io.Writer) error {
	depth, err := e.readLayer(sfs.DepthLayer)
	if err != nil {
		return err
	}
	unit := e.getDepthUnit()
	counts := make([]uint16, len(depth.Values))
	for i, z := range depth.Values {
		count := math.Round(float64(z) / unit)
		if count >= math.MaxUint16 { // which marks a hole
			return fmt.Errorf("a depth of %.4g m does not fit in 16 bits at %g mm a count; write NPY, PFM or EXR, or set --max-depth", z, 1000*unit)
		}
		counts[i] = uint16(count)
	}
	return format.WritePNG(w, depth.Width, depth.Height, counts)
}

// getDepthUnit returns the metres in a count of depth.png.
func (e *exporter) getDepthUnit() float64 {
	if r := e.Input.Report; !r.Depth.Float && r.Kind.Value != input.Disparity && r.Unit.Value > 0 {
		return r.Unit.Value
	}
	return 0.001
}
