package dialog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs/session"
	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/viewport"
	"github.com/chiaro/chiaro/ui/widget"
)

// ShowShortcuts lists the mouse and key bindings.
func (c Context) ShowShortcuts(actions *action.Registry) {
	items := []widget.ListItem{
		{Label: "Orbit, or pan an image", Value: "drag"}, {Label: "Pan", Value: "right-drag, Ctrl+drag"},
		{Label: "Zoom", Value: "scroll, Shift+drag"}, {Label: "Set the pivot", Value: "double-click"},
		{Label: "Move the lamp", Value: "Ctrl+Shift+drag"}, {Label: "Flip to before", Value: "hold " + string(action.FlipKey)},
	}
	for _, a := range actions.All() {
		if a.Key != "" {
			items = append(items, widget.ListItem{Label: a.Name(), Value: a.KeyText()})
		}
	}
	const columnCount = 3
	columns := widget.Row(28)
	for column := range slices.Chunk(items, (len(items)+columnCount-1)/columnCount) {
		columns.Add(widget.WithMinSize(230, 0, widget.NewList(func() []widget.ListItem { return column })))
	}
	c.Stack.Show("Mouse and keys", columns, "Close")
}

// ShowAbout describes the back end and the renderer. noGPUReason says why the CPU was chosen, or is empty.
func (c Context) ShowAbout(state session.State, noGPUReason string, v *viewport.Viewport) {
	lines := []string{"Back end: " + state.Backend.Name()}
	if state.FallbackCause != nil {
		lines = append(lines, "The GPU failed: "+model.FormatError(state.FallbackCause))
	} else if noGPUReason != "" {
		lines = append(lines, "No GPU is used: "+noGPUReason)
	}
	if v.Renderer != nil {
		lines = append(lines, "Renderer: "+v.Renderer.Info().String())
	}
	if v.SharesBuffers {
		lines = append(lines, "Layers go from CUDA to GL through shared buffers.")
	} else {
		lines = append(lines, "Layers are copied through the host: "+v.SharingError)
	}
	lines = append(lines, fmt.Sprintf("The timeline holds %d of at most %d MiB.", state.TimelineBytes>>20, session.DefaultBudget>>20))
	c.Stack.Show("Chiaro refines depth with shading", newMessage(strings.Join(lines, "\n")), "Close")
}
