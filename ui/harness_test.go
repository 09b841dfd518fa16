package ui

import (
	"image"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/storage"
	"fyne.io/fyne/v2/test"
	fynewidget "fyne.io/fyne/v2/widget"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/internal/uitest"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/viewport"
	"github.com/chiaro/chiaro/ui/widget"
)

const sphereX, sphereY = uitest.SphereX, uitest.SphereY

// testWindow is a window on Fyne's test driver, with the real solver and renderer.
type testWindow struct {
	*window
	t               *testing.T
	queue           *uitest.MainQueue
	configDirectory string
	inputDirectory  string
}

// newEmptyWindow returns a window without an input.
func newEmptyWindow(t *testing.T, backend sfs.Backend, configDirectory string) *testWindow {
	renderer, err := render.Open()
	if err != nil {
		t.Skip("no OpenGL: ", err)
	}
	w := &testWindow{t: t, queue: uitest.NewMainQueue(t), configDirectory: configDirectory}
	w.window = newWindow(test.NewApp(), gpu.Choice{Backend: backend, Auto: true}, configDirectory, w.queue.Dispatch)
	t.Cleanup(w.close)
	w.Editor.EditOptions(model.NoMerge, func(options *sfs.Options) { options.Iterations = uitest.Iterations })
	w.frame.Resize(fyne.NewSize(minWindowSize.Width, 700))
	w.Views.UpdateAll(func(v *view.View) { v.Antialias = false }) // slow in software
	w.setRenderer(renderer, nil)
	return w
}

// newSolvedWindow returns a window that has solved a frame.
func newSolvedWindow(t *testing.T, frame *sfs.Frame) *testWindow {
	w := newEmptyWindow(t, sfs.CPU(), t.TempDir())
	w.inputDirectory = uitest.WriteFrame(t, frame)
	if w.drop(w.inputDirectory); !w.Solver.HasSnapshot() {
		t.Fatalf("the frame has not opened: %s", w.visibleText())
	}
	return w
}

func (w *window) isBusy() bool {
	return w.IsBusy() || w.viewport.IsRendering() || w.redrawState.isStale
}

func (w *testWindow) waitUntilIdle() {
	w.t.Helper()
	w.queue.WaitUntilIdle(w.isBusy)
}

func (w *testWindow) drop(paths ...string) {
	var uris []fyne.URI
	for _, path := range paths {
		uris = append(uris, storage.NewFileURI(path))
	}
	w.handleDrop(fyne.Position{}, uris)
	w.waitUntilIdle()
}

// runAction activates an action's menu item.
func (w *testWindow) runAction(id action.ID) {
	w.t.Helper()
	if a := w.actions.Get(id); !a.IsEnabled() {
		w.t.Fatalf("%s is disabled", a.Label)
	}
	w.menuBar.items[id].Action()
	w.waitUntilIdle()
}

func (w *testWindow) pressKey(key fyne.KeyName) {
	w.frame.Canvas().OnTypedKey()(&fyne.KeyEvent{Name: key})
	w.waitUntilIdle()
}

func (w *testWindow) setFlipKey(isDown bool) {
	w.handleKeyState(&fyne.KeyEvent{Name: action.FlipKey}, isDown)
	w.waitUntilIdle()
}

func (w *testWindow) seek(iteration int) {
	w.Solver.Seek(iteration)
	w.waitUntilIdle()
}

// findVisible returns the visible objects of one type in a tree.
func findVisible[T fyne.CanvasObject](root fyne.CanvasObject) (found []T) {
	if root == nil || !root.Visible() {
		return nil
	}
	if match, ok := root.(T); ok {
		found = append(found, match)
	}
	var children []fyne.CanvasObject
	switch o := root.(type) {
	case *fyne.Container:
		children = o.Objects
	case *container.Scroll:
		children = []fyne.CanvasObject{o.Content}
	case widget.Drawable:
		children = o.CreateRenderer().Objects()
	case *fynewidget.List:
		for _, item := range test.LaidOutObjects(o) {
			if button, ok := item.(*widget.Button); ok {
				children = append(children, button)
			}
		}
	}
	for _, child := range children {
		found = append(found, findVisible[T](child)...)
	}
	return found
}

// topContent returns the top dialog, or else the window's content.
func (w *window) topContent() fyne.CanvasObject {
	if top := w.dialogs.Stack.Top(); top != nil {
		return top
	}
	return w.root
}

// visibleText returns all the text of the top content.
func (w *window) visibleText() string {
	var texts []string
	for _, text := range findVisible[*canvas.Text](w.topContent()) {
		texts = append(texts, text.Text)
	}
	return strings.Join(texts, " ")
}

func (w *testWindow) expectText(expected string) {
	w.t.Helper()
	if actual := w.visibleText(); !strings.Contains(actual, expected) {
		w.t.Fatalf("%q is not visible in:\n%s", expected, actual)
	}
}

