package widget

import (
	"image"
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/theme"
)

// Rect is a rectangle within a control.
type Rect struct{ X, Y, W, H float32 }

// Contains reports whether p lies in the rectangle.
func (b Rect) Contains(p fyne.Position) bool {
	return p.X >= b.X && p.X < b.X+b.W && p.Y >= b.Y && p.Y < b.Y+b.H
}

// Inset returns the rectangle with a margin removed from each side.
func (b Rect) Inset(horizontal, vertical float32) Rect {
	return Rect{b.X + horizontal, b.Y + vertical, b.W - 2*horizontal, b.H - 2*vertical}
}

// SquareAround returns the square of the given side whose centre is (x, y).
func SquareAround(x, y, side float32) Rect { return Rect{x - side/2, y - side/2, side, side} }

// Painter draws a control. It reuses the canvas objects of the previous draw, in order.
type Painter struct {
	// Rect is the whole control.
	Rect
	// Scale is the number of pixels in one of Fyne's units.
	Scale float32

	objects []fyne.CanvasObject
	owned   []bool
	used    int
	icons   map[colouredIcon]fyne.Resource
}

// next returns the painter's next object. It creates one if the previous draw had another type at that index.
func (p *Painter) next[T fyne.CanvasObject](create func() T) T {
	if p.used < len(p.objects) && p.owned[p.used] {
		if o, ok := p.objects[p.used].(T); ok {
			p.used++
			return o
		}
	}
	o := create()
	p.put(o, true)
	return o
}

func (p *Painter) put(o fyne.CanvasObject, owned bool) {
	if p.used == len(p.objects) {
		p.objects, p.owned = append(p.objects, nil), append(p.owned, false)
	}
	p.objects[p.used], p.owned[p.used] = o, owned
	p.used++
}

func setBounds(o fyne.CanvasObject, b Rect) {
	if at := fyne.NewPos(b.X, b.Y); o.Position() != at {
		o.Move(at)
	}
	o.Resize(fyne.NewSize(max(b.W, 0), max(b.H, 0)))
}

// Place positions a child control and updates it.
func (p *Painter) Place(o fyne.CanvasObject, b Rect) {
	p.put(o, false)
	setBounds(o, b)
	Update(o)
}

// Fill paints a rectangle in one of the theme's colours.
func (p *Painter) Fill(b Rect, colour fyne.ThemeColorName, radius float32) {
	p.Shape(b, theme.Color(colour), nil, 0, radius)
}

// Outline draws a thin line around a rectangle.
func (p *Painter) Outline(b Rect, colour fyne.ThemeColorName, radius float32) {
	p.Shape(b, color.Transparent, theme.Color(colour), 1, radius)
}

// Shape draws a rounded rectangle in colours that need not be the theme's.
func (p *Painter) Shape(b Rect, fill, stroke color.Color, width, radius float32) {
	r := p.next(func() *canvas.Rectangle { return &canvas.Rectangle{} })
	r.FillColor, r.StrokeColor, r.StrokeWidth, r.CornerRadius = fill, stroke, width, radius
	setBounds(r, b)
}

// Line draws a straight line.
func (p *Painter) Line(from, to fyne.Position, colour color.Color, width float32) {
	l := p.next(func() *canvas.Line { return &canvas.Line{} })
	l.Position1, l.Position2, l.StrokeColor, l.StrokeWidth = from, to, colour, width
}

// Text draws one line, centred vertically and truncated to the rectangle, and returns its width.
func (p *Painter) Text(b Rect, text string, style Style) float32 {
	if style.Colour == "" {
		style.Colour = Foreground
	}
	t := p.next(func() *canvas.Text { return &canvas.Text{} })
	t.Text, t.Color, t.TextSize, t.TextStyle.Bold = style.Truncate(text, b.W), theme.Color(style.Colour), style.size(), style.Bold
	size := t.MinSize()
	b.X += (b.W - size.Width) * float32(style.Align) / 2 // leading, centre and trailing are 0, 1 and 2
	setBounds(t, Rect{p.snap(b.X), p.snap(b.Y + (b.H-size.Height)/2), size.Width, size.Height})
	return size.Width
}

func (p *Painter) snap(v float32) float32 { return float32(int(v*p.Scale+0.5)) / p.Scale }

// Icon draws an icon centred on (x, y).
func (p *Painter) Icon(icon Icon, x, y float32, colour fyne.ThemeColorName) {
	img := p.next(func() *canvas.Image { return &canvas.Image{} })
	setBounds(img, Rect{p.snap(x - IconSize/2), p.snap(y - IconSize/2), IconSize, IconSize})
	key := colouredIcon{icon, theme.Color(colour), p.Scale}
	if p.icons == nil {
		p.icons = map[colouredIcon]fyne.Resource{}
	}
	if p.icons[key] == nil {
		p.icons[key] = key.newResource()
	}
	if resource := p.icons[key]; img.Resource != resource {
		img.Resource = resource
		img.Refresh()
	}
}

// PixelSize returns the size of a rectangle in screen pixels.
func (p *Painter) PixelSize(b Rect) image.Point {
	return image.Pt(max(1, int(b.W*p.Scale+0.5)), max(1, int(b.H*p.Scale+0.5)))
}

// Image fills a rectangle with an image, which must not change while it is shown.
func (p *Painter) Image(b Rect, img *image.RGBA) {
	r := p.next(func() *canvas.Raster { return &canvas.Raster{} })
	setBounds(r, b)
	if r.Generator == nil || r.Generator(0, 0) != image.Image(img) {
		r.Generator = func(int, int) image.Image { return img }
		r.ScaleMode = canvas.ImageScaleSmooth
		if img.Rect.Size() == p.PixelSize(b) {
			r.ScaleMode = canvas.ImageScalePixels
		}
		r.Refresh()
	}
}
