package viewport

import (
	"image"

	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// NewThumbnailRenderer returns a function that draws a snapshot in the main pane's current view, for a
// sweep. All its images use the first one's colour range. It blocks, and is not safe for concurrent use.
func (v *Viewport) NewThumbnailRenderer() model.ThumbnailFunc {
	renderer, side := v.Renderer, int(model.SweepThumbnailSize*v.Scale())
	pane := render.Pane{View: v.parts.Views.Panes[model.MainPane].View, Dark: widget.IsDark()}
	return func(snapshot *sfs.Snapshot) (*image.RGBA, error) {
		pane.Snapshot = snapshot
		if !pane.View.Untextured && pane.View.Range.IsZero() {
			legend, err := renderer.Legend(pane)
			if err != nil {
				return nil, err
			}
			pane.View.Range = legend.Range
		}
		thumbnail := image.NewRGBA(image.Rect(0, 0, side, side))
		return thumbnail, renderer.Draw(thumbnail, pane)
	}
}
