package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs"
)

// Views holds the view settings and the viewport's interaction state, and resolves them to snapshots.
type Views struct {
	ViewSettings
	Tab Tab
	// Flipped is set while the key that swaps before and after is held.
	Flipped bool
	// Interacting is set while the camera or the lamp is being moved.
	Interacting bool
	// OnToolChange is called before the tool changes, to end a gesture in progress.
	OnToolChange func()

	services
	results          *Results
	tool             Tool
	showsFusion      bool
	needsCameraReset bool // fit the camera to the next snapshot of the current frame
	cameraWorker     Worker
	scrollGeneration int
	differences      map[differenceKey]difference
	differenceWorker Worker
}

// Tool returns the selected tool.
func (v *Views) Tool() Tool { return v.tool }

// SetTool selects a tool.
func (v *Views) SetTool(tool Tool) {
	v.OnToolChange()
	v.tool = tool
	v.solver.queueFetch() // applies a camera reset that a mask tool deferred
}

// ShowsFusion reports whether the viewport shows the fused model in place of the panes.
func (v *Views) ShowsFusion() bool { return v.showsFusion }

// ShowsLayout reports whether the viewport follows the view settings, which neither the fused model
// nor a mask tool does.
func (v *Views) ShowsLayout() bool { return !v.showsFusion && !v.tool.EditsMask() }

// OpenTab shows a page of the plot area.
func (v *Views) OpenTab(tab Tab) {
	const editorHeight = 300
	if v.Tab, v.PanelsHidden = tab, false; tab == TermsTab {
		v.PlotsHeight = max(v.PlotsHeight, editorHeight)
	}
}

// VisiblePanes returns the indices of the panes on screen, in row-major order.
func (v *Views) VisiblePanes() []int {
	switch {
	case v.showsFusion:
		return nil
	case v.tool.EditsMask():
		return []int{MainPane}
	}
	return v.Layout.paneIndices()
}

// IsAnyVisible reports whether matches holds for a visible pane, or for the left side of the wipe.
func (v *Views) IsAnyVisible(matches func(PaneSettings) bool) bool {
	indices := v.VisiblePanes()
	if v.IsWiping() {
		indices = append(indices, BeforePane)
	}
	return slices.ContainsFunc(indices, func(index int) bool {
		shown, _ := v.Resolve(index)
		return matches(shown)
	})
}

// ActivePane returns the settings that the inspector edits.
func (v *Views) ActivePane() *PaneSettings { return &v.Panes[v.ActiveIndex()] }

// ActiveIndex returns the index of the pane that the inspector edits.
func (v *Views) ActiveIndex() int {
	visible := slices.Contains(v.Layout.paneIndices(), v.Active) || v.Layout == WipePanes && v.Active == BeforePane
	if !visible || v.Panes[v.Active].Follows || v.tool.EditsMask() {
		return MainPane
	}
	return v.Active
}

// MeshFlag returns the active pane's choice between 3D and 2D. Both sides of a wipe use the main pane's.
func (v *Views) MeshFlag() *bool {
	if v.Layout == WipePanes {
		return &v.Panes[MainPane].View.Mesh
	}
	return &v.ActivePane().View.Mesh
}

// counterpart returns the "before" that p is compared with.
func (v *Views) counterpart(p PaneSettings) PaneSettings {
	switch _, shape, _ := p.View.Layers(); {
	case p.Baseline != "":
		p.SetLayer(sfs.ImageLayer)
	case p.Source != CurrentIteration:
		p.Source = CurrentIteration
	case v.results.Reference() != nil && (v.results.Reference().IsRun() || v.results.Reference().Run.Snapshot.Has(p.Layer())):
		p.Source = v.results.Reference().ID
	case shape == sfs.InputLayer:
		p.View.Layer = sfs.DepthLayer.Name
	case p.View.Untextured || p.Layer().Kind == sfs.DepthKind:
		p.View.Layer = sfs.InputLayer.Name
	case comparesWithStart(p.Layer()):
		p.Source = FirstIteration
	case p.Layer() == sfs.ImageLayer:
		p.SetLayer(sfs.InputLayer)
	default:
		p.SetLayer(sfs.ImageLayer) // explains a residual or a mask better than its value at iteration 0
	}
	return p
}

// comparesWithStart reports whether a layer's counterpart is the same layer at iteration 0.
func comparesWithStart(layer *sfs.Layer) bool {
	return layer.Kind == sfs.DepthKind || layer.Kind == sfs.NormalKind || layer == sfs.ShadingLayer || layer.NeedsTruth
}

// IsWiping reports whether the main pane is split. It is not if the layer has no counterpart of its own kind.
func (v *Views) IsWiping() bool {
	main := v.Panes[MainPane]
	hasCounterpart := !v.Panes[BeforePane].Follows || main.Baseline == "" &&
		(v.counterpart(main).Source != main.Source || main.View.Untextured || comparesWithStart(main.Layer()))
	return v.Layout == WipePanes && hasCounterpart && v.ShowsLayout()
}

