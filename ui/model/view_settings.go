package model

import (
	"fmt"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
)

// ViewSettings says what the panes show and how they are arranged. It is saved with the state.
type ViewSettings struct {
	Layout Layout                  `json:"layout"`
	Panes  [PaneCount]PaneSettings `json:"panes"`
	// Active is the index of the pane that the inspector edits.
	Active int `json:"active"`
	// Wipe is the position of the wipe's divider, as a fraction of the width.
	Wipe float64 `json:"wipe"`
	// PlotsHeight is the height of the plot area, in Fyne's units.
	PlotsHeight  float32 `json:"drawer,omitempty"`
	PanelsHidden bool    `json:"bare"`
}

// Layout is an arrangement of panes.
type Layout string

// The layouts. A wipe shows the before pane inside the main pane.
const (
	OnePane   Layout = "one"
	WipePanes Layout = "wipe"
	TwoPanes  Layout = "two"
	FourPanes Layout = "four"
)

// Pane indices, and their number.
const (
	MainPane   = 0
	BeforePane = 1
	PaneCount  = 4
)

// paneIndices returns the layout's panes in row-major order, or nil for an unknown layout.
func (l Layout) paneIndices() []int {
	switch l {
	case OnePane, WipePanes:
		return []int{MainPane}
	case TwoPanes:
		return []int{BeforePane, MainPane}
	case FourPanes:
		return []int{BeforePane, MainPane, 2, 3}
	}
	return nil
}

// Source identifies a snapshot: one of the constants below, or the ID of a [Result].
type Source string

// The sources that refer to the current run.
const (
	CurrentIteration Source = ""
	FirstIteration   Source = "start"
)

// PaneSettings says what one pane shows.
type PaneSettings struct {
	Source Source    `json:"source,omitempty"`
	View   view.View `json:"view"`
	// Baseline, if not empty, is the result that the difference layer subtracts in place of the input.
	Baseline Source `json:"baseline,omitempty"`
	// Follows makes the pane show the "before" counterpart of the main pane, in place of Source and View.
	Follows bool `json:"follows,omitempty"`
}

// DefaultViewSettings returns a wipe between the input and the refined surface.
func DefaultViewSettings() ViewSettings {
	v := ViewSettings{Layout: WipePanes, Wipe: 0.5}
	for i := range v.Panes {
		v.Panes[i].View = view.Default()
	}
	v.Panes[BeforePane].Follows = true
	v.Panes[2].SetLayer(sfs.NormalsLayer)
	v.Panes[3].SetLayer(sfs.ResidualLayer("shading"))
	v.Panes[2].View.Mesh, v.Panes[3].View.Mesh = false, false
	return v
}

func (v ViewSettings) validate() error {
	if v.Layout.paneIndices() == nil || v.Active < 0 || v.Active >= len(v.Panes) || v.Panes[MainPane].Follows {
		return fmt.Errorf("there is no layout %q with active pane %d", v.Layout, v.Active)
	}
	for _, p := range v.Panes {
		if _, _, err := p.View.Layers(); err != nil {
			return err
		}
	}
	return nil
}

// SetLayer selects a layer and unlocks the colour range. A depth layer is shown untextured.
func (p *PaneSettings) SetLayer(layer *sfs.Layer) {
	p.View.Layer, p.View.Untextured, p.View.Range = layer.Name, layer.Kind == sfs.DepthKind, chart.Range{}
	p.Baseline = ""
}

// SetDifference selects the difference between the pane's source and a result.
func (p *PaneSettings) SetDifference(baseline Source) {
	p.SetLayer(sfs.DifferenceLayer)
	p.Baseline = baseline
}

// Layer returns the selected layer.
func (p PaneSettings) Layer() *sfs.Layer { return sfs.FindLayer(p.View.Layer) }
