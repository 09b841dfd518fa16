package widget

import (
	"cmp"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// Variant is a button's visual style.
type Variant int

// The variants.
const (
	Flat    Variant = iota // no background unless hovered
	Solid                  // a neutral background
	Primary                // the accent colour, for the default action
	Segment                // part of a segmented control
	Chip                   // translucent, for use above an image
)

// Button shows a label, an icon or both. Of its function fields only OnTap is required.
type Button struct {
	HoverControl
	Label   string
	Icon    Icon
	Variant Variant
	// Style sets the label's size and its default colour.
	Style Style
	// AlignLeft aligns the label left instead of centring it.
	AlignLeft bool
	OnTap     func()
	// Content, if not nil, supplies the label and the icon at each update.
	Content func() (string, Icon)
	// Selected highlights the button.
	Selected func() bool
	Enabled  func() bool

	hasMenu bool
}

// NewButton returns a flat button.
func NewButton(label string, icon Icon, tooltip string, tap func()) *Button {
	b := &Button{Label: label, Icon: icon, OnTap: tap}
	b.Tooltip = tooltip
	b.Init(b)
	return b
}

// WithVariant sets the button's variant and returns the button.
func (b *Button) WithVariant(variant Variant) *Button {
	b.Variant = variant
	return b
}

// EnabledWhen disables the button while enabled returns false, and returns the button.
func (b *Button) EnabledWhen(enabled func() bool) *Button {
	b.Enabled = enabled
	return b
}

// NewToggle returns a button that is selected while on returns true.
func NewToggle(label string, icon Icon, tooltip string, on func() bool, tap func()) *Button {
	b := NewButton(label, icon, tooltip, tap)
	b.Selected = on
	return b
}

// NewMenu returns a button that opens a menu.
func NewMenu(tooltip string, label func() string, items func() []*fyne.MenuItem) *Button {
	b := NewButton("", "", tooltip, nil).WithVariant(Solid)
	b.hasMenu, b.AlignLeft = true, true
	b.Content = func() (string, Icon) { return label(), "" }
	b.OnTap = func() { b.showMenu(items(), fyne.NewPos(0, b.Size().Height+2)) }
	return b
}

// NewSelect returns a drop-down menu that selects one of the options.
func NewSelect(tooltip string, options []string, get func() string, set func(string)) *Button {
	return NewMenu(tooltip, get, func() []*fyne.MenuItem {
		var items []*fyne.MenuItem
		for _, option := range options {
			items = append(items, &fyne.MenuItem{Label: option, Checked: option == get(), Action: func() { set(option) }})
		}
		return items
	})
}

// NewRadioGroup returns a segmented control that selects one of the options.
func NewRadioGroup(tooltip string, options []string, get func() string, set func(string)) *fyne.Container {
	var buttons []*Button
	for _, option := range options {
		buttons = append(buttons, NewToggle(option, "", tooltip, func() bool { return get() == option }, func() { set(option) }))
	}
	return NewSegmentedControl(buttons...)
}

// NewSwitch returns a segmented control for a boolean. The label on is selected while get returns true.
func NewSwitch(tooltip, on, off string, get func() bool, set func(bool)) *fyne.Container {
	return NewSegmentedControl(
		NewToggle(on, "", tooltip, get, func() { set(true) }),
		NewToggle(off, "", tooltip, func() bool { return !get() }, func() { set(false) }))
}

// NewSegmentedControl joins buttons in a row with one background.
func NewSegmentedControl(buttons ...*Button) *fyne.Container {
	row := Row(0)
	for _, b := range buttons {
		row.Objects = append(row.Objects, Stretch(b.WithVariant(Segment)))
	}
	return container.NewStack(NewDrawing(0, RowHeight, func(p *Painter) { p.Fill(p.Rect, InputBackground, Radius) }), row)
}

func (b *Button) content() (string, Icon) {
	if b.Content != nil {
		return b.Content()
	}
	return b.Label, b.Icon
}

// Text returns the button's current label.
func (b *Button) Text() string {
	label, _ := b.content()
	return label
}

const buttonMargin, iconWidth, arrowWidth = 8, IconSize + 5, 14

// Measure is part of [Drawable].
func (b *Button) Measure() fyne.Size {
	label, icon := b.content()
	if label == "" {
		return fyne.NewSize(RowHeight+4, RowHeight)
	}
	width := float32(int(b.Style.Width(label))) + 1 + 2*buttonMargin
	if icon != "" {
		width += iconWidth
	}
	if b.hasMenu {
		width += arrowWidth
	}
	return fyne.NewSize(width, RowHeight)
}

// Draw is part of [Drawable].
func (b *Button) Draw(p *Painter) {
	foreground, background, rect := cmp.Or(b.Style.Colour, Foreground), fyne.ThemeColorName(""), p.Rect
	enabled, on := b.Enabled == nil || b.Enabled(), b.Selected != nil && b.Selected()
	switch {
	case b.Variant == Segment && on:
		background, rect = Track, rect.Inset(2, 2)
		if !IsDark() {
			background = MenuBackground
		}
	case b.Variant == Segment:
		foreground, rect = Muted, rect.Inset(2, 2)
	case b.Variant == Chip && on:
		foreground, background = Accent, Overlay
	case on:
		foreground, background = Accent, Selection
	case b.Variant == Primary && enabled:
		foreground, background = OnAccent, Accent
	case b.Variant == Chip:
		background = Overlay
	case b.Variant != Flat:
		background = InputBackground
	}
	if background != "" {
		p.Fill(rect, background, Radius)
	}
	if !enabled {
		foreground = Disabled
	}
	label, icon := b.content()
	if label == "" {
		p.Icon(icon, p.W/2, p.H/2, foreground)
	} else {
		b.drawLabel(p, label, icon, foreground)
	}
	if b.Hovered && enabled {
		p.Fill(rect, Hover, Radius)
	}
}

func (b *Button) drawLabel(p *Painter, label string, icon Icon, foreground fyne.ThemeColorName) {
	text := p.Inset(buttonMargin, 0)
	if !b.AlignLeft {
		text.X += max(0, p.W-b.MinSize().Width) / 2
	}
	if icon != "" {
		p.Icon(icon, text.X+IconSize/2, p.H/2, foreground)
		text.X += iconWidth
	}
	if b.hasMenu {
		p.Icon(DownIcon, p.W-12, p.H/2, Muted)
		text.W -= arrowWidth
	}
	p.Text(text, label, Style{Colour: foreground, Small: b.Style.Small})
}

// Tapped is part of [fyne.Tappable].
func (b *Button) Tapped(*fyne.PointEvent) {
	b.HideTooltip()
	if b.Enabled == nil || b.Enabled() {
		b.OnTap()
	}
}