// Resolve returns what the pane with the given index shows now, and the settings from which it takes
// its colour range.
func (v *Views) Resolve(index int) (shown, rangeSource PaneSettings) {
	rangeSource = v.Panes[index]
	if rangeSource.Follows {
		rangeSource = v.Panes[MainPane]
	}
	if v.Layout == WipePanes {
		rangeSource.View.Mesh = v.Panes[MainPane].View.Mesh
	}
	switch {
	case v.tool.EditsMask():
		rangeSource.Source, rangeSource.View.Mesh, rangeSource.View.Edges = CurrentIteration, false, true
		rangeSource.SetLayer(sfs.ImageLayer)
	case v.Panes[index].Follows != v.Flipped:
		if shown = v.counterpart(rangeSource); shown.Layer().Kind != rangeSource.Layer().Kind {
			rangeSource = shown
		}
		return shown, rangeSource
	}
	return rangeSource, rangeSource
}

// SnapshotOf returns a source's snapshot, or nil if it has none yet.
func (v *Views) SnapshotOf(source Source) *sfs.Snapshot {
	switch source {
	case CurrentIteration:
		return v.solver.Snapshot()
	case FirstIteration:
		return v.solver.State.Start
	}
	if result := v.results.Find(source); result != nil {
		return result.Run.Snapshot
	}
	return nil
}

// PaneSnapshot returns the snapshot that a pane with the given settings draws, or nil.
func (v *Views) PaneSnapshot(p PaneSettings) *sfs.Snapshot {
	if p.Baseline != "" {
		return v.differences[differenceKey{p.Source, p.Baseline}].snapshot
	}
	return v.SnapshotOf(p.Source)
}

// ActiveSnapshot returns the snapshot of the active pane, or nil.
func (v *Views) ActiveSnapshot() *sfs.Snapshot { return v.PaneSnapshot(*v.ActivePane()) }

// IsActiveReplayable reports whether the active pane shows a run, whose iterations can be repeated.
func (v *Views) IsActiveReplayable() bool {
	pane := v.ActivePane()
	result := v.results.Find(pane.Source)
	return pane.Baseline == "" && v.ActiveSnapshot() != nil && (result == nil || result.IsRun())
}

// SourceName returns the name of a source, which is empty for [CurrentIteration].
func (v *Views) SourceName(source Source) string {
	if result := v.results.Find(source); result != nil {
		return result.Name
	}
	if source == FirstIteration {
		return "Start"
	}
	return ""
}

// Title describes what a pane with the given settings shows.
func (v *Views) Title(p PaneSettings) string {
	layer, shape, _ := p.View.Layers()
	name, title := v.SourceName(p.Source), layer.Label
	if p.View.Untextured {
		title = strings.Replace(shape.Label, "depth", "surface", 1)
	}
	switch result := v.results.Find(p.Source); {
	case layer == sfs.DifferenceLayer && !p.View.Untextured && (p.Baseline != "" || name != ""):
		return cmp.Or(name, "Refined") + " - " + cmp.Or(v.SourceName(p.Baseline), "input")
	case name == "":
		return title
	case result != nil && !result.IsRun():
		title = strings.TrimPrefix(title, "Refined ")
	}
	return name + ": " + title
}

// AvailableLayers returns the energy's layers, except those that the open frame can never have.
func (v *Views) AvailableLayers() []*sfs.Layer {
	start, options := v.solver.State.Start, v.editor.Options()
	return slices.DeleteFunc(slices.Clone(options.Layers()), func(layer *sfs.Layer) bool {
		return start != nil && !start.Has(layer) && !v.solver.Snapshot().Has(layer)
	})
}

// CycleLayer selects, in the active pane, the next (step 1) or previous (step -1) layer that its snapshot has.
func (v *Views) CycleLayer(step int) {
	pane, snapshot, layers := v.ActivePane(), v.SnapshotOf(v.ActivePane().Source), v.AvailableLayers()
	index := slices.IndexFunc(layers, func(layer *sfs.Layer) bool { return layer.Name == pane.View.Layer })
	for range layers {
		if index = (max(index, 0) + step + len(layers)) % len(layers); snapshot != nil && snapshot.Has(layers[index]) {
			pane.SetLayer(layers[index])
			return
		}
	}
}

// removeSource resets the panes that refer to a removed result.
func (v *Views) removeSource(source Source) {
	for i := range v.Panes {
		if v.Panes[i].Source == source {
			v.Panes[i].Source = CurrentIteration
		}
		if v.Panes[i].Baseline == source {
			v.Panes[i].Baseline = ""
		}
	}
}
