package panel

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// Banner shows [model.Status.Banner] above the viewport.
type Banner struct {
	*fyne.Container
	context Context
	text    *widget.Drawing
}

const bannerMinWidth, bannerLineHeight = 300, 16

// NewBanner returns a banner, which is hidden while there is no text.
func NewBanner(context Context) *Banner {
	b, state := &Banner{context: context}, &context.Status.Banner
	b.text = widget.NewSizedDrawing(func() fyne.Size { return fyne.NewSize(bannerMinWidth, float32(len(b.wrapText()))*bannerLineHeight) }, b.drawText)
	actionButton := widget.NewButton("", "", "", b.runAction).WithVariant(widget.Primary)
	actionButton.Content = func() (string, widget.Icon) { return state.ActionLabel, "" }
	buttons := widget.Row(4, widget.VisibleWhen(func() bool { return state.Action != nil }, actionButton),
		widget.NewButton("", widget.CloseIcon, "Dismiss", b.dismiss))
	b.Container = widget.VisibleWhen(func() bool { return state.Text != "" }, container.NewStack(
		widget.NewDrawing(0, 0, func(p *widget.Painter) { p.Fill(p.Rect, widget.Selection, 0) }),
		widget.Pad(10, 5, widget.Row(8, widget.Stretch(b.text), container.NewCenter(buttons)))))
	return b
}

func (b *Banner) wrapText() []string {
	return widget.Style{}.Wrap(b.context.Status.Banner.Text, max(b.text.Size().Width, bannerMinWidth))
}

func (b *Banner) drawText(p *widget.Painter) {
	lines := b.wrapText()
	for i, line := range lines {
		p.Text(widget.Rect{Y: p.H/2 + (float32(i)-float32(len(lines))/2)*bannerLineHeight, W: p.W, H: bannerLineHeight}, line, widget.Style{})
	}
}

func (b *Banner) dismiss() {
	b.context.Status.Banner = model.Banner{}
	b.context.Notify()
}

func (b *Banner) runAction() {
	run := b.context.Status.Banner.Action
	b.dismiss()
	run()
	b.context.Notify()
}
