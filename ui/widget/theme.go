package widget

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"golang.org/x/image/font/gofont/gomono"

	"github.com/chiaro/chiaro/render/chart"
)

// ThemeMode selects the light or the dark palette.
type ThemeMode string

// The theme modes.
const (
	SystemMode ThemeMode = ""
	LightMode  ThemeMode = "light"
	DarkMode   ThemeMode = "dark"
)

// The colours of the theme.
const (
	Foreground      = theme.ColorNameForeground
	Muted           = theme.ColorNamePlaceHolder
	Disabled        = theme.ColorNameDisabled
	Background      = theme.ColorNameBackground
	InputBackground = theme.ColorNameInputBackground
	Separator       = theme.ColorNameSeparator
	Hover           = theme.ColorNameHover
	Accent          = theme.ColorNamePrimary
	OnAccent        = theme.ColorNameForegroundOnPrimary
	Selection       = theme.ColorNameSelection
	MenuBackground  = theme.ColorNameMenuBackground
	ErrorColour     = theme.ColorNameError

	Track              fyne.ThemeColorName = "track"
	Overlay            fyne.ThemeColorName = "glass"
	ViewportBackground fyne.ThemeColorName = "scene"
)

// Sizes, in Fyne's units.
const (
	TextSize  = 12
	SmallText = 11
	RowHeight = 24
	Radius    = 5
	IconSize  = 16
)

// palette gives each colour for the light and the dark mode, as 0xRRGGBBAA.
var palette = map[fyne.ThemeColorName][2]uint32{
	Foreground:      {0x1f2329ff, 0xe4e6eaff},
	Muted:           {0x636b77ff, 0x99a0abff},
	Disabled:        {0xaab0b9ff, 0x5b616cff},
	Background:      {0xfcfcfdff, 0x1f2227ff},
	InputBackground: {0xeef0f3ff, 0x2b2f36ff},
	Separator:       {0xdfe2e7ff, 0x30343cff},
	Hover:           {0x1f232912, 0xffffff14},
	Accent:          {0xac5d07ff, 0xefb158ff},
	OnAccent:        {0xffffffff, 0x221804ff},
	Selection:       {0xe08a1e2e, 0xefb1582e},
	MenuBackground:  {0xffffffff, 0x282c33ff},
	ErrorColour:     {0xc2362fff, 0xf2857eff},
	Track:           {0xd3d7ddff, 0x414650ff},
	Overlay:         {0xfffffff0, 0x24282ef0},

	theme.ColorNameButton:            {0xeef0f3ff, 0x353a43ff},
	theme.ColorNameFocus:             {0xe08a1e2e, 0xefb1582e},
	theme.ColorNameInputBorder:       {0xdfe2e7ff, 0x414650ff},
	theme.ColorNameOverlayBackground: {0xfcfcfdff, 0x1f2227ff},
	theme.ColorNameScrollBar:         {0x1f232944, 0xffffff44},
	theme.ColorNameShadow:            {0x00000033, 0x00000080},

	theme.ColorNameScrollBarBackground: {0, 0},
}

var sizes = map[fyne.ThemeSizeName]float32{
	theme.SizeNameText:           TextSize,
	theme.SizeNameCaptionText:    SmallText,
	theme.SizeNameInnerPadding:   5,
	theme.SizeNameInlineIcon:     IconSize,
	theme.SizeNameInputRadius:    Radius,
	theme.SizeNameScrollBar:      8,
	theme.SizeNameScrollBarSmall: 3,
}

type modeTheme struct {
	fyne.Theme
	mode ThemeMode
}

// NewTheme returns the theme for a mode.
func NewTheme(mode ThemeMode) fyne.Theme { return modeTheme{theme.DefaultTheme(), mode} }

func (t modeTheme) Color(name fyne.ThemeColorName, variant fyne.ThemeVariant) color.Color {
	dark := t.mode == DarkMode || t.mode != LightMode && variant != theme.VariantLight
	if name == ViewportBackground {
		return chart.Background(dark)
	}
	column, variant := 0, theme.VariantLight
	if dark {
		column, variant = 1, theme.VariantDark
	}
	pair, ok := palette[name]
	if !ok {
		return t.Theme.Color(name, variant)
	}
	c := pair[column]
	plain := color.NRGBA{uint8(c >> 24), uint8(c >> 16), uint8(c >> 8), uint8(c)}
	if name != Foreground {
		return plain
	}
	// Fyne draws a menu's shortcuts with the low byte of 0.95 times this alpha, which for 0xffff is almost
	// transparent. 65400 looks opaque, and gives the shortcuts an opacity of 70%.
	const alpha = 65400
	r, g, b, _ := plain.RGBA()
	return color.RGBA64{uint16(r), uint16(g), uint16(b), alpha}
}

// monospaceFont replaces Fyne's, whose underscore lies below the line's texture and is invisible.
var monospaceFont = fyne.NewStaticResource("Go-Mono.ttf", gomono.TTF)

func (t modeTheme) Font(style fyne.TextStyle) fyne.Resource {
	if style.Monospace {
		return monospaceFont
	}
	return t.Theme.Font(style)
}

func (t modeTheme) Size(name fyne.ThemeSizeName) float32 {
	if size, ok := sizes[name]; ok {
		return size
	}
	return t.Theme.Size(name)
}

// IsDark reports whether the dark colours are in use.
func IsDark() bool { return theme.Color(ViewportBackground) == color.Color(chart.Background(true)) }
