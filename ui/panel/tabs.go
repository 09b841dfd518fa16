package panel

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Page is one page of [Tabs].
type Page struct {
	Tab     model.Tab
	Tooltip string
	Content fyne.CanvasObject
	// OnOpen, if not nil, is called when the page's tab is clicked.
	OnOpen func()
}

// Tabs is the area below the timeline, which shows one of several pages.
type Tabs struct {
	*fyne.Container
	context      Context
	views        *model.Views
	windowHeight func() float32
}

// NewTabs returns the tabs for the pages. windowHeight bounds their height.
func NewTabs(context Context, views *model.Views, windowHeight func() float32, pages ...Page) *Tabs {
	t := &Tabs{context: context, views: views, windowHeight: windowHeight}
	buttons, contents := widget.Column(0), widget.Stretch()
	for _, page := range pages {
		isOpen := func() bool { return views.Tab == page.Tab }
		button := widget.NewToggle(string(page.Tab), "", page.Tooltip, isOpen, func() {
			if views.OpenTab(page.Tab); page.OnOpen != nil {
				page.OnOpen()
			}
			context.Notify()
		})
		button.AlignLeft = true
		buttons.Add(button)
		contents.Add(widget.VisibleWhen(isOpen, page.Content))
	}
	strut := widget.NewSizedDrawing(func() fyne.Size { return fyne.NewSize(0, t.height()) }, func(*widget.Painter) {})
	t.Container = widget.Pad(8, 2, container.NewStack(strut, widget.Row(12, widget.WithMinSize(62, 0, buttons), contents)))
	return t
}

// height returns the height that the user has chosen, within its limits.
func (t *Tabs) height() float32 {
	const minHeight, maxWindowFraction = 120, 0.45
	return max(minHeight, min(t.views.PlotsHeight, float32(int(t.windowHeight()*maxWindowFraction))))
}

// MoveTopEdge resizes the area. A positive deltaY makes it smaller.
func (t *Tabs) MoveTopEdge(deltaY float32) {
	t.views.PlotsHeight = max(t.height(), t.Size().Height-4) - deltaY
	t.context.Notify()
}
