package dialog

import (
	"context"
	"io"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/render/figure"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// newToggleGrid returns a toggle for each option, which adds it to the end of selected or removes it.
func newToggleGrid(options []string, getLabel func(string) string, selected *[]string) fyne.CanvasObject {
	grid := container.NewGridWithColumns(4)
	for _, option := range options {
		grid.Add(widget.NewToggle(getLabel(option), "", "", func() bool { return slices.Contains(*selected, option) }, func() {
			if index := slices.Index(*selected, option); index < 0 {
				*selected = append(*selected, option)
			} else if len(*selected) > 1 {
				*selected = slices.Delete(*selected, index, index+1)
			}
		}))
	}
	return grid
}

// ShowFigure asks where to save a grid of results by layers, as PNG.
func (s *Save) ShowFigure(renderer *render.Renderer, m *model.Model) {
	settings := m.NewFigureSettings()
	getLayerLabel := func(name string) string {
		if name == figure.Shape {
			return "Shape"
		}
		return sfs.FindLayer(name).Label
	}
	const labelWidth = 70
	options := widget.Column(6,
		widget.Labelled("Columns", labelWidth, newToggleGrid(settings.AvailableColumns, func(name string) string { return name }, &settings.Columns)),
		widget.Labelled("Rows", labelWidth, newToggleGrid(settings.AvailableLayers, getLayerLabel, &settings.Layers)),
		widget.Labelled("Style", labelWidth, widget.Row(6,
			widget.NewRadioGroup("The background.", figure.ListBackgrounds(), func() string { return string(settings.Background) },
				func(name string) { settings.Background = figure.Background(name) }),
			widget.NewToggle("Colour bars", "", "One for each row, shared by its panels.", func() bool { return settings.ColourBars },
				func() { settings.ColourBars = !settings.ColourBars }),
			widget.NewToggle("Inset", "", "Magnifies the surroundings of the probed pixel. Click one in a pane first.", func() bool { return settings.HasInset },
				func() { settings.HasInset = !settings.HasInset }).EnabledWhen(func() bool { return m.Probe.Pinned != model.NoPixel }),
		)),
		s.newSizeRow(&settings.PanelSize),
	)
	s.Show("Save a figure; the size is that of each panel", s.exporter.FileStem()+"-figure.png", options, func(target model.SaveTarget) {
		refs, withFigure := m.PrepareFigure(settings)
		s.exporter.WriteFile(target, refs, func(_ context.Context, w io.Writer, _ func(float64)) error {
			return withFigure(func(f figure.Figure) error { return renderer.WriteGrid(w, f) })
		})
	})
}
