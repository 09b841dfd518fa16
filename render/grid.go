package render

import (
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/render/figure"
	"github.com/chiaro/chiaro/render/view"
)

// WriteGrid draws a figure and writes it as PNG.
func (r *Renderer) WriteGrid(w io.Writer, f figure.Figure) error {
	drawn, err := r.DrawGrid(f)
	if err != nil {
		return err
	}
	if f.Background != figure.Transparent {
		return WritePNG(w, drawn)
	}
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, drawn)
}

// DrawGrid draws a figure. A panel stays empty where its result lacks the layer, but a layer that no
// result has is an error.
func (r *Renderer) DrawGrid(f figure.Figure) (*image.RGBA, error) {
	if err := errors.Join(f.Validate(), CheckSize(f.PanelSize)); err != nil {
		return nil, err
	}
	grid := chart.Grid{PanelSize: f.PanelSize, ColourBars: f.ColourBars, Dark: f.Background == figure.Black}
	for _, column := range f.Columns {
		grid.ColumnLabels = append(grid.ColumnLabels, column.Name)
	}
	for _, layerName := range f.Layers {
		legend, err := r.computeRowLegend(&f, layerName)
		if err != nil {
			return nil, err
		}
		grid.Rows = append(grid.Rows, legend)
	}
	if len(f.Layers) == 1 && f.Columns[0].Name == "" && (!f.ColourBars || grid.Rows[0].Colours == nil) {
		grid.Rows[0].Title, grid.Rows[0].Unit = "", "" // a single bare panel
	}
	if err := CheckSize(grid.Size()); err != nil {
		return nil, err
	}
	if first := f.Columns[0]; first.Mesh != nil && f.View.Orbit.IsZero() {
		f.View.Orbit = first.Mesh.Home()
	} else if f.View.Orbit.IsZero() {
		f.View.Orbit = Home(first.Snapshot)
	}
	f.View.Mesh = f.View.Mesh || f.Columns[0].Mesh != nil

	black, white := color.RGBA{A: 0xff}, color.RGBA{0xff, 0xff, 0xff, 0xff}
	if f.Background == figure.White {
		return r.drawGridOn(white, &f, grid)
	}
	onBlack, err := r.drawGridOn(black, &f, grid)
	if err != nil || f.Background == figure.Black {
		return onBlack, err
	}
	onWhite, err := r.drawGridOn(white, &f, grid)
	if err == nil {
		extractAlpha(onBlack, onWhite)
	}
	return onBlack, err
}

// extractAlpha makes onBlack, which is the premultiplied colour, transparent by as much as the same
// image differs on white. That keeps anti-aliased outlines free of the background's colour.
func extractAlpha(onBlack, onWhite *image.RGBA) {
	for i := 0; i < len(onBlack.Pix); i += 4 {
		pixel := onBlack.Pix[i : i+4]
		difference := max(onWhite.Pix[i+1], pixel[1]) - pixel[1]
		pixel[3] = max(0xff-difference, pixel[0], pixel[1], pixel[2])
	}
}

// computeRowLegend returns the legend whose range spans those of all results.
func (r *Renderer) computeRowLegend(f *figure.Figure, layerName string) (row chart.Legend, err error) {
	v := f.RowView(layerName)
	if v.Untextured {
		return chart.Legend{Title: "Shape"}, nil
	}
	if f.Columns[0].Mesh != nil {
		layer, _, err := v.Layers()
		return chart.Legend{Title: layer.Label}, err
	}
	var missing error
	for _, column := range f.Columns {
		legend, err := r.Legend(Pane{Snapshot: column.Snapshot, View: v})
		switch {
		case errors.Is(err, ErrNoLayer):
			missing = err
		case err != nil:
			return row, err
		case row.Title == "":
			row = legend
		default:
			row.Range = chart.Range{Min: min(row.Range.Min, legend.Range.Min), Max: max(row.Range.Max, legend.Range.Max)}
		}
	}
	if row.Title == "" {
		return row, missing
	}
	return row, nil
}

func (r *Renderer) drawGridOn(background color.RGBA, f *figure.Figure, grid chart.Grid) (*image.RGBA, error) {
	dst := image.NewRGBA(image.Rectangle{Max: grid.Size()})
	draw.Draw(dst, dst.Rect, image.NewUniform(background), image.Point{}, draw.Src)
	grid.DrawLabels(dst)
	for columnIndex, column := range f.Columns {
		insets, err := f.PlaceInsets(column)
		if err != nil {
			return nil, err
		}
		for rowIndex, layerName := range f.Layers {
			v := f.RowView(layerName)
			v.Range = grid.Rows[rowIndex].Range
			panel := dst.SubImage(grid.Panel(rowIndex, columnIndex)).(*image.RGBA)
			err := r.drawPanel(panel, column, v, background)
			if errors.Is(err, ErrNoLayer) {
				continue
			}
			lineWidth := int(math.Round(1.5 * grid.Scale()))
			for i, inset := range insets {
				chart.DrawOutline(panel, inset.Source.Inset(-lineWidth).Add(panel.Rect.Min), lineWidth, figure.InsetColours[i])
			}
			for i, inset := range insets {
				v.Zoom, v.Orbit = inset.Zoom, inset.Orbit
				target := panel.SubImage(inset.Target.Add(panel.Rect.Min)).(*image.RGBA)
				err = errors.Join(err, r.drawPanel(target, column, v, background))
				chart.DrawOutline(target, target.Rect, lineWidth, figure.InsetColours[i])
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return dst, nil
}

func (r *Renderer) drawPanel(dst *image.RGBA, column figure.Column, v view.View, background color.RGBA) error {
	if column.Mesh == nil {
		return r.drawOn(background, dst, Pane{Snapshot: column.Snapshot, View: v})
	}
	// Supersampling is the anti-aliasing, as far as the rasters stay of moderate size.
	const maxRasterSide = 4096
	size := dst.Rect.Size()
	size = size.Mul(min(2*max(size.X, size.Y), maxRasterSide)).Div(max(size.X, size.Y))
	var m Model
	m.Depth, m.Normals, m.Colour = column.Mesh.Rasterise(v.Orbit, image.Pt(max(size.X, 1), max(size.Y, 1)))
	return r.drawModelOn(background, dst, m, v)
}
