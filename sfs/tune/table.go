package tune

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// FormatAssignments returns NAME=VALUE for each axis.
func (s Study) FormatAssignments(p Point) (assignments []string) {
	for _, axis := range s.Axes {
		assignments = append(assignments, axis.Setting.Name+"="+axis.Setting.Format(&p.Options))
	}
	return assignments
}

// SortPoints returns the points in increasing order of their values.
func SortPoints(points []Point) []Point {
	return slices.SortedFunc(slices.Values(points), func(a, b Point) int { return slices.Compare(a.Values, b.Values) })
}

// listRows returns a header and a row for each point, with outcomes of the given significant digits.
func (s Study) listRows(points []Point, digitCount int) [][]string {
	var header []string
	for _, axis := range s.Axes {
		header = append(header, axis.Setting.Name)
	}
	rows := [][]string{append(header, "normal_degrees", "depth_footprints", "energy")}
	format := func(v float64) string { return strconv.FormatFloat(v, 'g', digitCount, 64) }
	for _, p := range SortPoints(points) {
		var row []string
		for _, axis := range s.Axes {
			row = append(row, axis.Setting.Format(&p.Options))
		}
		if p.Error == nil {
			row = append(row, "", "")
		} else {
			row = append(row, format(p.Error.Normal), format(p.Error.Depth))
		}
		rows = append(rows, append(row, format(p.Energy)))
	}
	return rows
}

// WriteCSV writes a header and a row for each point. Numbers read back exactly.
func (s Study) WriteCSV(w io.Writer, points []Point) error {
	return csv.NewWriter(w).WriteAll(s.listRows(points, -1))
}

// WriteText writes the same table in aligned columns.
func (s Study) WriteText(w io.Writer, points []Point) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range s.listRows(points, 4) {
		if _, err := fmt.Fprintln(table, strings.Join(row, "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}
