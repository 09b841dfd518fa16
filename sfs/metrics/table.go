package metrics

import (
	"encoding/csv"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Row holds the scores of one method, on one frame or as the means over a data set.
type Row struct {
	// Frame is set in all rows of a table or in none.
	Frame, Name string
	Scores
}

// Table is a list of rows and the measures to show.
type Table struct {
	Rows []Row
	// Measures selects the columns. Nil selects all.
	Measures []Measure
}

// Format is a file format for tables.
type Format struct {
	Name, Extension string
	Write           func(Table, io.Writer) error
}

// Formats lists the file formats.
var Formats = []Format{
	{"csv", ".csv", Table.WriteCSV}, {"json", ".json", Table.WriteJSON},
	{"markdown", ".md", Table.WriteMarkdown}, {"latex", ".tex", Table.WriteLaTeX},
}

func (t Table) listMeasures() []Measure {
	if t.Measures == nil {
		return Measures
	}
	return t.Measures
}

// listLabels returns the text columns' values of a row, or with a frame and a name their headings.
func (t Table) listLabels(frame, name string) []string {
	if len(t.Rows) > 0 && t.Rows[0].Frame != "" {
		return []string{frame, name}
	}
	return []string{name}
}

// Heading returns the label with the unit.
func (m Measure) Heading() string {
	if m.Unit == "" {
		return m.Label
	}
	return m.Label + " (" + m.Unit + ")"
}

// Format returns the measure's value in s, rounded for reading, or "-" if it has none.
func (m Measure) Format(s Scores) string {
	if math.IsNaN(m.Value(s)) {
		return "-"
	}
	return strconv.FormatFloat(m.Value(s), 'f', m.Decimals, 64)
}

// IsBest reports whether the row is, after rounding, the best of its frame and better than some other.
func (t Table) IsBest(row Row, m Measure) bool {
	var beatsAny bool
	for _, other := range t.Rows {
		if other.Frame != row.Frame || m.Format(other.Scores) == m.Format(row.Scores) || math.IsNaN(m.Value(other.Scores)) {
			continue
		}
		if m.Direction == Neutral || math.IsNaN(m.Value(row.Scores)) || (m.Value(other.Scores) < m.Value(row.Scores)) == (m.Direction == LowerIsBetter) {
			return false
		}
		beatsAny = true
	}
	return beatsAny
}

// EscapeCSVText keeps a spreadsheet from evaluating text as a formula.
func EscapeCSVText(text string) string {
	if strings.IndexAny(text, "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}

// WriteCSV writes the table with the measures' keys as its header. A missing value is an empty cell.
func (t Table) WriteCSV(w io.Writer) error {
	lines := [][]string{t.listLabels("frame", "name")}
	for _, m := range t.listMeasures() {
		lines[0] = append(lines[0], m.Key)
	}
	for _, row := range t.Rows {
		line := t.listLabels(EscapeCSVText(row.Frame), EscapeCSVText(row.Name))
		for _, m := range t.listMeasures() {
			line = append(line, strings.TrimSuffix(strconv.FormatFloat(m.Value(row.Scores), 'f', -1, 64), "NaN"))
		}
		lines = append(lines, line)
	}
	return csv.NewWriter(w).WriteAll(lines)
}

// WriteJSON writes a list with an object for each row. A missing value is null.
func (t Table) WriteJSON(w io.Writer) error {
	tokens, keys := []jsontext.Token{jsontext.BeginArray}, t.listLabels("frame", "name")
	for _, row := range t.Rows {
		tokens = append(tokens, jsontext.BeginObject)
		for i, label := range t.listLabels(row.Frame, row.Name) {
			tokens = append(tokens, jsontext.String(keys[i]), jsontext.String(label))
		}
		for _, m := range t.listMeasures() {
			value := jsontext.Null
			if v := m.Value(row.Scores); !math.IsNaN(v) && !math.IsInf(v, 0) {
				value = jsontext.Float(v)
			}
			tokens = append(tokens, jsontext.String(m.Key), value)
		}
		tokens = append(tokens, jsontext.EndObject)
	}
	encoder := jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	for _, token := range append(tokens, jsontext.EndArray) {
		if err := encoder.WriteToken(token); err != nil {
			return err
		}
	}
	return nil
}

// formatCells returns the heading and the rows for reading, with the best values in boldFormat.
func (t Table) formatCells(escape func(string) string, boldFormat string) [][]string {
	lines := [][]string{t.listLabels("Frame", "Method")}
	for _, m := range t.listMeasures() {
		lines[0] = append(lines[0], escape(m.Heading()))
	}
	frames := map[string][]Row{}
	for _, row := range t.Rows {
		frames[row.Frame] = append(frames[row.Frame], row)
	}
	for _, row := range t.Rows {
		line := t.listLabels(escape(replaceControls(row.Frame)), escape(replaceControls(row.Name)))
		for _, m := range t.listMeasures() {
			cell := m.Format(row.Scores)
			if (Table{Rows: frames[row.Frame]}).IsBest(row, m) {
				cell = fmt.Sprintf(boldFormat, cell)
			}
			line = append(line, cell)
		}
		lines = append(lines, line)
	}
	return lines
}

// replaceControls keeps text on one line and in one cell.
func replaceControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

var markdownSpecials = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$]")

// WriteMarkdown writes a GitHub-flavoured table with the best value of each measure in bold.
func (t Table) WriteMarkdown(w io.Writer) error {
	lines := t.formatCells(func(text string) string { return markdownSpecials.ReplaceAllString(text, `\$0`) }, "**%s**")
	lines = slices.Insert(lines, 1, append(t.listLabels("---", "---"), slices.Repeat([]string{"--:"}, len(t.listMeasures()))...))
	var text strings.Builder
	for _, line := range lines {
		text.WriteString("| " + strings.Join(line, " | ") + " |\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// latexEscaper also braces [ and *, which would be arguments of the previous line's \\.
var latexEscaper = strings.NewReplacer(
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "_", `\_`, "%", `\%`,
	"^", `\textasciicircum{}`, "~", `\textasciitilde{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
	"[", "{[}", "*", "{*}", "°", `$^\circ$`, "δ", `$\delta$`,
)

// WriteLaTeX writes a tabular environment, which needs no package, with the best values in bold.
func (t Table) WriteLaTeX(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "\\begin{tabular}{%s%s}\n\\hline\n", strings.Join(t.listLabels("l", "l"), ""), strings.Repeat("r", len(t.listMeasures())))
	for i, line := range t.formatCells(latexEscaper.Replace, `\textbf{%s}`) {
		if text.WriteString(strings.Join(line, " & ") + " \\\\\n"); i == 0 {
			text.WriteString("\\hline\n")
		}
	}
	_, err := io.WriteString(w, text.String()+"\\hline\n\\end{tabular}\n")
	return err
}

// WriteText writes the table for a terminal: a line for each measure, and a column for each row.
func (t Table) WriteText(w io.Writer) error {
	lines := t.formatCells(func(text string) string { return text }, "%s")
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for column := range lines[0] {
		var cells []string
		for _, line := range lines {
			cells = append(cells, line[column])
		}
		_, _ = fmt.Fprintln(aligned, strings.Join(cells, "\t")) // Flush reports the error
	}
	return aligned.Flush()
}
