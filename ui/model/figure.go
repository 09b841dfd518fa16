package model

import (
	"image"
	"slices"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/figure"
	"github.com/chiaro/chiaro/sfs"
)

// The names of a figure's columns that are not in the list of results.
const inputColumn, currentColumn, truthColumn = "Input", "Chiaro", "Truth"

// FigureSettings selects a figure's contents. Columns and Layers are in the order of the figure.
type FigureSettings struct {
	AvailableColumns, Columns []string
	AvailableLayers, Layers   []string
	PanelSize                 image.Point
	Background                figure.Background
	ColourBars                bool
	// HasInset magnifies the surroundings of the probed pixel.
	HasInset bool
}

// NewFigureSettings returns a figure of every result of the open frame, in its shape and the active
// pane's layer. The solver must have a snapshot.
func (m *Model) NewFigureSettings() FigureSettings {
	snapshot := m.Solver.Snapshot()
	s := FigureSettings{
		AvailableColumns: []string{inputColumn}, AvailableLayers: []string{figure.Shape}, Layers: []string{figure.Shape},
		PanelSize: figure.DefaultPanelSize(snapshot.Width, snapshot.Height), Background: figure.White, ColourBars: true, HasInset: m.Probe.Pinned != NoPixel,
	}
	for _, result := range m.Results.list {
		if m.Results.IsComparable(result) {
			s.AvailableColumns = append(s.AvailableColumns, result.Name)
		}
	}
	// A result with the name of a built-in column takes its place.
	for _, name := range []string{currentColumn, truthColumn} {
		if !slices.Contains(s.AvailableColumns, name) && (name != truthColumn || snapshot.Frame.Truth != nil) {
			s.AvailableColumns = append(s.AvailableColumns, name)
		}
	}
	s.Columns = slices.Clone(s.AvailableColumns)
	active := m.Views.ActivePane().View
	for _, layer := range []*sfs.Layer{sfs.NormalsLayer, sfs.DepthLayer, sfs.DifferenceLayer, sfs.ImageLayer, sfs.NormalErrorLayer, sfs.DepthErrorLayer, sfs.FindLayer(active.Layer)} {
		if layer != nil && snapshot.Has(layer) && !slices.Contains(s.AvailableLayers, layer.Name) {
			s.AvailableLayers = append(s.AvailableLayers, layer.Name)
		}
	}
	if !active.Untextured && slices.Contains(s.AvailableLayers, active.Layer) {
		s.Layers = append(s.Layers, active.Layer)
	} else if snapshot.Has(sfs.NormalErrorLayer) {
		s.Layers = append(s.Layers, sfs.NormalErrorLayer.Name)
	}
	return s
}

// PrepareFigure captures the results and the active pane's view. While refs are held, any goroutine
// may call withFigure, which calls its argument with the complete figure.
func (m *Model) PrepareFigure(s FigureSettings) (refs SnapshotRefs, withFigure func(use func(figure.Figure) error) error) {
	current, backend := m.Solver.Snapshot(), m.Solver.State.Backend
	f := figure.Figure{Layers: slices.Clone(s.Layers), View: m.Views.ActivePane().View, PanelSize: s.PanelSize, Background: s.Background, ColourBars: s.ColourBars}
	f.View.Range = chart.Range{} // it is of one layer
	if pixel := m.Probe.Pinned; s.HasInset && pixel != NoPixel {
		f.Insets = []figure.Inset{{X: (float64(pixel.X) + 0.5) / float64(current.Width), Y: (float64(pixel.Y) + 0.5) / float64(current.Height), Side: figure.DefaultInsetSide}}
	}
	for _, name := range s.Columns {
		column := figure.Column{Name: name}
		if index := slices.IndexFunc(m.Results.list, func(r *Result) bool { return r.Name == name && m.Results.IsComparable(r) }); index >= 0 {
			column.Snapshot = m.Results.list[index].Run.Snapshot
		} else if name == currentColumn {
			column.Snapshot = current
		}
		f.Columns, refs = append(f.Columns, column), append(refs, column.Snapshot)
	}
	frame := current.Frame
	return Retain(refs...), func(use func(figure.Figure) error) (err error) {
		f := f
		f.Columns = slices.Clone(f.Columns)
		for i, column := range f.Columns {
			if column.Snapshot != nil {
				continue
			}
			depth := map[string]*sfs.Map{inputColumn: frame.Depth, truthColumn: frame.Truth}[column.Name]
			if f.Columns[i], err = figure.NewDepthColumn(column.Name, frame, depth, backend); err != nil {
				return err
			}
			defer f.Columns[i].Snapshot.Release()
		}
		return use(f)
	}
}
