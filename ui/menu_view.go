package ui

import (
	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
)

func (w *window) defineViewMenu() menuDefinition {
	views := w.Views
	// toggle completes an action that negates a flag.
	toggle := func(flag func() *bool, a action.Action) action.Action {
		a.Checked, a.Run = func() bool { return *flag() }, func() { *flag() = !*flag() }
		return a
	}
	// toggleAll completes an action that negates a flag in every pane.
	toggleAll := func(flag func(*view.View) *bool, a action.Action) action.Action {
		a.Checked = func() bool { return *flag(&views.Panes[model.MainPane].View) }
		a.Run = func() {
			value := !a.Checked()
			views.UpdateAll(func(v *view.View) { *flag(v) = value })
		}
		return a
	}
	showsMesh := func() bool {
		return w.showsLayout() && views.IsAnyVisible(func(p model.PaneSettings) bool { return p.View.Mesh })
	}
	return menuDefinition{label: "View", groups: [][]action.Action{{
		{ID: action.NextLayer, Label: "Next layer", Key: fyne.KeyDown, Enabled: w.showsLayout, Run: func() { views.CycleLayer(1) }},
		{ID: action.PreviousLayer, Label: "Previous layer", Key: fyne.KeyUp, Enabled: w.showsLayout, Run: func() { views.CycleLayer(-1) }},
		toggle(views.MeshFlag, action.Action{ID: action.ToggleMesh, Label: "On the mesh", Key: fyne.KeyM, Enabled: w.showsLayout}),
		toggle(func() *bool { return &w.activeView().Untextured }, action.Action{
			ID: action.ToggleUntextured, Label: "Shape without colour", Key: fyne.KeyC, Enabled: func() bool { return w.showsLayout() || views.ShowsFusion() },
		}),
		{
			ID: action.LockRange, Label: "Lock the colour range", Key: fyne.KeyK, Help: "Keeps it the same across iterations and runs.",
			Enabled: w.viewport.HasColourRange, Checked: func() bool { return !views.ActivePane().View.Range.IsZero() }, Run: w.toggleRangeLock,
		},
	}, {
		toggleAll(func(v *view.View) *bool { return &v.Wireframe }, action.Action{
			ID: action.ToggleWireframe, Label: "Wireframe", Key: fyne.KeyW, Help: "The mesh's edges, once it is near enough.", Enabled: showsMesh,
		}),
		toggleAll(func(v *view.View) *bool { return &v.Antialias }, action.Action{ID: action.ToggleAntialias, Label: "Anti-aliasing", Enabled: w.showsSnapshot}),
		toggle(func() *bool { return &views.ActivePane().View.Edges }, action.Action{
			ID: action.ToggleEdges, Label: "Depth edges", Key: fyne.KeyE, Enabled: w.showsLayout,
			Help: "Drawn over the image, they show whether it is registered to the depth.",
		}),
		{
			ID: action.ToggleGrazingLight, Label: "Grazing light", Key: fyne.KeyG, Help: "A low lamp brings out fine relief.",
			Enabled: w.isLampVisible, Checked: w.isLampGrazing, Run: w.toggleGrazingLamp,
		},
	}, {
		{ID: action.FitCamera, Label: "Fit the view", Key: fyne.KeyF, Enabled: w.Solver.HasSnapshot, Run: w.chooseByView(views.FitCamera, w.Fusion.FitCamera)},
		{
			ID: action.ViewFromSensor, Label: "View from the sensor", Key: fyne.KeyV, Run: w.chooseByView(views.ViewFromSensor, w.Fusion.ViewFromFrame),
			Enabled: func() bool { return w.showsSnapshot() || views.ShowsFusion() && w.Fusion.CanViewFromFrame() },
		},
	}, {
		toggle(func() *bool { return &views.PanelsHidden }, action.Action{ID: action.HidePanels, Label: "Hide the panels", Key: fyne.KeyH}),
		{ID: action.ChooseTheme, Label: "Theme", Submenu: w.listThemeItems},
	}}}
}

// showsLayout reports whether the panes show a snapshot as the view settings say.
func (w *window) showsLayout() bool { return w.Solver.HasSnapshot() && w.Views.ShowsLayout() }

// activeView returns the fused model's view if that is shown, and otherwise the active pane's.
func (w *window) activeView() *view.View {
	if w.Views.ShowsFusion() {
		return &w.Fusion.View
	}
	return &w.Views.ActivePane().View
}

func (w *window) toggleRangeLock() {
	if v := w.activeView(); v.Range.IsZero() {
		v.Range = w.viewport.ActiveLegend().Range
	} else {
		v.Range = chart.Range{}
	}
}

// isLampVisible reports whether anything in the viewport is shaded by the lamp.
func (w *window) isLampVisible() bool {
	if w.Views.ShowsFusion() {
		return w.Fusion.View.Untextured
	}
	return w.Solver.HasSnapshot() && w.Views.IsAnyVisible(func(p model.PaneSettings) bool { return p.View.IsLit() })
}

func (w *window) isLampGrazing() bool { return w.activeView().Lamp == view.GrazingLamp }

func (w *window) toggleGrazingLamp() {
	lamp := view.GrazingLamp
	if w.isLampGrazing() {
		lamp = view.DefaultLamp
	}
	if w.Views.ShowsFusion() {
		w.Fusion.View.Lamp = lamp
	} else {
		w.Views.UpdateAll(func(v *view.View) { v.Lamp = lamp })
	}
}