// findButton returns the button with a label, or the icon button whose tooltip starts with it, or nil.
func (w *window) findButton(label string) *widget.Button {
	for _, button := range findVisible[*widget.Button](w.topContent()) {
		if button.Text() == label || button.Text() == "" && strings.HasPrefix(button.Tooltip, label) {
			return button
		}
	}
	return nil
}

// findFields returns the visible fields whose tooltip starts with prefix.
func (w *window) findFields(prefix string) []*widget.Field {
	return slices.DeleteFunc(findVisible[*widget.Field](w.topContent()), func(field *widget.Field) bool { return !strings.HasPrefix(field.Tooltip, prefix) })
}

// findSlider returns the visible slider whose tooltip starts with prefix, or nil.
func (w *window) findSlider(prefix string) *widget.Slider {
	for _, slider := range findVisible[*widget.Slider](w.root) {
		if strings.HasPrefix(slider.Tooltip, prefix) {
			return slider
		}
	}
	return nil
}

func (w *window) settingHelp(name string) string {
	setting, _ := w.Editor.Options().FindSetting(name)
	return setting.Help
}

func (w *testWindow) click(label string) {
	w.t.Helper()
	button := w.findButton(label)
	if button == nil {
		w.t.Fatalf("there is no button %q in:\n%s", label, w.visibleText())
	}
	test.Tap(button)
	w.waitUntilIdle()
}

// selectFromMenu opens a button's menu and activates an item, after the submenus that lead to it.
func (w *testWindow) selectFromMenu(buttonLabel string, itemLabels ...string) {
	w.t.Helper()
	w.click(buttonLabel)
	for _, label := range itemLabels {
		w.clickMenuItem(label)
	}
}

// clickMenuItem activates an item of the open menu. A label that ends in a space is a prefix.
func (w *testWindow) clickMenuItem(label string) {
	w.t.Helper()
	const maxItemHeight = 50 // excludes the menu itself
	hasLabel := func(o fyne.CanvasObject) bool {
		text, ok := o.(*canvas.Text)
		return ok && (text.Text == label || strings.HasSuffix(label, " ") && strings.HasPrefix(text.Text, label))
	}
	for _, o := range slices.Backward(test.LaidOutObjects(w.frame.Canvas().Overlays().Top())) {
		if item, ok := o.(fyne.Tappable); ok && o.Size().Height < maxItemHeight && slices.ContainsFunc(test.LaidOutObjects(o), hasLabel) {
			if hoverable, ok := item.(desktop.Hoverable); ok {
				hoverable.MouseIn(&desktop.MouseEvent{}) // opens a submenu
			}
			test.Tap(item)
			w.waitUntilIdle()
			return
		}
	}
	w.t.Fatalf("the open menu has no item %q", label)
}

// clickListItem clicks an item in the last list that has a clickable one with the label.
func (w *testWindow) clickListItem(label string) {
	w.t.Helper()
	for _, list := range slices.Backward(findVisible[*widget.List](w.root)) {
		if index := slices.IndexFunc(list.Items(), func(item widget.ListItem) bool { return item.Label == label && item.OnTap != nil }); index >= 0 {
			list.Tapped(&fyne.PointEvent{Position: list.PositionOf(index)})
			w.waitUntilIdle()
			return
		}
	}
	w.t.Fatalf("there is no list item %q in:\n%s", label, w.visibleText())
}

func (w *testWindow) showLayer(layer *sfs.Layer) { w.clickListItem(layer.Label) }

func (w *testWindow) typeInto(field *widget.Field, text string) {
	test.Tap(field)
	entry := w.frame.Canvas().Focused()
	test.Type(entry, text)
	entry.TypedKey(&fyne.KeyEvent{Name: fyne.KeyReturn})
	w.waitUntilIdle()
}

func (w *testWindow) typeSetting(name, text string) {
	w.typeInto(w.findFields(w.settingHelp(name))[0], text)
}

func (w *testWindow) typeLightCoefficient(index int, text string) {
	w.typeInto(w.findFields("Multiplies ")[index], text)
}

// dialogInput returns the first text input of the top dialog, which in a file picker is the path.
func (w *window) dialogInput() *widget.Input {
	return findVisible[*widget.Input](w.dialogs.Stack.Top())[0]
}

// saveAs confirms the open file picker with a name in a new directory, and returns the path.
func (w *testWindow) saveAs(name string) string {
	w.t.Helper()
	path := filepath.Join(w.t.TempDir(), name)
	w.dialogInput().SetTextAtEnd(path)
	w.click("Save")
	if _, err := os.Stat(path); err != nil {
		w.t.Fatalf("%v: %s", err, w.visibleText())
	}
	return path
}

