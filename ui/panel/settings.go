package panel

import (
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/session"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// settingList holds the controls of one group's basic or advanced settings. It is rebuilt when the
// energy declares other settings.
type settingList struct {
	*fyne.Container
	editor   *model.Editor
	sequence *model.Sequence
	group    sfs.Group
	advanced bool

	// settings and signature, which identifies their declarations, are cached for cacheKey.
	cacheKey  settingsKey
	settings  []sfs.Setting
	signature string
}

type settingsKey struct {
	options    sfs.Options
	isSequence bool
}

func newSettingList(context Context, editor *model.Editor, sequence *model.Sequence, group sfs.Group, advanced bool) *settingList {
	l := &settingList{editor: editor, sequence: sequence, group: group, advanced: advanced}
	l.Container = widget.Dynamic(func() string { l.update(); return l.signature }, func() fyne.CanvasObject {
		column := widget.Column(3)
		for _, setting := range l.settings {
			column.Objects = append(column.Objects, settingControl{context, editor, setting}.build())
		}
		return column
	})
	return l
}

func (l *settingList) update() {
	key := settingsKey{l.editor.Options(), l.sequence.IsOpen()}
	if key == l.cacheKey {
		return
	}
	l.cacheKey, l.signature = key, ""
	l.settings = slices.DeleteFunc(key.options.Settings(), func(s sfs.Setting) bool {
		return s.Group != l.group || s.Advanced != l.advanced || s.Name == "temporal-weight" && !key.isSequence
	})
	var signature strings.Builder
	for _, s := range l.settings {
		fmt.Fprintln(&signature, s.Name, s.Label, s.Help, s.Default, s.Min, s.Max, s.Choices)
	}
	l.signature = signature.String()
}

func (l *settingList) hasSettings() bool {
	l.update()
	return len(l.settings) > 0
}

// settingControl builds the controls of one setting.
type settingControl struct {
	context Context
	editor  *model.Editor
	setting sfs.Setting
}

func (c settingControl) format() string { return c.setting.Format(new(c.editor.Options())) }

func (c settingControl) value() float64 { return c.setting.Number(new(c.editor.Options())) }

func (c settingControl) defaultValue() float64 {
	options := c.editor.Options()
	c.setting.Reset(&options)
	return c.setting.Number(&options)
}

func (c settingControl) parse(text string) {
	c.editor.EditOptions(model.NoMerge, func(options *sfs.Options) {
		if err := c.setting.Parse(options, text); err != nil {
			c.context.Status.ShowError(err)
		}
	})
}

func (c settingControl) build() fyne.CanvasObject {
	s := c.setting
	if len(s.Choices) > 0 {
		return widget.Labelled(s.Label, labelWidth, widget.NewRadioGroup(s.Help, s.Choices, c.format, c.parse))
	}
	defaultValue := c.defaultValue()
	field, slider := widget.NewField(s.Help, valueWidth, c.format, c.parse), c.newSlider(defaultValue)
	field.Content = func() (string, widget.Style) {
		if c.value() == 0 && s.Min == 0 && s.Group != sfs.ParametersGroup {
			return "off", widget.Style{Colour: widget.Muted, Align: fyne.TextAlignTrailing}
		}
		return c.format(), widget.Style{Align: fyne.TextAlignTrailing}
	}
	reset := widget.WithMinSize(widget.RowHeight+4, 0, widget.VisibleWhen(func() bool { return c.value() != defaultValue },
		widget.NewButton("", widget.ResetIcon, "Back to "+s.Default, func() { c.parse(s.Default) })))
	title := widget.Row(0, widget.Stretch(widget.NewDrawing(0, 0, func(p *widget.Painter) { p.Text(p.Rect, s.Label, widget.Style{}) })), reset, field)
	switch {
	case s.Group == sfs.ParametersGroup:
		return widget.Column(0, title, slider)
	case s.Group != sfs.WeightsGroup || s.Advanced:
		return widget.Labelled(s.Label, labelWidth, widget.Row(0, widget.Stretch(slider), reset, field))
	}
	summary := strings.TrimSuffix(s.Help, ".") // up to the first clause; the tooltip has the rest
	if end := strings.IndexAny(summary, ";,"); end >= 0 {
		summary = summary[:end]
	}
	return widget.Column(0, title, slider, widget.NewDrawing(0, 16, func(p *widget.Painter) {
		p.Text(widget.Rect{Y: -2, W: p.W, H: 14}, summary, widget.Style{Colour: widget.Muted, Small: true})
	}))
}

func (c settingControl) newSlider(defaultValue float64) *widget.Slider {
	// A max-depth of 0 means no limit, so it belongs at the right end.
	zeroIsUnlimited := c.setting.Name == "max-depth"
	slider := widget.NewSlider(c.setting.Help, func() float64 {
		if value := c.value(); value > 0 || !zeroIsUnlimited {
			return c.scale().toPosition(value)
		}
		return 1
	}, func(position float64) {
		scale := c.scale()
		value := scale.toValue(position)
		if zeroIsUnlimited {
			value = max(value, scale.Min)
		}
		if zeroIsUnlimited && position == 1 || defaultValue > 0 && position == scale.toPosition(defaultValue) {
			value = defaultValue
		}
		c.editor.EditOptions(c.setting.Name, func(options *sfs.Options) { c.setting.SetNumber(options, value) })
	})
	slider.OnRelease = c.editor.EndMerge
	if defaultValue > 0 {
		slider.SnapPosition = c.scale().toPosition(defaultValue)
	}
	return slider
}

// SliderZeroZone is the fraction at the left of a logarithmic slider that stands for the value 0.
const SliderZeroZone = 0.04

// sliderScale maps a setting's values to slider positions in [0, 1].
type sliderScale struct {
	chart.Scale
	zeroZone float64
}

func (c settingControl) scale() sliderScale {
	s := c.setting
	if s.LogFrom == 0 {
		return sliderScale{Min: s.Min, Max: s.Max}
	}
	scale := sliderScale{Min: s.LogFrom, Max: s.Max, Log: true}
	if s.Min < s.LogFrom {
		scale.zeroZone = SliderZeroZone
	}
	// The depth limits span the frame's depths, not their whole valid range.
	if depths := c.editor.Document().DepthRange; (s.Name == "min-depth" || s.Name == "max-depth") && !depths.IsZero() {
		scale.Range = depths
	}
	return scale
}

func (s sliderScale) toPosition(value float64) float64 {
	if s.Log && value < s.Min {
		return 0
	}
	return s.zeroZone + (1-s.zeroZone)*s.Position(value)
}

func (s sliderScale) toValue(position float64) float64 {
	if position < s.zeroZone/2 {
		return 0
	}
	return session.RoundForDisplay(s.Value(max(0, position-s.zeroZone) / (1 - s.zeroZone)))
}
