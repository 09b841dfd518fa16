package viewport

import (
	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// menuItems returns the pane's menu: its source, its layer or difference, and saving.
func (p *Pane) menuItems() []*fyne.MenuItem {
	settings, shown, results := &p.views.Panes[p.index], p.resolve(), p.viewport.parts.Results
	newItem := func(label string, checked bool, change func()) *fyne.MenuItem {
		return &fyne.MenuItem{Label: label, Checked: checked, Action: func() {
			if settings.Follows {
				*settings = shown
				settings.Follows, settings.View.Surface = false, ""
			}
			change()
			p.views.Active = p.index
			p.viewport.parts.Loop.Notify()
		}}
	}
	var items []*fyne.MenuItem
	if p.index != model.MainPane {
		items = append(items, newItem("Before: follow the main pane", settings.Follows, func() { settings.Follows = true }))
	}
	addSource := func(label string, source model.Source) {
		item := newItem(label, !settings.Follows && settings.Source == source, func() { settings.Source = source })
		item.Disabled = p.views.SnapshotOf(source) == nil
		items = append(items, item)
	}
	addSource("This iteration", model.CurrentIteration)
	addSource("Iteration 0", model.FirstIteration)
	for _, result := range results.All() {
		addSource(result.Name, result.ID)
	}
	var layers, baselines []*fyne.MenuItem
	for _, layer := range p.views.AvailableLayers() {
		layers = append(layers, newItem(layer.Label, layer.Name == shown.View.Layer && shown.Baseline == "", func() { settings.SetLayer(layer) }))
	}
	baselines = append(baselines, newItem("The input", shown.Layer() == sfs.DifferenceLayer && shown.Baseline == "", func() { settings.SetLayer(sfs.DifferenceLayer) }))
	for _, result := range results.All() {
		if result.ID != shown.Source && results.IsComparable(result) {
			baselines = append(baselines, newItem(result.Name, shown.Baseline == result.ID, func() { settings.SetDifference(result.ID) }))
		}
	}
	items = append(items, fyne.NewMenuItemSeparator(), widget.NewSubmenu("Layer", layers), widget.NewSubmenu("Difference from", baselines))
	save := fyne.NewMenuItem("Save as PNG…", func() { p.viewport.OnSavePane(p.index) })
	save.Disabled = !p.viewport.CanDrawSnapshot()
	return append(items, fyne.NewMenuItemSeparator(), save)
}
