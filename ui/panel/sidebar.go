package panel

import (
	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// GroupHeader is what a section of the sidebar shows above its settings.
type GroupHeader struct {
	// Summary, if not nil, gives the text beside the section's title.
	Summary func() string
	Content fyne.CanvasObject
}

// Sidebar has one section for each group of settings, in the order of the pipeline.
type Sidebar struct{ *fyne.Container }

// NewSidebar returns a sidebar. Its controls follow the declarations of the document's energy.
func NewSidebar(context Context, editor *model.Editor, sequence *model.Sequence, headers map[sfs.Group]GroupHeader) *Sidebar {
	column := widget.Column(0)
	for _, group := range sfs.Groups {
		var rows []fyne.CanvasObject
		if content := headers[group].Content; content != nil {
			rows = append(rows, content)
		}
		basic, advanced := newSettingList(context, editor, sequence, group, false), newSettingList(context, editor, sequence, group, true)
		rows = append(rows, widget.VisibleWhen(basic.hasSettings, basic.Container),
			widget.VisibleWhen(advanced.hasSettings, widget.Collapsible("Advanced", context.Notify, advanced.Container)))
		hasRows := func() bool { return headers[group].Content != nil || basic.hasSettings() || advanced.hasSettings() }
		column.Add(widget.VisibleWhen(hasRows, widget.Section(string(group), headers[group].Summary, context.Notify, rows...)))
	}
	return &Sidebar{column}
}

// Presets has one button for each preset of the weights.
type Presets struct{ *fyne.Container }

// NewPresets returns the preset buttons. The preset that matches the options is selected.
func NewPresets(editor *model.Editor) *Presets {
	var buttons []*widget.Button
	for _, preset := range sfs.Presets {
		isApplied := func() bool {
			options := editor.Options()
			preset.Apply(&options)
			return options == editor.Options()
		}
		buttons = append(buttons, widget.NewToggle(capitalise(preset.Name), "", preset.Help, isApplied, func() { editor.EditOptions(model.NoMerge, preset.Apply) }))
	}
	return &Presets{widget.NewSegmentedControl(buttons...)}
}
