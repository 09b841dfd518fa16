package ui

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"fyne.io/fyne/v2/test"

	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/sequence/sequencetest"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/model"
)

// soakScenario uses a feature that random input rarely reaches. Its functions run on the main goroutine.
type soakScenario struct {
	name string
	// steps run in order, each once the window is idle. The first opens the document.
	steps []func()
	// isShown reports whether the last step has had its effect.
	isShown func() bool
}

// listSoakScenarios returns the scenarios for a document that has a truth.
func (w liveWindow) listSoakScenarios(document model.Document, random *rand.Rand, directory string) []soakScenario {
	depthPath := uitest.WriteDepth(w.t, filepath.Join(directory, "other.npy"), document.Frame.Truth)
	sequencePath, termsPath := sequencetest.TableFrames(5).Write(w.t), filepath.Join(directory, "soak.terms")
	var figurePath string
	runAction := func(id action.ID) func() { return func() { w.invokeAction(w.actions.Get(id).Run) } }
	showLayer := func(layer *sfs.Layer) func() { return func() { w.Views.Panes[model.MainPane].SetLayer(layer) } }
	isLayerDrawn := func(layer *sfs.Layer) func() bool {
		return func() bool {
			return w.mainPane().Rendered.Image != nil && w.mainPane().Rendered.Legends[0].Title == layer.Label
		}
	}
	generateTerms := func() string { return fmt.Sprintf("residual flat = %g * dx(log_depth)\n", random.Float64()) }
	priorLayer, termLayer := sfs.FindLayer("prior-normals"), sfs.ResidualLayer("flat")
	open := func() {
		for len(w.Results.All()) > model.MaxResults-2 {
			w.Results.Remove(w.Results.All()[0].ID)
		}
		w.Views.ViewSettings = model.DefaultViewSettings()
		w.Views.UpdateAll(func(v *view.View) { v.Antialias = false }) // slow in software
		w.Opener.OpenDocument(document)
	}
	return []soakScenario{
		{"comparison", []func(){open, runAction(action.PinRun), func() { w.Results.AddDepthFiles([]string{depthPath}) }, func() {
			w.Views.Panes[model.MainPane].SetDifference(w.Results.Reference().ID)
		}}, func() bool {
			rows := w.Scores.Rows()
			return w.Views.PaneSnapshot(w.Views.Panes[model.MainPane]) != nil && rows[len(rows)-1].Scores != nil
		}},
		{"figure", []func(){open, runAction(action.SaveFigure), func() {
			figurePath = filepath.Join(directory, fmt.Sprint(random.Uint32(), ".png"))
			w.dialogInput().SetTextAtEnd(figurePath)
			test.Tap(w.findButton("Save"))
		}}, func() bool { return os.Remove(figurePath) == nil }},
		{"terms", []func(){open, func() {
			w.Views.OpenTab(model.TermsTab)
			w.Terms.Draft = generateTerms()
			w.Terms.SaveAs(termsPath)
		}, showLayer(termLayer), func() {
			w.Terms.Draft = generateTerms()
			w.Terms.Save()
		}}, func() bool {
			return w.Solver.Snapshot().Options.TermsText() == w.Terms.Draft && isLayerDrawn(termLayer)()
		}},
		{"prior", []func(){open, showLayer(priorLayer)}, isLayerDrawn(priorLayer)},
		{"sweep", []func(){open, func() {
			newAxis := func(name string) model.SweepAxis {
				setting, _ := sfs.FindSetting(name)
				return model.NewSweepAxis(setting, document.Options, 2)
			}
			w.Sweep.Columns, w.Sweep.Rows = newAxis("shading-weight"), newAxis("prior-weight")
			runAction(action.StartSweep)()
		}}, func() bool { return w.Sweep.Grid != nil && len(w.Sweep.Grid.Samples) == 4 }},
		{"fusion", []func(){open, func() { w.Opener.OpenPaths(sequencePath) }, runAction(action.ToggleFusion)},
			func() bool { return len(w.Fusion.FrameResults) == 5 && w.Views.ShowsFusion() }},
	}
}

// runScenario runs a scenario's steps. Unless waitsForEffect is set, random input races with the last.
func (w liveWindow) runScenario(scenario soakScenario, waitsForEffect bool) {
	w.cancelActivity()
	for i, step := range scenario.steps {
		if i > 0 {
			w.waitUntilIdle()
		}
		runOnMain(func() { step(); w.refresh() })
	}
	if waitsForEffect {
		w.waitUntilIdle()
		w.waitUntil("the effect of the scenario "+scenario.name, scenario.isShown)
	}
}
