//go:build !nogui

package screen

import (
	"context"
	"io"

	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/cli"
)

// commandRenderer writes the command line's images with the renderer that the window uses.
type commandRenderer struct{ *render.Renderer }

func openRenderer() (cli.Renderer, error) {
	renderer, err := render.Open()
	return commandRenderer{renderer}, err
}

func (r commandRenderer) newPane(p cli.RenderRequest) (render.Pane, error) {
	pane := render.Pane{Snapshot: p.Snapshot, View: p.View, Dark: p.Dark}
	legend, err := r.Legend(pane)
	if err != nil || p.Left == nil {
		return pane, err
	}
	pane.View, pane.Wipe = *p.Left, &render.Wipe{Snapshot: p.Snapshot, View: p.View, At: p.WipeAt}
	// Quantities of one kind and unit share one range, so that a colour means the same on both sides.
	pane.View.Range = chart.Range{}
	if left, right := sfs.FindLayer(p.Left.Layer), sfs.FindLayer(p.View.Layer); left.Kind == right.Kind && left.Unit == right.Unit {
		pane.View.Range = legend.Range
	}
	return pane, nil
}

func (r commandRenderer) WritePNG(w io.Writer, p cli.RenderRequest) error {
	pane, err := r.newPane(p)
	if err != nil {
		return err
	}
	figure, err := r.Figure(pane, p.Size)
	if err != nil {
		return err
	}
	return render.WritePNG(w, figure)
}

func (r commandRenderer) WriteGIF(ctx context.Context, w io.Writer, p cli.RenderRequest, backend sfs.Backend) error {
	pane, err := r.newPane(p)
	if err != nil {
		return err
	}
	return r.Animate(ctx, w, pane, p.Size, backend, nil)
}
