package model

import (
	"context"
	"image"
	"slices"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/segment"
	"github.com/chiaro/chiaro/sfs/session"
)

// Limits and default of the brush radius, in Fyne's units.
const (
	MinBrushRadius     = 2.0
	MaxBrushRadius     = 120.0
	defaultBrushRadius = 18.0
)

// Mask edits the document's selection, with a brush or by segmenting an object.
type Mask struct {
	BrushRadius float64
	// BrushAdds makes a stroke add to the selection. Otherwise it erases.
	BrushAdds bool

	services
	views   *Views
	draft   *sfs.Map // the selection with the stroke in progress; nil between strokes
	overlay *sfs.Map // an immutable copy of draft; nil once draft has changed
}

// ScaleBrush multiplies the brush radius by a factor, within its limits.
func (m *Mask) ScaleBrush(factor float64) {
	m.BrushRadius = min(max(m.BrushRadius*factor, MinBrushRadius), MaxBrushRadius)
}

// Overlay returns the mask to display, or nil. The map is immutable.
func (m *Mask) Overlay() *sfs.Map {
	switch frame := m.editor.document.Frame; {
	case m.draft == nil && frame == nil:
		return nil
	case m.draft == nil:
		return frame.Mask
	case m.overlay == nil:
		m.overlay = new(*m.draft)
		m.overlay.Values = slices.Clone(m.draft.Values)
	}
	return m.overlay
}

// Stroke paints a line segment. Its ends and radius are in pixels of the current snapshot. invert
// swaps adding and erasing. The document changes at [Mask.EndStroke].
func (m *Mask) Stroke(from, to [2]float64, radius float64, invert bool) {
	frame, snapshot, adds := m.editor.document.Frame, m.solver.Snapshot(), m.BrushAdds != invert
	if m.draft == nil {
		if m.draft = session.NewSelectionMask(frame); adds && frame.Mask == nil {
			clear(m.draft.Values) // without a mask, an adding stroke starts an empty selection
		}
	}
	toMask := func(p [2]float64) [2]float64 {
		return [2]float64{rescale(p[0], snapshot.Width, m.draft.Width), rescale(p[1], snapshot.Height, m.draft.Height)}
	}
	var value float32
	if adds {
		value = 1
	}
	const minRadius = 0.75 // covers at least one pixel centre
	session.DrawStroke(m.draft, toMask(from), toMask(to), max(radius*float64(m.draft.Width)/float64(snapshot.Width), minRadius), value)
	m.overlay = nil
}

// rescale converts a pixel coordinate between two resolutions.
func rescale(coordinate float64, fromSize, toSize int) float64 {
	return (coordinate+0.5)*float64(toSize)/float64(fromSize) - 0.5
}

// EndStroke commits the stroke in progress as one undoable change.
func (m *Mask) EndStroke() {
	if selection := m.draft; selection != nil {
		m.draft, m.overlay = nil, nil
		m.setSelection(selection)
	}
}

func (m *Mask) setSelection(selection *sfs.Map) {
	document := m.editor.document
	m.editor.Edit(NoMerge, document.WithInput(document.Input, selection))
}

// HasSelection reports whether the document has a mask that was made in the window.
func (m *Mask) HasSelection() bool { return m.editor.document.Selection != nil }

// Clear removes the selection.
func (m *Mask) Clear() {
	m.views.needsCameraReset = true
	m.setSelection(nil)
}

// SelectObject selects the object at a pixel of an image of the given size. With add, the current
// mask is kept too.
func (m *Mask) SelectObject(pixel, size image.Point, add bool) {
	loaded, frame := m.editor.document.Input, m.editor.document.Frame
	seed := ConvertPixel(pixel, size, image.Pt(frame.Depth.Width, frame.Depth.Height))
	m.tasks.Start(segmentTask, "Finding the object", nil, func(context.Context, func(float64)) (func(), error) {
		selection, err := segment.Object(frame.Depth, frame.Camera, seed.X, seed.Y)
		if err != nil {
			return func() { m.status.ShowError(err) }, nil
		}
		if add && frame.Mask != nil {
			for i, value := range session.NewSelectionMask(frame).Values {
				selection.Values[i] = max(selection.Values[i], value)
			}
		}
		return func() {
			if m.editor.document.Input == loaded {
				m.setSelection(selection)
				m.views.needsCameraReset = true
			}
		}, nil
	})
}
