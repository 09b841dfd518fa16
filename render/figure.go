package render

import (
	"fmt"
	"image"
	"io"
	"math"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs/format"
)

// The limits of a saved picture: its side and its number of pixels.
const (
	MaxSide   = 32768
	MaxPixels = 1 << 28
)

// CheckSize refuses a size at which no picture is saved.
func CheckSize(size image.Point) error {
	if min(size.X, size.Y) < 1 || max(size.X, size.Y) > MaxSide || size.X*size.Y > MaxPixels {
		return fmt.Errorf("a picture of %dx%d cannot be made: sides run from 1 to %d, with at most %d million pixels",
			size.X, size.Y, MaxSide, MaxPixels/1_000_000)
	}
	return nil
}

// Figure returns the pane at exactly the given size, with a colour bar along the bottom if the
// pane has one and there is room. A wipe between different legends gets both.
func (r *Renderer) Figure(p Pane, size image.Point) (*image.RGBA, error) {
	return r.figure(p, size, "")
}

// figure adds a note to the caption, and then has one even without a colour bar.
func (r *Renderer) figure(p Pane, size image.Point, note string) (*image.RGBA, error) {
	if err := CheckSize(size); err != nil {
		return nil, err
	}
	sides, _ := p.sides(size.X)
	var legends []chart.Legend
	captioned := note != ""
	for i, side := range sides {
		l, err := r.Legend(side)
		if err != nil {
			return nil, err
		}
		if i == 0 || l.Title != legends[0].Title || l.Range != legends[0].Range {
			legends = append(legends, l)
		}
		captioned = captioned || l.Colours != nil
	}
	legends[0].Note = note

	figure := image.NewRGBA(image.Rectangle{Max: size})
	part := func(x0, y0, x1, y1 int) *image.RGBA { return figure.SubImage(image.Rect(x0, y0, x1, y1)).(*image.RGBA) }
	scale := max(1, math.Min(float64(size.X)/900, float64(size.Y)/700))
	top := size.Y - int(chart.LegendHeight*scale)
	if !captioned || top < size.Y/2 || size.X < 120*len(legends) {
		top, legends = size.Y, nil
	}
	for i, l := range legends {
		l.Draw(part(i*size.X/len(legends), top, (i+1)*size.X/len(legends), size.Y), scale, p.Dark)
	}
	p.Coarse = false
	return figure, r.Draw(part(0, 0, size.X, top), p)
}

// WritePNG writes a figure, several times as fast as image/png does.
func WritePNG(w io.Writer, figure *image.RGBA) error {
	size := figure.Rect.Size()
	planes := make([][]uint8, 3)
	for c := range planes {
		planes[c] = make([]uint8, size.X*size.Y)
		for y := range size.Y {
			row := figure.Pix[y*figure.Stride:]
			for x := range size.X {
				planes[c][y*size.X+x] = row[4*x+c]
			}
		}
	}
	return format.WritePNG(w, size.X, size.Y, planes...)
}
