package panel

import (
	"image"
	"math"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/energy/wu"
	"github.com/chiaro/chiaro/sfs/session"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Light shows the light's spherical harmonics coefficients beside a sphere under that light.
type Light struct {
	*fyne.Container
	status *model.Status
	editor *model.Editor
	solver *model.Solver

	sphere      *image.RGBA
	sphereLight sfs.Light
	notes       string
}

const sphereDiameter = 72

// NewLight returns the light panel. Typing a coefficient fixes the light.
func NewLight(context Context, editor *model.Editor, solver *model.Solver) *Light {
	p := &Light{status: context.Status, editor: editor, solver: solver}
	rows := []*fyne.Container{widget.Row(4), widget.Row(4), widget.Row(4)}
	for i, basis := range sfs.LightBasis {
		field := widget.NewField("Multiplies "+basis+". Typing a value fixes the light.", valueWidth,
			func() string { return strconv.FormatFloat(session.RoundForDisplay(p.light()[i]), 'g', -1, 64) },
			func(text string) { p.setCoefficient(i, text) })
		field.Content = func() (string, widget.Style) {
			return formatCoefficient(p.light()[i]), widget.Style{Small: true, Align: fyne.TextAlignTrailing}
		}
		rows[i/3].Objects = append(rows[i/3].Objects, widget.Stretch(field))
	}
	refit := widget.NewButton("Fit the light again", widget.ResetIcon, "Discards the typed coefficients.",
		func() { editor.EditOptions(model.NoMerge, func(options *sfs.Options) { options.Light = nil }) }).WithVariant(widget.Solid)
	p.Container = widget.Column(3,
		widget.Row(4, widget.NewDrawing(sphereDiameter+6, sphereDiameter, p.drawSphere), widget.Stretch(widget.Column(2, rows[0], rows[1], rows[2]))),
		widget.VisibleWhen(func() bool { return editor.Options().Light != nil }, refit),
		widget.Paragraph(widget.Style{Colour: widget.Accent, Small: true}, sidebarTextWidth, p.notesText))
	return p
}

func formatCoefficient(value float64) string {
	if math.Abs(value) >= 10 {
		return widget.FormatNumber(value, 3)
	}
	return strconv.FormatFloat(value, 'f', 3, 64)
}

// Summary says where the light comes from.
func (p *Light) Summary() string {
	switch document := p.editor.Document(); {
	case document.Options.Light != nil:
		return "fixed"
	case p.editor.IsOpen() && wu.InputSetOf(document.Frame) != nil && document.Options.Energy == sfs.Wu:
		return "from the input"
	}
	return "fitted"
}

// light returns the fixed light, or else the fitted one.
func (p *Light) light() sfs.Light {
	switch fixed := p.editor.Options().Light; {
	case fixed != nil:
		return *fixed
	case p.solver.HasSnapshot():
		return p.solver.Snapshot().Light
	}
	return sfs.Light{}
}

func (p *Light) drawSphere(painter *widget.Painter) {
	rect := widget.Rect{Y: 2, W: sphereDiameter, H: sphereDiameter}
	if light, diameter := p.light(), painter.PixelSize(rect).X; p.sphere == nil || light != p.sphereLight || p.sphere.Rect.Dx() != diameter {
		p.sphereLight, p.sphere = light, chart.LightSphere(light, diameter)
	}
	painter.Image(rect, p.sphere)
}

// notesText returns the solver's notes. It keeps the last ones during a solve, so that the sliders
// below do not move.
func (p *Light) notesText() string {
	if p.solver.HasSnapshot() && !p.solver.State.Pending {
		p.notes = capitalise(strings.Join(p.solver.Snapshot().Notes, "\n"))
	}
	return p.notes
}

func (p *Light) setCoefficient(index int, text string) {
	value, ok := p.status.ParseNumber(text)
	if !ok {
		return
	}
	light := p.light()
	light[index] = value
	if err := light.Validate(); err != nil {
		p.status.ShowError(err)
		return
	}
	p.editor.EditOptions(model.NoMerge, func(options *sfs.Options) { options.Light = &light })
}
