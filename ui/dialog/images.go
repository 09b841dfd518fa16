package dialog

import (
	"context"
	"image"
	"io"
	"strconv"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/viewport"
	"github.com/chiaro/chiaro/ui/widget"
)

// newSizeRow returns fields that edit an image's size.
func (s *Save) newSizeRow(size *image.Point) fyne.CanvasObject {
	newField := func(dimension func(*image.Point) *int) fyne.CanvasObject {
		return widget.NewField("", 64, func() string { return strconv.Itoa(*dimension(size)) }, func(text string) {
			value, ok := s.context.Status.ParseNumber(text)
			if !ok {
				return
			}
			edited := *size
			*dimension(&edited) = int(min(value, render.MaxPixels))
			if err := render.CheckSize(edited); err != nil {
				s.context.Status.ShowError(err)
				return
			}
			*size = edited
		})
	}
	muted := widget.Style{Colour: widget.Muted}
	return widget.Labelled("Size", 40, widget.Row(6, newField(func(p *image.Point) *int { return &p.X }), widget.Label(muted, "×"),
		newField(func(p *image.Point) *int { return &p.Y }), widget.Label(muted, "pixels")))
}

func (s *Save) imageName(views *model.Views, extension string) string {
	return s.exporter.FileStem() + "-" + views.ActivePane().View.Layer + extension
}

// ShowPane asks where to save the image of the pane with the given index, as PNG.
func (s *Save) ShowPane(source *viewport.Viewport, views *model.Views, index int) {
	if views.Layout == model.WipePanes {
		index = model.MainPane
	}
	pane := source.Panes[index]
	size := pane.PixelSize().Mul(2)
	s.Show("Save the pane, with its colour bar", s.imageName(views, ".png"), s.newSizeRow(&size), func(target model.SaveTarget) {
		scene, renderer, size := pane.Scene(), source.Renderer, size
		s.exporter.WriteFile(target, scene.Retain(), func(_ context.Context, w io.Writer, _ func(float64)) error {
			scene, _, err := scene.ResolveRanges(renderer)
			if err != nil {
				return err
			}
			figure, err := renderer.Figure(scene.RenderPane(), size)
			if err != nil {
				return err
			}
			return render.WritePNG(w, figure)
		})
	})
}

// ShowAnimation asks where to save the active pane's iterations, as GIF.
func (s *Save) ShowAnimation(renderer *render.Renderer, views *model.Views, solver *model.Solver) {
	size := image.Pt(800, 600)
	s.Show("Save the iterations as an animation", s.imageName(views, ".gif"), s.newSizeRow(&size), func(target model.SaveTarget) {
		pane := render.Pane{Snapshot: views.SnapshotOf(views.ActivePane().Source), View: views.ActivePane().View, Dark: widget.IsDark()}
		backend, size := solver.State.Backend, size
		s.exporter.WriteFile(target, model.Retain(pane.Snapshot), func(ctx context.Context, w io.Writer, setProgress func(float64)) error {
			return renderer.Animate(ctx, w, pane, size, backend, setProgress)
		})
	})
}
