package format

import (
	"image"
	"image/color"
	"image/draw"

	"github.com/chiaro/chiaro/sfs"
)

// fromImage converts what a decoder of Go's image packages returned. Alpha is kept only where some
// pixel is not opaque.
func fromImage(decoded image.Image) *sfs.Map {
	bounds := decoded.Bounds()
	channels := 4
	if o, ok := decoded.(interface{ Opaque() bool }); ok && o.Opaque() {
		channels = 3
	}
	planes := func(pix []byte, stride, size, stored, kept int) *sfs.Map {
		m := sfs.NewMap(bounds.Dx(), bounds.Dy(), kept)
		s := sampleType{kind: 'u', size: size, bigEndian: size > 1}
		for y := range m.Height {
			for c := range kept {
				s.decode(planeRow(m, y, c), pix[y*stride+c*size:], stored*size)
			}
		}
		return m
	}
	switch p := decoded.(type) {
	case *image.Gray:
		return planes(p.Pix, p.Stride, 1, 1, 1)
	case *image.Gray16:
		return planes(p.Pix, p.Stride, 2, 1, 1)
	case *image.RGBA:
		return planes(p.Pix, p.Stride, 1, 4, channels)
	case *image.NRGBA:
		return planes(p.Pix, p.Stride, 1, 4, channels)
	case *image.RGBA64:
		return planes(p.Pix, p.Stride, 2, 4, channels)
	case *image.NRGBA64:
		return planes(p.Pix, p.Stride, 2, 4, channels)
	case *image.YCbCr:
		return fromYCbCr(p)
	}
	rgba := image.NewRGBA(bounds)
	draw.Draw(rgba, bounds, decoded, bounds.Min, draw.Src)
	return fromImage(rgba)
}

func fromYCbCr(p *image.YCbCr) *sfs.Map {
	m := sfs.NewMap(p.Rect.Dx(), p.Rect.Dy(), 3)
	chromaOffsets := make([]int, m.Width)
	for x := range chromaOffsets {
		chromaOffsets[x] = p.COffset(x, 0)
	}
	for y := range m.Height {
		red, green, blue := planeRow(m, y, 0), planeRow(m, y, 1), planeRow(m, y, 2)
		luma, chroma := p.Y[p.YOffset(0, y):], p.COffset(0, y)
		for x, c := range chromaOffsets {
			r, g, b := color.YCbCrToRGB(luma[x], p.Cb[chroma+c], p.Cr[chroma+c])
			red[x], green[x], blue[x] = float32(r), float32(g), float32(b)
		}
	}
	return m
}
