package widget

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
)

// linearLayout arranges objects in a row or a column. Those wrapped by [Stretch] share the free space.
type linearLayout struct {
	gap      float32
	vertical bool
}

// Row arranges objects horizontally.
func Row(gap float32, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(linearLayout{gap, false}, objects...)
}

// Column arranges objects vertically.
func Column(gap float32, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(linearLayout{gap, true}, objects...)
}

// transpose swaps width and height in a column, so that the width is always along the main axis.
func (l linearLayout) transpose(s fyne.Size) fyne.Size {
	if l.vertical {
		return fyne.NewSize(s.Height, s.Width)
	}
	return s
}

func (l linearLayout) MinSize(objects []fyne.CanvasObject) fyne.Size {
	total := fyne.NewSize(-l.gap, 0)
	for _, o := range objects {
		if o.Visible() {
			size := l.transpose(o.MinSize())
			total = fyne.NewSize(total.Width+l.gap+size.Width, max(total.Height, size.Height))
		}
	}
	return l.transpose(total.Max(fyne.Size{}))
}

func (l linearLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	size = l.transpose(size)
	var at, stretched float32
	lengths, freeSpace := make([]float32, len(objects)), size.Width+l.gap
	for i, o := range objects {
		if o.Visible() {
			lengths[i] = l.transpose(o.MinSize()).Width
			freeSpace -= lengths[i] + l.gap
			stretched += stretchFactor(o)
		}
	}
	for i, o := range objects {
		if !o.Visible() {
			continue
		}
		length := lengths[i]
		if share := stretchFactor(o); share > 0 {
			length += float32(int(max(freeSpace, 0) * share / stretched))
		}
		corner, extent := l.transpose(fyne.NewSize(at, 0)), l.transpose(fyne.NewSize(length, size.Height))
		setBounds(o, Rect{corner.Width, corner.Height, extent.Width, extent.Height})
		at += length + l.gap
	}
}

// stackLayout gives every object the container's whole area.
type stackLayout struct{}

func (stackLayout) MinSize(objects []fyne.CanvasObject) fyne.Size {
	return layout.NewStackLayout().MinSize(objects)
}

func (stackLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	layout.NewStackLayout().Layout(objects, size)
}

type stretchLayout struct{ stackLayout }

func stretchFactor(o fyne.CanvasObject) float32 {
	c, ok := o.(*fyne.Container)
	if !ok {
		return 0
	}
	switch c.Layout.(type) {
	case stretchLayout:
		return 1
	case conditionalLayout:
		return stretchFactor(c.Objects[0])
	}
	return 0
}

// Stretch stacks objects in the free space of a row or a column. Without objects it is a flexible spacer.
func Stretch(objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(stretchLayout{}, objects...)
}

type conditionalLayout struct {
	stackLayout
	isVisible func() bool
}

// VisibleWhen hides o while isVisible returns false.
func VisibleWhen(isVisible func() bool, o fyne.CanvasObject) *fyne.Container {
	c := container.New(conditionalLayout{isVisible: isVisible}, o)
	c.Hidden = true // until the first update
	return c
}

type dynamicLayout struct {
	stackLayout
	getKey func() string
	build  func() fyne.CanvasObject
	key    string
}

// Dynamic returns a container whose content [Update] builds anew whenever getKey returns another value.
func Dynamic(getKey func() string, build func() fyne.CanvasObject) *fyne.Container {
	return container.New(&dynamicLayout{getKey: getKey, build: build})
}

func (l *dynamicLayout) rebuildIfChanged(c *fyne.Container) {
	if key := l.getKey(); key != l.key || len(c.Objects) == 0 {
		l.key, c.Objects = key, []fyne.CanvasObject{l.build()}
	}
}

// Pad puts a margin around o.
func Pad(horizontal, vertical float32, o fyne.CanvasObject) *fyne.Container {
	return container.New(layout.NewCustomPaddedLayout(vertical, vertical, horizontal, horizontal), o)
}

// WithMinSize gives o a minimum size.
func WithMinSize(width, height float32, o fyne.CanvasObject) *fyne.Container {
	return container.NewStack(Spacer(width, height), o)
}

// Spacer returns an empty object with a minimum size.
func Spacer(width, height float32) fyne.CanvasObject {
	return NewDrawing(width, height, func(*Painter) {})
}

// Divider returns a separator line for a row or a column.
func Divider() fyne.CanvasObject {
	return NewDrawing(1, 1, func(p *Painter) { p.Fill(p.Rect, Separator, 0) })
}
