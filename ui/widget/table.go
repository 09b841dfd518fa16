package widget

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

// TableData is the content of a [Table]. The first column is left-aligned, and the others right-aligned.
type TableData struct {
	Columns []TableColumn
	Rows    []TableRow
}

// TableColumn is a column's header.
type TableColumn struct {
	// Unit is shown below Title.
	Title, Unit string
	// SortIcon is empty unless the table is sorted by this column.
	SortIcon Icon
	OnTap    func()
}

// TableRow is one row. It may have fewer cells than there are columns.
type TableRow struct {
	Cells   []TableCell
	Tooltip string
	// Menu returns the items of the menu that a click on the row opens.
	Menu func() []*fyne.MenuItem
}

// TableCell is one cell. Note follows Text in the accent colour.
type TableCell struct {
	Text, Note string
	Bold       bool
}

// Table shows rows of text under clickable headers.
type Table struct {
	HoverControl

	getData    func() TableData
	data       TableData
	columnEnds []float32
	hoveredRow int
}

const (
	tableHeaderHeight = 30
	tableCellPadding  = 7
	tableMaxCellWidth = 240
	headerRow, noRow  = -1, -2
)

// NewTable returns a table that calls getData at each update.
func NewTable(getData func() TableData) *Table {
	t := &Table{getData: getData, hoveredRow: noRow}
	t.Init(t)
	return t
}

// Data returns what the table shows.
func (t *Table) Data() TableData { return t.data }

// Measure is part of [Drawable].
func (t *Table) Measure() fyne.Size {
	t.data, t.columnEnds = t.getData(), nil
	var x float32
	for i, column := range t.data.Columns {
		width := max(Style{Small: true, Bold: true}.Width(column.Title), Style{Small: true}.Width(column.Unit)+IconSize)
		for _, row := range t.data.Rows {
			if i < len(row.Cells) {
				width = max(width, row.Cells[i].width())
			}
		}
		x += float32(int(min(width, tableMaxCellWidth))) + 1 + 2*tableCellPadding
		t.columnEnds = append(t.columnEnds, x)
	}
	return fyne.NewSize(x, tableHeaderHeight+float32(len(t.data.Rows))*itemHeight)
}

func (c TableCell) width() float32 {
	width := Style{Bold: true}.Width(c.Text)
	if c.Note != "" {
		width += tableCellPadding + Style{Small: true}.Width(c.Note)
	}
	return width
}

// CellRect returns the rectangle of a cell. Row -1 is the header.
func (t *Table) CellRect(row, column int) Rect {
	rect := Rect{Y: tableHeaderHeight + float32(row)*itemHeight, W: t.columnEnds[column], H: itemHeight}
	if column > 0 {
		rect.X, rect.W = t.columnEnds[column-1], rect.W-t.columnEnds[column-1]
	}
	if row == headerRow {
		rect.Y, rect.H = 0, tableHeaderHeight
	}
	return rect
}

// Draw is part of [Drawable].
func (t *Table) Draw(p *Painter) {
	for i, column := range t.data.Columns {
		align := fyne.TextAlignTrailing
		if i == 0 {
			align = fyne.TextAlignLeading
		}
		header := t.CellRect(headerRow, i).Inset(tableCellPadding, 0)
		header.H = tableHeaderHeight / 2
		titleStyle := Style{Small: true, Bold: true, Align: align}
		if column.SortIcon != "" {
			titleStyle.Colour = Accent
			p.Icon(column.SortIcon, header.X+IconSize/2-3, header.H*1.5-1, Accent)
		}
		p.Text(header, column.Title, titleStyle)
		header.Y = header.H - 2
		p.Text(header, column.Unit, Style{Colour: Muted, Small: true, Align: align})
		for rowIndex, row := range t.data.Rows {
			if i < len(row.Cells) {
				row.Cells[i].draw(p, t.CellRect(rowIndex, i).Inset(tableCellPadding, 0), align)
			}
		}
	}
	p.Fill(Rect{Y: tableHeaderHeight - 1, W: p.W, H: 1}, Separator, 0)
	if t.hoveredRow >= 0 && t.hoveredRow < len(t.data.Rows) {
		p.Fill(Rect{Y: t.CellRect(t.hoveredRow, 0).Y, W: p.W, H: itemHeight}, Hover, Radius)
	}
}

func (c TableCell) draw(p *Painter, rect Rect, align fyne.TextAlign) {
	if c.Note != "" {
		rect.W -= p.Text(rect, c.Note, Style{Colour: Accent, Small: true, Align: fyne.TextAlignTrailing}) + tableCellPadding - 1
	}
	p.Text(rect, c.Text, Style{Bold: c.Bold, Align: align})
}

func (t *Table) rowAt(position fyne.Position) int {
	if position.Y < tableHeaderHeight {
		return headerRow
	}
	if row := int((position.Y - tableHeaderHeight) / itemHeight); row < len(t.data.Rows) {
		return row
	}
	return noRow
}

// MouseIn is part of [desktop.Hoverable].
func (t *Table) MouseIn(e *desktop.MouseEvent) { t.MouseMoved(e) }

// MouseMoved is part of [desktop.Hoverable].
func (t *Table) MouseMoved(e *desktop.MouseEvent) {
	if row := t.rowAt(e.Position); row != t.hoveredRow {
		if t.hoveredRow = row; row >= 0 {
			t.ShowTooltip(t.data.Rows[row].Tooltip, t.CellRect(row, 0))
		} else {
			t.HideTooltip()
		}
		t.Refresh()
	}
}

// MouseOut is part of [desktop.Hoverable].
func (t *Table) MouseOut() {
	t.hoveredRow = noRow
	t.HoverControl.MouseOut()
}

// Tapped is part of [fyne.Tappable].
func (t *Table) Tapped(e *fyne.PointEvent) {
	t.HideTooltip()
	if row := t.rowAt(e.Position); row >= 0 {
		t.showMenu(t.data.Rows[row].Menu(), e.Position)
		return
	}
	for i, column := range t.data.Columns {
		if t.CellRect(headerRow, i).Contains(e.Position) {
			column.OnTap()
			return
		}
	}
}

// TappedSecondary is part of [fyne.SecondaryTappable].
func (t *Table) TappedSecondary(e *fyne.PointEvent) { t.Tapped(e) }
