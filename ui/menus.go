package ui

import (
	"path/filepath"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/session"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

const (
	control      = fyne.KeyModifierShortcutDefault
	controlShift = control | fyne.KeyModifierShift
)

// defineMenus defines every action. An action is enabled only where running it has a visible effect.
func (w *window) defineMenus() []menuDefinition {
	return []menuDefinition{
		w.defineFileMenu(), w.defineEditMenu(), w.defineViewMenu(), w.defineToolsMenu(), w.defineSolveMenu(), w.defineCompareMenu(), w.defineSequenceMenu(),
		{label: "Help", groups: [][]action.Action{{
			{ID: action.ShowShortcuts, Label: "Mouse and keys", Key: fyne.KeyF1, Run: func() { w.dialogs.ShowShortcuts(w.actions) }},
			{ID: action.ShowAbout, Label: "About Chiaro", Run: func() { w.dialogs.ShowAbout(w.Solver.State, w.noGPUReason, w.viewport) }},
		}}},
	}
}

// allOf returns the conjunction of conditions, which are evaluated in order.
func allOf(conditions ...func() bool) func() bool {
	return func() bool {
		for _, condition := range conditions {
			if !condition() {
				return false
			}
		}
		return true
	}
}

// showsSnapshot reports whether the viewport shows a frame that has a snapshot.
func (w *window) showsSnapshot() bool { return w.Solver.HasSnapshot() && !w.Views.ShowsFusion() }

// chooseByView returns an action body that calls forFusion in the fusion view, and otherwise forFrame.
func (w *window) chooseByView(forFrame, forFusion func()) func() {
	return func() {
		if w.Views.ShowsFusion() {
			forFusion()
		} else {
			forFrame()
		}
	}
}

func (w *window) defineFileMenu() menuDefinition {
	save := w.saveDialogs
	return menuDefinition{label: "File", groups: [][]action.Action{{
		{
			ID: action.Open, Label: "Open…", Key: fyne.KeyO, Modifier: control, Run: w.openDialogs.ShowPicker,
			Help: "A folder, several files or a saved state. They can also be dropped on the window.",
		},
		{ID: action.OpenRecent, Label: "Open recent", Submenu: w.listRecentItems},
		{ID: action.OpenSample, Label: "Open the sample", Run: func() { w.Opener.OpenSpec(input.Spec{}) }},
		{ID: action.ChangeInput, Label: "Change the input…", Key: fyne.KeyI, Modifier: control, Run: w.openDialogs.ShowForm},
		{ID: action.Reload, Label: "Reload", Key: fyne.KeyR, Modifier: control, Enabled: w.Editor.IsOpen, Run: w.Opener.Reload},
	}, {
		{ID: action.SaveState, Label: "Save the state…", Key: fyne.KeyS, Modifier: control, Enabled: w.Solver.HasSnapshot, Run: save.ShowState},
		{
			ID: action.Export, Label: "Export…", Key: fyne.KeyE, Modifier: control, Help: "The mesh, the depth, any layer, and the run's record.",
			Enabled: w.Solver.HasSnapshot, Run: w.chooseByView(func() { save.ShowExport(w.Views) }, func() { save.ShowFusionExport(w.Fusion) }),
		},
		{
			ID: action.SavePane, Label: "Save the pane as PNG…", Key: fyne.KeyP, Modifier: control,
			Enabled: w.viewport.CanDrawSnapshot, Run: func() { w.showSavePane(w.Views.ActiveIndex()) },
		},
		{
			ID: action.SaveFigure, Label: "Save a figure…", Help: "A labelled grid of the results by layers, with an inset at the probed pixel.",
			Enabled: allOf(w.viewport.CanDrawSnapshot, w.Solver.HasSnapshot, w.Views.ShowsLayout), Run: func() { save.ShowFigure(w.viewport.Renderer, w.Model) },
		},
		{
			ID: action.SaveAnimation, Label: "Save the animation…", Enabled: allOf(w.viewport.CanDrawSnapshot, w.Views.IsActiveReplayable),
			Run: func() { save.ShowAnimation(w.viewport.Renderer, w.Views, w.Solver) },
		},
		{
			ID: action.SaveCurves, Label: "Save the curves…", Run: func() { save.ShowCurves(w.Solver, w.Results) },
			Enabled: func() bool { return w.showsSnapshot() && len(w.Solver.State.Shown.Records) > 0 },
		},
	}, {
		{ID: action.Quit, Label: "Quit", Key: fyne.KeyQ, Modifier: control, Run: w.quit},
	}}}
}

func (w *window) showSavePane(index int) { w.saveDialogs.ShowPane(w.viewport, w.Views, index) }

func (w *window) listRecentItems() []*fyne.MenuItem {
	var items []*fyne.MenuItem
	for _, spec := range w.Store.Recent {
		label := filepath.Base(spec.Folder)
		if spec.Folder == "" {
			label = filepath.Join(model.InputName(spec), filepath.Base(spec.Files()[0]))
		}
		items = append(items, fyne.NewMenuItem(label, func() { w.Opener.OpenSpec(spec) }))
	}
	if items == nil {
		return []*fyne.MenuItem{{Label: "Nothing yet", Disabled: true}}
	}
	return items
}

func (w *window) defineEditMenu() menuDefinition {
	return menuDefinition{label: "Edit", groups: [][]action.Action{{
		{ID: action.Undo, Label: "Undo", Key: fyne.KeyZ, Modifier: control, Enabled: w.Editor.CanUndo, Run: w.Editor.Undo},
		{ID: action.Redo, Label: "Redo", Key: fyne.KeyZ, Modifier: controlShift, Enabled: w.Editor.CanRedo, Run: w.Editor.Redo},
	}, {
		{
			ID: action.CopyCommand, Label: "Copy as command", Key: fyne.KeyC, Modifier: controlShift,
			Enabled: w.showsSnapshot, Run: func() { w.Exporter.CopyCommand(w.app.Clipboard().SetContent) },
		},
	}, {
		{
			ID: action.ResetSettings, Label: "Reset all settings", Enabled: func() bool { return w.Editor.Options() != sfs.DefaultOptions() },
			Run: func() {
				w.Editor.EditOptions(model.NoMerge, func(options *sfs.Options) { *options = sfs.DefaultOptions() })
			},
		},
		{ID: action.ClearMask, Label: "Clear the mask", Help: "Discards what was clicked and brushed.", Enabled: w.Mask.HasSelection, Run: w.Mask.Clear},
	}}}
}

func (w *window) defineToolsMenu() menuDefinition {
	selectTool := func(id action.ID, label string, key fyne.KeyName, tool model.Tool, enabled func() bool) action.Action {
		return action.Action{
			ID: id, Label: label, Key: key, Help: tool.Hint(), Enabled: enabled,
			Checked: func() bool { return w.Views.Tool() == tool }, Run: func() { w.Views.SetTool(tool) },
		}
	}
	scaleBrush := func(id action.ID, label string, key fyne.KeyName, factor, limit float64) action.Action {
		return action.Action{
			ID: id, Label: label, Key: key, Run: func() { w.Mask.ScaleBrush(factor) },
			Enabled: func() bool { return w.Views.Tool() == model.BrushTool && w.Mask.BrushRadius != limit },
		}
	}
	return menuDefinition{label: "Tools", groups: [][]action.Action{{
		selectTool(action.OrbitTool, "Orbit", fyne.KeyO, model.OrbitTool, nil),
		selectTool(action.LampTool, "Move the lamp", fyne.KeyL, model.LampTool, w.isLampVisible),
		selectTool(action.ProbeTool, "Probe", fyne.KeyP, model.ProbeTool, w.showsSnapshot),
		selectTool(action.SegmentTool, "Isolate an object", fyne.KeyI, model.SegmentTool, w.showsSnapshot),
		selectTool(action.BrushTool, "Brush the mask", fyne.KeyU, model.BrushTool, w.showsSnapshot),
	}, {
		scaleBrush(action.ShrinkBrush, "Smaller brush", fyne.KeyLeftBracket, 0.8, model.MinBrushRadius),
		scaleBrush(action.GrowBrush, "Larger brush", fyne.KeyRightBracket, 1.25, model.MaxBrushRadius),
	}, {
		{
			ID: action.FindPeak, Label: "Find the largest values", Key: fyne.KeyX, Enabled: w.Probe.CanFindPeak, Run: w.Probe.FindPeak,
			Help: "Goes to the region where this layer is farthest from zero, and pins the probe there.",
		},
		{
			ID: action.Cancel, Label: "Cancel", Key: fyne.KeyEscape, Help: "Stops what is running, or else deselects the tool and removes the probe.",
			Enabled: func() bool { return w.findCancellation() != nil }, Run: func() {
				if cancel := w.findCancellation(); cancel != nil {
					cancel()
				}
			},
		},
	}}}
}

// findCancellation returns the function that ends the most urgent activity, or nil if there is none.
func (w *window) findCancellation() func() {
	switch {
	case w.Tasks.IsAnyRunning():
		return func() {
			w.Tasks.CancelAll()
			w.Status.ShowMessage("Cancelled.")
		}
	case w.Sequence.IsPlaying():
		return w.Sequence.TogglePlayback
	case w.Solver.IsRunning() || w.Solver.State.Activity == session.Seeking:
		return w.Solver.Pause
	case w.Views.Tool() != model.OrbitTool:
		return func() { w.Views.SetTool(model.OrbitTool) }
	case w.Probe.IsPlaced() && w.showsSnapshot():
		return w.Probe.Clear
	}
	return nil
}

func (w *window) defineSolveMenu() menuDefinition {
	solver := w.Solver
	canStep := allOf(w.showsSnapshot, solver.CanStep)
	return menuDefinition{label: "Solve", groups: [][]action.Action{{
		{
			ID: action.TogglePlayback, Label: "Run or pause", Key: fyne.KeySpace, Enabled: w.showsSnapshot, Run: solver.TogglePlayback,
			Help: "At the end of a run, it plays the run again.",
		},
		{
			ID: action.ResetSolver, Label: "Reset", Key: fyne.KeyHome, Enabled: allOf(w.showsSnapshot, solver.CanReset), Run: solver.Reset,
			Help: "Goes back to the input, before the first stage.",
		},
		{ID: action.SeekEnd, Label: "Go to the end", Key: fyne.KeyEnd, Enabled: canStep, Run: func() { solver.Seek(solver.LastIteration()) }},
	}, {
		{ID: action.StepForward, Label: "Step", Key: fyne.KeyRight, Enabled: canStep, Run: solver.StepIteration, Help: "One iteration."},
		{
			ID: action.StepBack, Label: "Step back", Key: fyne.KeyLeft, Run: func() { solver.Seek(solver.Iteration() - 1) },
			Enabled: func() bool { return w.showsSnapshot() && solver.Iteration() > 0 },
		},
		{
			ID: action.StepStage, Label: "Step a stage", Key: fyne.KeyS, Enabled: canStep, Run: solver.StepStage,
			Help: "The energy's next stage, which the timeline names; then one outer iteration of the solve.",
		},
		{
			ID: action.StepLinear, Label: "Step CG", Key: fyne.KeyPeriod, Run: solver.StepLinear,
			Help:    "One conjugate-gradient step of Gauss-Newton. The layer “Last step” shows it.",
			Enabled: func() bool { return canStep() && w.Editor.Options().Solver == sfs.GaussNewton },
		},
	}}}
}

func (w *window) defineCompareMenu() menuDefinition {
	results := w.Results
	selectLayout := func(id action.ID, label string, key fyne.KeyName, layout model.Layout) action.Action {
		return action.Action{
			ID: id, Label: label, Key: key, Enabled: w.showsLayout,
			Checked: func() bool { return w.Views.Layout == layout && !w.Views.ShowsFusion() }, Run: func() { w.Views.Layout = layout },
		}
	}
	hasPinnedReference := func() bool { return w.showsSnapshot() && results.Reference() != nil && results.Reference().IsRun() }
	return menuDefinition{label: "Compare", groups: [][]action.Action{{
		selectLayout(action.OnePane, "One pane", fyne.Key1, model.OnePane), selectLayout(action.TwoPanes, "Two panes", fyne.Key2, model.TwoPanes),
		selectLayout(action.WipePanes, "Wipe", fyne.Key3, model.WipePanes), selectLayout(action.FourPanes, "Four panes", fyne.Key4, model.FourPanes),
	}, {
		{
			ID: action.PinRun, Label: "Pin this run", Key: fyne.KeyN, Enabled: allOf(w.showsSnapshot, results.CanAdd), Run: results.Pin,
			Help: "Adds its surface and curves to the results, to compare the next runs with.",
		},
		{
			ID: action.RestoreReference, Label: "Go back to the pinned settings", Run: func() { results.Restore(results.Reference()) },
			Enabled: func() bool { return hasPinnedReference() && results.CanRestore(results.Reference()) },
		},
		{ID: action.RemoveReference, Label: "Unpin", Enabled: hasPinnedReference, Run: func() { results.Remove(results.Reference().ID) }},
	}, {
		{
			ID: action.AddDepthFiles, Label: "Add depth files…", Key: fyne.KeyD, Modifier: control, Enabled: allOf(w.showsSnapshot, results.CanAdd),
			Run: w.openDialogs.ShowDepthPicker, Help: "Other methods' depths of this frame. They are compared as they are.",
		},
		{
			ID: action.SaveTable, Label: "Save the table…", Enabled: allOf(w.showsSnapshot, w.Scores.IsAvailable),
			Run: func() { w.saveDialogs.ShowTable(w.Scores) }, Help: "The errors of all results, as CSV, JSON, Markdown or LaTeX.",
		},
	}, {
		{ID: action.StartSweep, Label: "Start the sweep", Enabled: w.viewport.CanDrawSnapshot, Run: func() { w.Sweep.Start(w.viewport.NewThumbnailRenderer()) }},
		{
			ID: action.SearchSweep, Label: "Search for the lowest error", Enabled: allOf(w.viewport.CanDrawSnapshot, w.Sweep.CanSearch),
			Run:  func() { w.Sweep.Search(w.viewport.NewThumbnailRenderer()) },
			Help: "Sweeps, refines around the lowest normal error, and adopts that value. It needs a true depth.",
		},
		{ID: action.SaveSweep, Label: "Save the sweep…", Enabled: allOf(w.showsSnapshot, w.Sweep.CanSave), Run: func() { w.saveDialogs.ShowSweep(w.Sweep.Grid) }},
	}}}
}

func (w *window) defineSequenceMenu() menuDefinition {
	sequence := w.Sequence
	stepFrame := func(id action.ID, label string, key fyne.KeyName, offset int) action.Action {
		return action.Action{
			ID: id, Label: label, Key: key,
			Enabled: func() bool { return sequence.CanStep(offset) }, Run: func() { sequence.Seek(sequence.TargetIndex() + offset) },
		}
	}
	return menuDefinition{label: "Sequence", isVisible: sequence.IsOpen, groups: [][]action.Action{{
		{
			ID: action.PlayFrames, Label: "Play the frames", Key: fyne.KeyT, Run: sequence.TogglePlayback,
			Help:    "Refines each frame in turn, with the previous one's surface and light.",
			Enabled: func() bool { return sequence.IsOpen() && !w.Views.ShowsFusion() },
		},
		stepFrame(action.PreviousFrame, "Previous frame", fyne.KeyPageUp, -1), stepFrame(action.NextFrame, "Next frame", fyne.KeyPageDown, 1),
	}, {
		{
			ID: action.ToggleFusion, Label: "Model", Key: fyne.KeyD, Help: "Fuses all frames into one surface.",
			Enabled: sequence.IsOpen, Checked: w.Views.ShowsFusion, Run: w.Fusion.ToggleView,
		},
		{ID: action.RestartFusion, Label: "Fuse again", Enabled: w.Views.ShowsFusion, Run: w.Fusion.Restart, Help: "Starts over, with the current settings."},
	}}}
}

func (w *window) listThemeItems() []*fyne.MenuItem {
	newItem := func(label string, mode widget.ThemeMode) *fyne.MenuItem {
		return &fyne.MenuItem{Label: label, Checked: w.Store.Theme == string(mode), Action: func() { w.setTheme(mode) }}
	}
	return []*fyne.MenuItem{newItem("As the system", widget.SystemMode), newItem("Light", widget.LightMode), newItem("Dark", widget.DarkMode)}
}