// saveAsSuggested is saveAs with the name that the picker suggests.
func (w *testWindow) saveAsSuggested() string { return w.saveAs(filepath.Base(w.dialogInput().Text)) }

type dragTarget interface {
	desktop.Mouseable
	fyne.Draggable
}

func newMouseEvent(position fyne.Position, button desktop.MouseButton, modifier fyne.KeyModifier) *desktop.MouseEvent {
	return &desktop.MouseEvent{Position: position, Button: button, Modifier: modifier}
}

// drag presses the primary button at the first position and releases it at the last.
func (w *testWindow) drag(target dragTarget, modifier fyne.KeyModifier, path ...fyne.Position) {
	target.MouseDown(newMouseEvent(path[0], desktop.MouseButtonPrimary, modifier))
	for _, position := range path[1:] {
		target.Dragged(&fyne.DragEvent{Position: position})
	}
	target.MouseUp(newMouseEvent(path[len(path)-1], desktop.MouseButtonPrimary, modifier))
	w.waitUntilIdle()
}

func (w *testWindow) scroll(target fyne.Scrollable, position fyne.Position, notchCount int) {
	for range notchCount {
		target.Scrolled(&fyne.ScrollEvent{Position: position, Scrolled: fyne.NewDelta(0, 25)})
	}
	w.waitUntilIdle()
}

func (w *window) mainPane() *viewport.Pane { return w.viewport.Panes[model.MainPane] }

// panePosition returns a position in the main pane from fractions of its width and height.
func (w *testWindow) panePosition(x, y float32) fyne.Position {
	return fyne.NewPos(x*w.mainPane().Size().Width, y*w.mainPane().Size().Height)
}

// locateIn returns the position of a surface pixel in a pane.
func (w *testWindow) locateIn(pane *viewport.Pane, pixelX, pixelY int) fyne.Position {
	w.t.Helper()
	scene := pane.Scene()
	x, y, ok := w.viewport.Renderer.Locate(scene.RenderPane(), scene.Size, pixelX, pixelY)
	if !ok {
		w.t.Fatalf("pixel (%d, %d) is not visible", pixelX, pixelY)
	}
	return fyne.NewPos(float32(math.Floor(x)/scene.Scale), float32(math.Floor(y)/scene.Scale))
}

func (w *testWindow) locate(pixelX, pixelY int) fyne.Position {
	return w.locateIn(w.mainPane(), pixelX, pixelY)
}

func distanceBetween(a, b fyne.Position) float64 {
	return math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y))
}

func isNear(a, b fyne.Position) bool { return distanceBetween(a, b) <= 3 }

// paneImage returns a copy of a pane's image.
func (w *testWindow) paneImage(index int) *image.RGBA {
	w.t.Helper()
	rendered := w.viewport.Panes[index].Rendered.Image
	if rendered == nil {
		w.t.Fatalf("pane %d is empty: %s", index, w.visibleText())
	}
	return &image.RGBA{Pix: slices.Clone(rendered.Pix), Stride: rendered.Stride, Rect: rendered.Rect}
}

func (w *testWindow) mainImage() *image.RGBA { return w.paneImage(model.MainPane) }

// colourAt returns the main pane's colour at a surface pixel.
func (w *testWindow) colourAt(pixelX, pixelY int) color.RGBA {
	position, scale := w.locate(pixelX, pixelY), w.mainPane().Scale()
	return w.mainPane().Rendered.Image.RGBAAt(int(position.X*scale+0.5), int(position.Y*scale+0.5))
}

func (w *testWindow) readLayer(layer *sfs.Layer) *sfs.Map {
	return uitest.Must(w.Solver.Snapshot().Read(layer))
}

func (w *testWindow) expectSolution(iterations int, changes ...func(*sfs.Options)) {
	w.t.Helper()
	uitest.ExpectSolution(w.t, w.Solver.Snapshot(), w.Editor.Document().Frame, iterations, changes...)
}

// changedFractionIn returns the fraction of a region's pixels in which two images differ.
func changedFractionIn(a, b *image.RGBA, region image.Rectangle) float64 {
	changedCount := 0
	for y := region.Min.Y; y < region.Max.Y; y++ {
		for x := region.Min.X; x < region.Max.X; x++ {
			if a.RGBAAt(x, y) != b.RGBAAt(x, y) {
				changedCount++
			}
		}
	}
	return float64(changedCount) / float64(region.Dx()*region.Dy())
}

func changedFraction(a, b *image.RGBA) float64 { return changedFractionIn(a, b, a.Rect) }

func isSimilarColour(a, b color.RGBA, tolerance int) bool {
	difference := func(p, q uint8) int { return int(max(p, q) - min(p, q)) }
	return max(difference(a.R, b.R), difference(a.G, b.G), difference(a.B, b.B)) <= tolerance
}
