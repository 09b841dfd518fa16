package dialog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

const exportLabelWidth = 70

// exportForm builds the options of the export dialog, which edit the exporter's selection.
type exportForm struct {
	save     *Save
	exporter *model.Exporter
	layers   []*sfs.Layer
}

// ShowExport asks what to export of the current snapshot, and where.
func (s *Save) ShowExport(views *model.Views) {
	form := exportForm{s, s.exporter, views.AvailableLayers()}
	if !slices.Contains(form.layerNames(), s.exporter.ArrayLayer) {
		s.exporter.ArrayLayer = sfs.NormalsLayer.Name
	}
	s.Show("Export", s.exporter.SuggestOutputName(), form.build(), s.exporter.WriteOutput)
}

// listOutputChoices returns the entries of the "What" menu. Name is a value of [model.Exporter.OutputName].
func listOutputChoices() []export.Output {
	const arrayHelp = "A layer of the iteration on the timeline, as float32 in its own unit."
	return slices.Concat([]export.Output{
		{Name: model.AllOutputs, Label: "Folder of results, as from chiaro refine", Help: "The mesh, the depth, the normal, albedo and shading maps, and run.json."},
	}, export.Outputs, []export.Output{
		{Name: model.NPYArray, Label: "Any layer (NPY)", Help: arrayHelp}, {Name: model.EXRArray, Label: "Any layer (EXR)", Help: arrayHelp},
	})
}

func (f exportForm) layerNames() (names []string) {
	for _, layer := range f.layers {
		names = append(names, layer.Name)
	}
	return names
}

// isSelected returns a condition that holds if the selected output's name has one of the prefixes.
func (f exportForm) isSelected(prefixes ...string) func() bool {
	return func() bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(f.exporter.OutputName, prefix) })
	}
}

// isWritten is isSelected, but also holds for a directory of results.
func (f exportForm) isWritten(prefixes ...string) func() bool {
	return func() bool { return f.exporter.OutputName == model.AllOutputs || f.isSelected(prefixes...)() }
}

func (f exportForm) build() fyne.CanvasObject {
	exporter, options, choices := f.exporter, &f.exporter.Options, listOutputChoices()
	selected := func() export.Output {
		return choices[slices.IndexFunc(choices, func(choice export.Output) bool { return choice.Name == exporter.OutputName })]
	}
	var labels []string
	for _, choice := range choices {
		labels = append(labels, choice.Label)
	}
	what := widget.NewSelect("", labels, func() string { return selected().Label }, func(label string) {
		exporter.OutputName = choices[slices.Index(labels, label)].Name
		f.save.setName(exporter.SuggestOutputName())
	})
	layer := widget.NewSelect("", f.layerNames(), func() string { return exporter.ArrayLayer }, func(name string) {
		exporter.ArrayLayer = name
		f.save.setName(exporter.SuggestOutputName())
	})
	voxelSize := widget.NewField("", 70, func() string { return strconv.FormatFloat(options.Voxel, 'g', -1, 64) }, func(text string) {
		if metres, ok := f.save.context.Status.ParseNumber(text); ok {
			options.Voxel = metres
		}
	})
	normalBits := widget.NewSwitch("", "8 bits", "16 bits", func() bool { return options.NormalBits == 8 }, func(isEight bool) {
		if options.NormalBits = 16; isEight {
			options.NormalBits = 8
		}
		f.save.context.Notify()
	})
	help := widget.Paragraph(widget.Style{Colour: widget.Muted, Small: true}, 460, func() string { return selected().Help })
	return widget.Column(4, labelled("What", what), widget.Row(0, widget.Spacer(exportLabelWidth, 0), help),
		widget.VisibleWhen(f.isSelected(model.NPYArray, model.EXRArray), labelled("Layer", layer)),
		widget.VisibleWhen(f.isWritten("mesh", "points"), f.newSurfaceOptions()),
		widget.VisibleWhen(f.isWritten("mesh"), labelled("Simplify", withHint(f.save.newSimplifyField(), simplifyHint))),
		widget.VisibleWhen(f.isSelected("points"), labelled("Thin to", withHint(voxelSize, "metres a voxel; 0 keeps every point"))),
		widget.VisibleWhen(f.isWritten("normals.png"), labelled("Normals", widget.Row(0, normalBits))))
}

const simplifyHint = "to faces (100000), a share of them (5%), or a tolerance (0.5mm)"

// newSimplifyField returns the field for the target of mesh simplification.
func (s *Save) newSimplifyField() *widget.Field {
	target := &s.exporter.Options.Simplify
	field := widget.NewField("", 70, func() string { return target.String() }, func(text string) {
		parsed := *target
		if err := parsed.Set(strings.TrimSpace(text)); err != nil {
			s.context.Status.ShowError(err)
			return
		}
		*target = parsed
	})
	field.Content = func() (string, widget.Style) {
		return cmp.Or(target.String(), "off"), widget.Style{Align: fyne.TextAlignTrailing}
	}
	return field
}

func labelled(label string, control fyne.CanvasObject) fyne.CanvasObject {
	return widget.Labelled(label, exportLabelWidth, control)
}

func withHint(control fyne.CanvasObject, hint string) fyne.CanvasObject {
	return widget.Row(6, control, widget.Label(widget.Style{Colour: widget.Muted}, hint))
}

func (f exportForm) newSurfaceOptions() fyne.CanvasObject {
	options, notify := &f.exporter.Options, f.save.context.Notify
	twoColumns := func(left, right fyne.CanvasObject) fyne.CanvasObject {
		return container.NewGridWithColumns(2, left, widget.Row(0, widget.Spacer(14, 0), widget.Stretch(right)))
	}
	colour := widget.NewSelect("", append([]string{export.NoColour}, f.layerNames()...),
		func() string { return options.Colour }, func(name string) { options.Colour = name; notify() })
	axes := widget.NewRadioGroup("", []string{string(export.OpenGLAxes), string(export.CameraAxes)},
		func() string { return string(options.Axes) }, func(name string) { options.Axes = export.Axes(name); notify() })
	encoding := widget.NewSwitch("", "binary", "ASCII", func() bool { return !options.ASCII }, func(isBinary bool) { options.ASCII = !isBinary; notify() })
	return widget.Column(4, twoColumns(labelled("Colour", colour), labelled("Axes", axes)),
		widget.VisibleWhen(f.isWritten("mesh.ply", "points"), twoColumns(labelled("Scalars", f.newScalarsMenu()), labelled("PLY", encoding))))
}

func (f exportForm) newScalarsMenu() fyne.CanvasObject {
	options := &f.exporter.Options
	return widget.NewMenu("", func() string {
		if len(options.Scalars) > 1 {
			return strconv.Itoa(len(options.Scalars)) + " layers"
		}
		return cmp.Or(strings.Join(options.Scalars, ""), "none")
	}, func() (items []*fyne.MenuItem) {
		for _, layer := range f.layers {
			if layer.Channels() != 1 {
				continue
			}
			isSelected := slices.Contains(options.Scalars, layer.Name)
			items = append(items, &fyne.MenuItem{Label: layer.Label, Checked: isSelected, Action: func() {
				options.Scalars = slices.DeleteFunc(slices.Clone(options.Scalars), func(name string) bool { return name == layer.Name })
				if !isSelected {
					options.Scalars = append(options.Scalars, layer.Name)
				}
				f.save.context.Notify()
			}})
		}
		return items
	})
}
