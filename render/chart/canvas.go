package chart

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// theme holds the colours of text, of muted marks and of the background.
type theme struct{ foreground, muted, background color.RGBA }

func themeOf(dark bool) theme {
	if dark {
		return theme{color.RGBA{0xd8, 0xdb, 0xe0, 0xff}, color.RGBA{0x56, 0x5c, 0x66, 0xff}, Background(true)}
	}
	return theme{color.RGBA{0x25, 0x28, 0x2e, 0xff}, color.RGBA{0xb0, 0xb5, 0xbd, 0xff}, Background(false)}
}

// Background returns the colour behind images and charts in the dark or the light theme.
func Background(dark bool) color.RGBA {
	if dark {
		return color.RGBA{0x17, 0x19, 0x1d, 0xff}
	}
	return color.RGBA{0xf1, 0xf2, 0xf4, 0xff}
}

var defaultFont = sync.OnceValue(func() *opentype.Font { return must(opentype.Parse(goregular.TTF)) })

// must is for calls that fail only if the built-in font is broken.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// canvas draws on an image in units of scale pixels, from the image's top left corner.
type canvas struct {
	dst   *image.RGBA
	scale float64
	face  font.Face
}

const textSize = 12

func newCanvas(dst *image.RGBA, scale float64) canvas {
	return canvas{dst, scale, must(opentype.NewFace(defaultFont(), &opentype.FaceOptions{Size: textSize * scale, DPI: 72}))}
}

func (c canvas) size() (width, height float64) {
	return float64(c.dst.Rect.Dx()) / c.scale, float64(c.dst.Rect.Dy()) / c.scale
}

func (c canvas) pixel(x, y float64) image.Point {
	return c.dst.Rect.Min.Add(image.Pt(int(math.Round(x*c.scale)), int(math.Round(y*c.scale))))
}

func (c canvas) fill(x0, y0, x1, y1 float64, colour color.RGBA) {
	draw.Draw(c.dst, image.Rectangle{c.pixel(x0, y0), c.pixel(x1, y1)}, image.NewUniform(colour), image.Point{}, draw.Src)
}

func (c canvas) textWidth(s string) float64 {
	return float64(font.MeasureString(c.face, s).Ceil()) / c.scale
}

// text writes s with its left end at x and its baseline at y.
func (c canvas) text(x, y float64, s string, colour color.RGBA) {
	p := c.pixel(x, y)
	drawer := font.Drawer{Dst: c.dst, Src: image.NewUniform(colour), Face: c.face, Dot: fixed.P(p.X, p.Y)}
	drawer.DrawString(s)
}
