package panel

import (
	"fmt"
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"

	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// SequenceBar steps, plays and seeks the frames of a sequence.
type SequenceBar struct{ *fyne.Container }

// NewSequenceBar returns the bar, which is hidden while a single frame is open. fusedCount returns the
// number of leading frames to draw as processed.
func NewSequenceBar(context Context, sequence *model.Sequence, fusedCount func() int) *SequenceBar {
	actions := context.Actions
	strip := &FrameStrip{sequence: sequence, fusedCount: fusedCount}
	strip.Init(strip)
	position := widget.NewDrawing(100, 0, func(p *widget.Painter) {
		if sequence.IsOpen() {
			text := fmt.Sprintf("Frame %d of %d", sequence.TargetIndex()+1, sequence.Frames().Len())
			p.Text(p.Rect, text, widget.Style{Colour: widget.Muted, Align: fyne.TextAlignCenter})
		}
	})
	centre := func(o fyne.CanvasObject) fyne.CanvasObject {
		return widget.Pad(0, (frameStripHeight-widget.RowHeight)/2, o)
	}
	buttons := widget.Row(2, actions.NewButton(action.PreviousFrame, "", widget.BackIcon),
		newPlayButton(actions, action.PlayFrames, sequence.IsPlaying), actions.NewButton(action.NextFrame, "", widget.NextIcon))
	return &SequenceBar{widget.VisibleWhen(sequence.IsOpen, widget.Column(0,
		widget.Pad(8, 5, widget.Row(8, centre(buttons), widget.Stretch(strip), position, centre(actions.NewButton(action.ToggleFusion, "Model", widget.OrbitIcon)))),
		widget.Divider()))}
}

// FrameStrip shows thumbnails of a sequence, the current frame, and the frames with errors.
type FrameStrip struct {
	widget.HoverControl
	sequence   *model.Sequence
	fusedCount func() int
}

const frameStripHeight = 40

// Measure is part of [widget.Drawable].
func (s *FrameStrip) Measure() fyne.Size { return fyne.NewSize(120, frameStripHeight) }

// FrameRect returns the part of the strip that represents a frame, at least minWidth wide.
func (s *FrameStrip) FrameRect(index int, minWidth float32) widget.Rect {
	size := s.Size()
	pitch := size.Width / float32(s.sequence.Frames().Len())
	width := max(pitch, minWidth)
	return widget.Rect{X: min(max((float32(index)+0.5)*pitch-width/2, 0), size.Width-width), W: width, H: size.Height}
}

func (s *FrameStrip) indexAt(position fyne.Position) int {
	frameCount := s.sequence.Frames().Len()
	return min(max(int(position.X/s.Size().Width*float32(frameCount)), 0), frameCount-1)
}

// Draw is part of [widget.Drawable].
func (s *FrameStrip) Draw(p *widget.Painter) {
	if !s.sequence.IsOpen() || p.W < 1 {
		return
	}
	const thumbnailWidth = float32(frameStripHeight*model.ThumbnailWidth) / model.ThumbnailHeight
	frameCount := s.sequence.Frames().Len()
	p.Fill(p.Rect, widget.InputBackground, 0)
	cellCount := min(max(int(p.W/thumbnailWidth+0.5), 1), frameCount)
	for cell := range cellCount {
		if thumbnail := s.sequence.Thumbnail(cell, cellCount); thumbnail != nil {
			cellWidth := p.W / float32(cellCount)
			width := min(cellWidth-1, 1.2*thumbnailWidth)
			p.Image(widget.Rect{X: float32(cell)*cellWidth + (cellWidth-width)/2, W: width, H: p.H}, thumbnail)
		}
	}
	if fusedCount := s.fusedCount(); fusedCount < frameCount {
		x := s.FrameRect(fusedCount, 0).X
		p.Shape(widget.Rect{X: x, W: p.W - x, H: p.H}, color.NRGBA{A: 0xa0}, color.Transparent, 0, 0)
	}
	nextMarkerX := float32(-1) // keeps markers a pixel apart in a long sequence
	for index := range frameCount {
		if rect := s.FrameRect(index, 2); rect.X >= nextMarkerX && s.sequence.FrameError(index) != nil {
			p.Fill(widget.Rect{X: rect.X, Y: p.H - 5, W: rect.W, H: 5}, widget.ErrorColour, 0)
			nextMarkerX = rect.X + 1
		}
	}
	p.Shape(s.FrameRect(s.sequence.TargetIndex(), 4), color.Transparent, theme.Color(widget.Accent), 2, 2)
}

// Tapped is part of [fyne.Tappable].
func (s *FrameStrip) Tapped(e *fyne.PointEvent) {
	if s.HideTooltip(); s.sequence.IsOpen() {
		s.sequence.Seek(s.indexAt(e.Position))
	}
}

// Dragged is part of [fyne.Draggable].
func (s *FrameStrip) Dragged(e *fyne.DragEvent) { s.Tapped(&e.PointEvent) }

// DragEnd is part of [fyne.Draggable].
func (s *FrameStrip) DragEnd() {}

// MouseMoved is part of [desktop.Hoverable].
func (s *FrameStrip) MouseMoved(e *desktop.MouseEvent) {
	if !s.sequence.IsOpen() {
		return
	}
	index := s.indexAt(e.Position)
	tooltip := s.sequence.Frames().Entries[index].Name
	if err := s.sequence.FrameError(index); err != nil {
		tooltip += "\n" + model.FormatError(err)
	}
	s.ShowTooltip(tooltip, s.FrameRect(index, 4))
}
