package panel

import (
	"fmt"
	"image"
	"image/draw"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/ui/model"
	"github.com/chiaro/chiaro/ui/widget"
)

// SweepCells shows a sweep's thumbnails as a labelled grid. A click adopts a sample's settings.
type SweepCells struct {
	widget.HoverControl
	sweep  *model.Sweep
	editor *model.Editor
	plot   *widget.Plot // gives the rows' colours

	// crops caches the centre crops of croppedGrid's thumbnails, by sample index.
	croppedGrid *model.SweepGrid
	crops       map[int]*image.RGBA
}

const (
	sweepCellGap     = 4
	sweepLabelHeight = 16
)

// Measure is part of [widget.Drawable].
func (c *SweepCells) Measure() fyne.Size {
	switch grid := c.sweep.Grid; {
	case grid == nil:
		return fyne.NewSize(100, 20)
	case grid.RowCount() > 1:
		return fyne.NewSize(100, 220)
	}
	return fyne.NewSize(100, 170)
}

// rowLabelWidth returns the width of the column of row labels.
func (c *SweepCells) rowLabelWidth() float32 {
	if c.sweep.Grid.RowCount() > 1 {
		return 56
	}
	return 0
}

// CellRect returns the rectangle of the sample with the given index.
func (c *SweepCells) CellRect(index int) widget.Rect {
	grid, size, left := c.sweep.Grid, c.Size(), c.rowLabelWidth()
	columnCount, rowCount := len(grid.Columns().Values), grid.RowCount()
	pitchX := float32(int(min((size.Width-left+sweepCellGap)/float32(columnCount), model.SweepThumbnailSize)))
	pitchY := float32(int(min((size.Height-2*sweepLabelHeight+sweepCellGap)/float32(rowCount), model.SweepThumbnailSize)))
	return widget.Rect{X: left + float32(index/rowCount)*pitchX, Y: float32(index%rowCount) * pitchY, W: max(1, pitchX-sweepCellGap), H: max(1, pitchY-sweepCellGap)}
}

// Draw is part of [widget.Drawable].
func (c *SweepCells) Draw(p *widget.Painter) {
	grid := c.sweep.Grid
	if grid == nil {
		p.Text(p.Rect, "Each result shows the middle of the main pane. Click one to adopt its value.", widget.Style{Colour: widget.Muted})
		return
	}
	bestIndex := grid.BestIndex()
	for index := range grid.CellCount() {
		rect := c.CellRect(index)
		if index >= len(grid.Samples) {
			p.Fill(rect, widget.InputBackground, 0)
			continue
		}
		sample := grid.Samples[index]
		p.Image(rect, c.crop(index, p.PixelSize(rect)))
		if sample.Accuracy != nil {
			text, style := fmt.Sprintf("%.2f°", sample.Accuracy.Normal), widget.Style{Small: true, Bold: index == bestIndex, Align: fyne.TextAlignCenter}
			if width := style.Width(text) + 6; width <= rect.W {
				caption := widget.Rect{X: rect.X, Y: rect.Y + rect.H - sweepLabelHeight, W: width, H: sweepLabelHeight}
				p.Fill(caption, widget.Overlay, 0)
				p.Text(caption, text, style)
			}
		}
		if sample.Document == c.editor.Document() {
			p.Outline(rect, widget.Accent, 0)
			p.Outline(rect.Inset(1, 1), widget.Accent, 0)
		}
	}
	c.drawLabels(p, grid)
}

func (c *SweepCells) drawLabels(p *widget.Painter, grid *model.SweepGrid) {
	style, lastRow := widget.Style{Small: true, Align: fyne.TextAlignCenter}, grid.RowCount()-1
	var rect widget.Rect
	for column, value := range grid.Columns().Values {
		rect = c.CellRect(column*grid.RowCount() + lastRow)
		p.Text(widget.Rect{X: rect.X - sweepCellGap/2, Y: rect.Y + rect.H, W: rect.W + sweepCellGap, H: sweepLabelHeight}, formatValue(value), style)
	}
	title := grid.Columns().Setting.Label
	if rows, ok := grid.Rows(); ok {
		title = "Columns: " + title + ". Rows: " + rows.Setting.Label
		for row, value := range rows.Values {
			cell := c.CellRect(row)
			if series := c.plot.Data().Series; grid.BestIndex() >= 0 && row < len(series) {
				p.Shape(widget.SquareAround(4, cell.Y+cell.H/2, 6), series[row].Colour, nil, 0, 3)
			}
			p.Text(widget.Rect{X: 10, Y: cell.Y, W: cell.X - 12, H: cell.H}, formatValue(value), widget.Style{Small: true})
		}
	}
	style.Colour = widget.Muted
	p.Text(widget.Rect{Y: rect.Y + rect.H + sweepLabelHeight, W: rect.X + rect.W, H: sweepLabelHeight}, title, style)
}

// crop returns the centre of a sample's thumbnail as an image of its own, since Fyne ignores strides.
func (c *SweepCells) crop(index int, size image.Point) *image.RGBA {
	if c.croppedGrid != c.sweep.Grid {
		c.croppedGrid, c.crops = c.sweep.Grid, map[int]*image.RGBA{}
	}
	if c.crops[index] == nil || c.crops[index].Rect.Size() != size {
		thumbnail, cropped := c.croppedGrid.Samples[index].Thumbnail, image.NewRGBA(image.Rectangle{Max: size})
		draw.Draw(cropped, cropped.Rect, thumbnail, thumbnail.Rect.Size().Sub(size).Div(2), draw.Src)
		c.crops[index] = cropped
	}
	return c.crops[index]
}

// Tapped is part of [fyne.Tappable].
func (c *SweepCells) Tapped(e *fyne.PointEvent) {
	if grid := c.sweep.Grid; grid != nil {
		for index, sample := range grid.Samples {
			if c.CellRect(index).Contains(e.Position) {
				c.editor.Edit(model.NoMerge, sample.Document)
			}
		}
	}
}
