package ui

import (
	"fmt"
	"hash/crc32"
	"slices"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/model"
)

// fingerprint summarises what the user can observe, apart from which buttons are highlighted.
func (w *testWindow) fingerprint() string {
	var checksums []uint32
	for _, index := range w.Views.VisiblePanes() {
		if rendered := w.viewport.Panes[index].Rendered.Image; rendered != nil {
			checksums = append(checksums, crc32.ChecksumIEEE(rendered.Pix))
		}
	}
	if w.Views.ShowsFusion() {
		checksums = append(checksums, crc32.ChecksumIEEE(w.viewport.FusionPane.Image.Pix))
	}
	// The brush, a locked range, a reloaded input and a new fusion show only in what follows them.
	return fmt.Sprintf("%v %s %v %v %p %p", checksums, w.visibleText(), w.Mask.BrushRadius, w.Views.ActivePane().View.Range, w.Editor.Document().Input, w.Fusion.Model)
}

func TestEveryActionIsDefinedAndListedOnce(t *testing.T) {
	w := newEmptyWindow(t, sfs.CPU(), t.TempDir())
	w.pressKey(fyne.KeyF1)
	owners := map[string]string{string(action.FlipKey): "the flip"}
	for id, a := range w.actions.All() {
		if a.ID != action.ID(id) || a.Label == "" || (a.Run == nil) == (a.Submenu == nil) {
			t.Errorf("action %d is %+v", id, a)
		}
		if a.Key == "" {
			continue
		}
		if w.expectText(a.Name() + " " + a.KeyText()); owners[a.KeyText()] != "" {
			t.Errorf("%s is bound to both %s and %s", a.KeyText(), owners[a.KeyText()], a.Label)
		}
		owners[a.KeyText()] = a.Label
	}
}

func TestUnboundKeysDoNothing(t *testing.T) {
	w := newSolvedWindow(t, uitest.SphereFrame())
	expected := w.fingerprint()
	// Fyne reports NumLock, Pause, media keys and most non-Latin letters as KeyUnknown.
	for _, key := range []fyne.KeyName{fyne.KeyUnknown, "Ö", "Ж", fyne.KeyF12, fyne.KeyInsert} {
		w.handleKeyState(&fyne.KeyEvent{Name: key}, true)
		if w.pressKey(key); w.fingerprint() != expected {
			t.Errorf("the key %q changed the window: %s", key, w.visibleText())
		}
	}
}

// expectEnabledActionsAct runs every enabled action from the state that restore establishes.
func (w *testWindow) expectEnabledActionsAct(restore func()) {
	radioActions := []action.ID{
		action.OrbitTool, action.LampTool, action.ProbeTool, action.SegmentTool, action.BrushTool,
		action.OnePane, action.TwoPanes, action.WipePanes, action.FourPanes,
	}
	reset := func() {
		w.dialogs.Stack.Close()
		for _, result := range w.Results.All() {
			w.Results.Remove(result.ID)
		}
		w.Probe.Clear()
		w.Views.Tab = model.CurvesTab
		restore()
		w.Status.Message = ""
		w.refresh()
		w.waitUntilIdle()
	}
	reset()
	for _, a := range w.actions.All() {
		if item := w.menuBar.items[a.ID]; item.Disabled == a.IsEnabled() {
			w.t.Errorf("the menu item %s is disabled: %v, unlike its action", a.Label, item.Disabled)
		}
		isSelectedRadio := a.IsChecked() && slices.Contains(radioActions, a.ID)
		if !a.IsEnabled() || isSelectedRadio || a.Run == nil || a.ID == action.Quit || a.ID == action.OpenSample {
			continue
		}
		before := w.fingerprint()
		w.actions.Run(a.ID)
		w.queue.WaitUntil(func() bool { return w.fingerprint() != before || !w.isBusy() })
		if w.fingerprint() == before {
			w.t.Errorf("%s is enabled, but has no effect", a.Label)
		}
		w.Tasks.CancelAll()
		w.waitUntilIdle()
		reset()
	}
}

func TestEveryActionActsOrIsDisabled(t *testing.T) {
	for name, setUp := range map[string]func(*testWindow){
		"wipe":  func(*testWindow) {},
		"image": func(w *testWindow) { w.pressKey(fyne.Key1); w.showLayer(sfs.DepthErrorLayer); w.click("2D") },
		"brush": func(w *testWindow) { w.click("Brush the mask") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newSolvedWindow(t, uitest.SphereFrame())
			w.Editor.EditOptions(model.NoMerge, func(options *sfs.Options) { options.Iterations = 8 })
			setUp(w)
			w.scroll(w.mainPane(), w.panePosition(0.5, 0.5), 1) // so that fitting the view acts
			document, settings, tool := w.Editor.Document(), w.Views.ViewSettings, w.Views.Tool()
			w.expectEnabledActionsAct(func() {
				w.Editor.Edit(model.NoMerge, document)
				w.waitUntilIdle()
				w.Views.ViewSettings = settings
				w.Views.SetTool(tool)
				w.Solver.Seek(3)
			})
		})
	}
	t.Run("empty", func(t *testing.T) {
		w := newEmptyWindow(t, sfs.CPU(), t.TempDir())
		w.expectEnabledActionsAct(func() { w.Views.ViewSettings = model.DefaultViewSettings() })
	})
	t.Run("model", func(t *testing.T) {
		w := newSequenceWindow(t)
		w.Fusion.Settings.Raw, w.Fusion.Settings.Grid.VoxelSize = true, 0.02
		w.frame.Resize(w.root.MinSize()) // raycasting takes most of the time
		w.click("Model")
		settings := w.Views.ViewSettings
		w.expectEnabledActionsAct(func() {
			if !w.Views.ShowsFusion() {
				w.Fusion.ToggleView()
			}
			if w.waitUntilIdle(); len(w.Fusion.FrameResults) < w.Sequence.Frames().Len() {
				w.Fusion.Restart()
				w.waitUntilIdle()
			}
			w.Views.ViewSettings = settings
			w.Views.SetTool(model.OrbitTool)
			w.Sequence.Seek(1)
			w.Fusion.View = view.View{Layer: sfs.ImageLayer.Name, Untextured: true, Lamp: view.DefaultLamp, Orbit: w.Fusion.View.Orbit.Swing(10, 0)}
		})
	})
}

func TestMenusFollowModelViewWhileFusing(t *testing.T) {
	w := newSequenceWindow(t)
	w.actions.Run(action.ToggleFusion)
	for _, id := range []action.ID{action.TwoPanes, action.PinRun, action.SavePane} {
		if !w.menuBar.items[id].Disabled || !w.Fusion.IsRunning() {
			t.Errorf("%s is not disabled during the fusion", w.actions.Get(id).Label)
		}
	}
	if w.setFlipKey(true); w.Views.Flipped {
		t.Error("the flip key acts on the hidden panes")
	}
}
