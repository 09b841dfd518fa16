package widget

import (
	"fmt"
	"hash/crc32"
	"image/color"

	"fyne.io/fyne/v2"
)

// Icon is an SVG path that is stroked in a 16x16 view box.
type Icon string

// The icons.
const (
	OrbitIcon     Icon = "M8 1.8 13.5 4.9V11.1L8 14.2 2.5 11.1V4.9ZM2.5 4.9 8 8 13.5 4.9M8 8V14.2"
	LightIcon     Icon = "M5.3 8A2.7 2.7 0 0 1 10.7 8A2.7 2.7 0 0 1 5.3 8M8 1.5V3M8 13V14.5M1.5 8H3M13 8H14.5M3.4 3.4 4.4 4.4M11.6 11.6 12.6 12.6M3.4 12.6 4.4 11.6M11.6 4.4 12.6 3.4"
	ProbeIcon     Icon = "M3.5 8A4.5 4.5 0 0 1 12.5 8A4.5 4.5 0 0 1 3.5 8M8 1.5V5.5M8 10.5V14.5M1.5 8H5.5M10.5 8H14.5"
	ObjectIcon    Icon = "M6.5 6.5 9.2 14 10.5 10.5 14 9.2ZM2 5V2H5M9 2H12V5M2 9V12H5"
	BrushIcon     Icon = "M14 2 7 7.3 8.7 9ZM6.3 9C3.3 8.6 4.6 12.4 2 13.2 5 14.8 8.2 13 7.6 10.3Z"
	OneIcon       Icon = "M2 3H14V13H2Z"
	WipeIcon      Icon = "M2 3H14V13H2ZM10.5 3 5.5 13"
	TwoIcon       Icon = "M2 3H14V13H2ZM8 3V13"
	FourIcon      Icon = "M2 3H14V13H2ZM8 3V13M2 8H14"
	PinIcon       Icon = "M5 2H11M6 2V6.5L3.8 9.8H12.2L10 6.5V2M8 9.8V14.5"
	FitIcon       Icon = "M2 5.5V2H5.5M10.5 2H14V5.5M14 10.5V14H10.5M5.5 14H2V10.5"
	SensorIcon    Icon = "M1.8 5H4.8L6 3H10L11.2 5H14.2V13H1.8ZM5.8 8.7A2.2 2.2 0 0 1 10.2 8.7A2.2 2.2 0 0 1 5.8 8.7"
	PlayIcon      Icon = "M4.5 2.8 13 8 4.5 13.2Z"
	PauseIcon     Icon = "M4.2 3H6.2V13H4.2ZM9.8 3H11.8V13H9.8Z"
	StartIcon     Icon = "M3.5 3.5V12.5M12.5 3.5 6 8 12.5 12.5Z"
	BackIcon      Icon = "M10 3.5 5.5 8 10 12.5"
	NextIcon      Icon = "M6 3.5 10.5 8 6 12.5"
	DownIcon      Icon = "M4.8 6.5 8 9.7 11.2 6.5"
	CollapseIcon  Icon = "M4.8 9.5 8 6.3 11.2 9.5"
	RightIcon     Icon = "M6.5 4.8 9.7 8 6.5 11.2"
	UpIcon        Icon = "M8 13V3M3.8 7.2 8 3 12.2 7.2"
	ResetIcon     Icon = "M3.9 6.2A4.4 4.4 0 1 1 4 10.1M3.5 3.2V6.4H6.7"
	LockIcon      Icon = "M3.5 7.5H12.5V13.5H3.5ZM5.5 7.5V5A2.5 2.5 0 0 1 10.5 5V7.5"
	CloseIcon     Icon = "M4.5 4.5 11.5 11.5M11.5 4.5 4.5 11.5"
	DirectoryIcon Icon = "M1.8 3.5H6L7.5 5.2H14.2V12.8H1.8Z"
	FileIcon      Icon = "M4 2H9.5L12.5 5V14H4ZM9.5 2V5H12.5"
	ExportIcon    Icon = "M8 10V2M5 5 8 2 11 5M2.8 9.5V13.5H13.2V9.5"
	GripIcon      Icon = "M5.8 5 2.8 8 5.8 11M10.2 5 13.2 8 10.2 11"
)

type colouredIcon struct {
	icon   Icon
	colour color.Color
	scale  float32
}

// newResource returns the icon as SVG. Fyne takes the stroke width in pixels, so it depends on the scale.
func (i colouredIcon) newResource() fyne.Resource {
	c := color.NRGBAModel.Convert(i.colour).(color.NRGBA)
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="%s" fill="none" `+
		`stroke="#%02x%02x%02x" stroke-width="%g" stroke-linecap="round" stroke-linejoin="round"/></svg>`, i.icon, c.R, c.G, c.B, 1.25*i.scale)
	// Fyne caches rasterised icons by their names.
	return fyne.NewStaticResource(fmt.Sprintf("%08x.svg", crc32.ChecksumIEEE(svg)), svg)
}
