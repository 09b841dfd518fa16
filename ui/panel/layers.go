package panel

import (
	"fmt"
	"math"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Layers lists the layers with the probe's values. A click shows a layer in the active pane.
type Layers struct {
	*fyne.Container
	context Context
	views   *model.Views
	probe   *model.Probe
}

// NewLayers returns the layer list.
func NewLayers(context Context, views *model.Views, probe *model.Probe) *Layers {
	p := &Layers{context: context, views: views, probe: probe}
	p.Container = widget.Section("Layers", p.summary, context.Notify, widget.NewList(p.listItems))
	return p
}

func (p *Layers) summary() string {
	reading := p.probe.Reading
	if reading.Values == nil {
		return "point to read values"
	}
	position := fmt.Sprintf("x %d  y %d", reading.Pixel.X, reading.Pixel.Y)
	if name := p.views.SourceName(reading.Source); name != "" {
		return name + " · " + position
	}
	return position
}

func (p *Layers) listItems() []widget.ListItem {
	var items []widget.ListItem
	pane := p.views.ActivePane()
	snapshot := p.views.SnapshotOf(pane.Source)
	for _, layer := range p.views.AvailableLayers() {
		items = append(items, widget.ListItem{
			Label: layer.Label, Tooltip: layer.Help, Value: FormatLayerValue(layer, p.probe.Reading.Values[layer.Name]),
			Selected: layer.Name == pane.View.Layer, Disabled: snapshot == nil || !snapshot.Has(layer),
			OnTap: func() {
				if p.views.Tool().EditsMask() {
					p.views.SetTool(model.OrbitTool)
				}
				p.views.ActivePane().SetLayer(layer)
				p.context.Notify()
			},
		})
	}
	return items
}

// FormatLayerValue formats a layer's channels at one pixel, with the unit. It returns "" for nil.
func FormatLayerValue(layer *sfs.Layer, channels []float32) string {
	switch {
	case channels == nil:
		return ""
	case math.IsNaN(float64(channels[0])) || layer.Kind == sfs.DepthKind && channels[0] == 0:
		return "–"
	case len(channels) == 3:
		return fmt.Sprintf("%.3f  %.3f  %.3f", channels[0], channels[1], channels[2])
	case layer.Kind == sfs.DepthKind:
		return fmt.Sprintf("%.5f %s", channels[0], layer.Unit)
	}
	return strings.TrimSpace(widget.FormatNumber(float64(channels[0]), 4) + " " + layer.Unit)
}
