package render

import (
	"errors"
	"image"
	"image/color"
	"weak"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
)

// Model is a surface that has been raycast for an eye, such as a fused volume. Its maps have one
// size, which need not be the image's.
type Model struct {
	Depth   *sfs.Map // 0 where nothing is seen
	Normals *sfs.Map // in the eye's frame
	Colour  *sfs.Map // linear RGB, or nil
}

func (m *Model) layer(l *sfs.Layer) *sfs.Map {
	switch l {
	case sfs.NormalsLayer:
		return m.Normals
	case sfs.ImageLayer:
		return m.Colour
	}
	return m.Depth
}

// DrawModel scales a model to fill dst. It uses only Untextured, Lamp and Layer of the view. Layer
// selects the normals if it names them, and otherwise the colours.
func (r *Renderer) DrawModel(dst *image.RGBA, m Model, v view.View, dark bool) error {
	return r.drawModelOn(chart.Background(dark), dst, m, v)
}

func (r *Renderer) drawModelOn(background color.RGBA, dst *image.RGBA, m Model, v view.View) error {
	fits := func(other *sfs.Map) bool { return other != nil && other.SameSize(m.Depth) && other.Channels == 3 }
	if m.Depth == nil || len(m.Depth.Values) == 0 || !fits(m.Normals) || m.Colour != nil && !fits(m.Colour) {
		return errors.New("a model needs a depth, and normals and colours of the same size")
	}
	s := &drawable{
		key: sourceKey{model: weak.Make(&m)}, model: &m, size: image.Pt(m.Depth.Width, m.Depth.Height),
		view:    view.View{Untextured: v.Untextured, Lamp: v.Lamp, Antialias: true},
		colours: sfs.ImageLayer, shape: sfs.DepthLayer, legend: chart.Legend{Range: chart.Range{Max: 1}},
	}
	if v.Layer == sfs.NormalsLayer.Name {
		s.colours = sfs.NormalsLayer
	} else if m.Colour == nil {
		s.view.Untextured = true
	}
	if dst.Rect.Empty() {
		return nil
	}
	return r.do(func(p *glState) { p.drawToImage(dst, []*drawable{s}, 0, background) })
}
