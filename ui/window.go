package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/cli"
	"github.com/chiaro/chiaro/ui/dialog"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/panel"
	"github.com/chiaro/chiaro/ui/viewport"
	"github.com/chiaro/chiaro/ui/widget"
)

// window connects a model to a Fyne window.
type window struct {
	*model.Model
	app         fyne.App
	frame       fyne.Window
	noGPUReason string

	root        *widget.Root
	viewport    *viewport.Viewport
	actions     *action.Registry
	menuBar     *menuBar
	dialogs     dialog.Context
	openDialogs *dialog.Open
	saveDialogs *dialog.Save

	redrawState redrawState
}

// newWindow builds a window without an input. configDirectory holds the preferences, and dispatch
// queues a function for the main goroutine.
func newWindow(app fyne.App, choice gpu.Choice, configDirectory string, dispatch func(func())) *window {
	m := model.New(model.Config{Backend: choice.Backend, FallBack: choice.Auto, Directory: configDirectory, Dispatch: dispatch})
	app.Settings().SetTheme(widget.NewTheme(widget.ThemeMode(m.Store.Theme)))
	w := &window{Model: m, app: app, frame: app.NewWindow("Chiaro"), noGPUReason: choice.Why}

	w.dialogs = dialog.Context{Stack: &widget.Dialogs{Canvas: w.frame.Canvas()}, Status: m.Status, Notify: m.Loop.Notify}
	w.openDialogs, w.saveDialogs = dialog.NewOpen(w.dialogs, m.Opener, m.Editor, m.Results, m.Views), dialog.NewSave(w.dialogs, m.Exporter)
	w.viewport = viewport.New(viewport.Parts{
		Loop: m.Loop, Solver: m.Solver, Tasks: m.Tasks, Editor: m.Editor, Results: m.Results, Views: m.Views,
		Probe: m.Probe, Mask: m.Mask, Sequence: m.Sequence, Fusion: m.Fusion,
	})
	w.viewport.OnSavePane = w.showSavePane
	w.actions = action.NewRegistry(w.invokeAction)
	w.menuBar = newMenuBar(w.frame, w.actions, w.defineMenus())
	w.root = widget.NewRoot(w.newContent(), m.Loop.PostAfter)

	m.Loop.OnChange, m.Solver.OnProgress, m.Status.OnAlert = w.refresh, w.refreshProgress, w.dialogs.ShowError
	w.bindInput()
	w.frame.SetPadded(false)
	w.refresh()
	w.frame.SetContent(w.root)
	app.Settings().AddListener(func(fyne.Settings) { m.Loop.Post(w.refresh) })
	return w
}

// newContent creates the panels and lays them out around the viewport.
func (w *window) newContent() fyne.CanvasObject {
	context := panel.Context{Actions: w.actions, Status: w.Status, Notify: w.Loop.Notify}
	showsPanels := func() bool { return !w.Views.PanelsHidden }
	showsFrame := func() bool { return !w.Views.ShowsFusion() }
	showsFramePanels := func() bool { return showsPanels() && showsFrame() }

	statusBar := panel.NewStatusBar(context, w.Tasks, w.Solver, w.Views, func() bool { return w.viewport.SharesBuffers })
	w.Status.OnMessage = func() { widget.Update(statusBar.Container) }
	tabs := w.newTabs(context)
	centre := widget.Column(0,
		panel.NewToolbar(context, w.Views, w.Mask).Container, widget.Divider(), panel.NewBanner(context).Container,
		widget.Stretch(w.viewport),
		widget.VisibleWhen(showsFramePanels, widget.NewSplitter(tabs.MoveTopEdge)),
		widget.VisibleWhen(w.Views.ShowsFusion, panel.NewFusionBar(context, w.Fusion, w.Sequence).Container),
		panel.NewSequenceBar(context, w.Sequence, w.Fusion.ProcessedFrameCount).Container,
		widget.VisibleWhen(showsFrame, panel.NewTimeline(context, w.Solver).Container),
		widget.VisibleWhen(showsFramePanels, tabs.Container))
	inspector := widget.Column(0,
		panel.NewLayers(context, w.Views, w.Probe).Container,
		panel.NewView(context, w.Views, func() chart.Range { return w.viewport.ActiveLegend().Range }).Container,
		panel.NewReference(context, w.Results, w.Solver).Container)
	return widget.Column(0, widget.Stretch(widget.Row(0,
		widget.VisibleWhen(showsPanels, widget.Row(0, widget.WithMinSize(panel.SidebarWidth, 0, container.NewVScroll(w.newSidebar(context))), widget.Divider())),
		widget.Stretch(centre),
		widget.VisibleWhen(showsFramePanels, widget.Row(0, widget.Divider(), widget.WithMinSize(panel.InspectorWidth, 0, container.NewVScroll(inspector)))),
	)), widget.Divider(), statusBar.Container)
}

func (w *window) newSidebar(context panel.Context) fyne.CanvasObject {
	input, light := panel.NewInput(context, w.Editor, w.Solver, w.openDialogs.ShowField), panel.NewLight(context, w.Editor, w.Solver)
	return panel.NewSidebar(context, w.Editor, w.Sequence, map[sfs.Group]panel.GroupHeader{
		sfs.InputGroup:   {Summary: input.Summary, Content: input.Container},
		sfs.LightGroup:   {Summary: light.Summary, Content: light.Container},
		sfs.WeightsGroup: {Content: panel.NewPresets(w.Editor).Container},
	}).Container
}

func (w *window) newTabs(context panel.Context) *panel.Tabs {
	selectProbeUnless := func(isPlaced func() bool) func() {
		return func() {
			if !isPlaced() {
				w.Views.SetTool(model.ProbeTool)
			}
		}
	}
	dialogs := dialog.NewTerms(w.dialogs, w.Terms, w.Editor)
	terms := panel.NewTerms(context, w.Terms, w.Editor, panel.TermsDialogs{Open: dialogs.ShowOpen, SaveAs: dialogs.ShowSaveAs, ConfirmDiscard: dialogs.ConfirmDiscard})
	return panel.NewTabs(context, w.Views, func() float32 { return w.frame.Canvas().Size().Height },
		panel.Page{
			Tab: model.CurvesTab, Content: panel.NewCurves(w.Solver, w.Results),
			Tooltip: "Each term, the step and the error by iteration. A click goes to that iteration. At the vertical lines the light and the trust are fitted again, which changes the energy.",
		}, panel.Page{
			Tab: model.HistoryTab, Tooltip: "The active layer at one pixel, by iteration.", Content: panel.NewHistory(w.Probe, w.Solver),
			OnOpen: selectProbeUnless(func() bool { return w.Probe.Pinned != model.NoPixel }),
		}, panel.Page{
			Tab: model.ProfileTab, Tooltip: "The depths along a line.", Content: panel.NewProfile(w.Probe),
			OnOpen: selectProbeUnless(func() bool { return w.Probe.Line[0] != model.NoPixel }),
		}, panel.Page{
			Tab: model.SweepTab, Tooltip: "Solve for a range of values of one or two settings.", Content: panel.NewSweep(context, w.Sweep, w.Editor).Container,
		}, panel.Page{
			Tab: model.ResultsTab, Tooltip: "Pinned runs and other methods' depth files, with their errors.", Content: panel.NewResults(context, w.Results, w.Scores, w.Views, w.showRename).Container,
		}, panel.Page{
			Tab: model.TermsTab, Tooltip: "Write energy terms of your own, or watch a file of them.", Content: terms.Container,
		})
}

func (w *window) showRename(result *model.Result) {
	w.dialogs.ShowPrompt("Rename the result", result.Name, "Rename", func(name string) error { return w.Results.Rename(result.ID, name) })
}

// openInitial opens what the command line named, and offers the state that a crash left.
func (w *window) openInitial(config cli.WindowConfig) {
	w.Editor.EditOptions(model.NoMerge, func(options *sfs.Options) { *options = config.Options })
	if config.State != "" {
		w.Opener.OpenState(config.State)
	} else {
		w.Opener.OpenSpec(config.Spec)
	}
	if config.TermsPath != "" {
		w.Views.OpenTab(model.TermsTab)
		w.Terms.Open(config.TermsPath)
	}
	w.Opener.OfferRecovery()
	w.refresh()
}

func (w *window) setRenderer(renderer *render.Renderer, err error) {
	if w.viewport.Renderer = renderer; err != nil {
		w.Status.Banner = model.Banner{Text: "Nothing can be drawn: " + err.Error() + ". Exports still work, and so does `chiaro refine`."}
	}
	w.refresh()
}

func (w *window) setTheme(mode widget.ThemeMode) {
	w.Store.Theme = string(mode)
	w.app.Settings().SetTheme(widget.NewTheme(mode))
	w.refresh()
}

func (w *window) quit() {
	w.close()
	w.app.Quit()
}

// close stops all background work and frees its resources. It is idempotent.
func (w *window) close() {
	if w.Close(); w.viewport.Renderer != nil {
		w.viewport.Renderer.Close()
	}
}
