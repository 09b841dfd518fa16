package widget

import (
	"fmt"
	"math"
	"sort"
	"strings"

	"fyne.io/fyne/v2"
)

// Text returns one line of dynamic text, whose minimum width is that of the text.
func Text(style Style, text func() string) *Drawing {
	return NewSizedDrawing(
		func() fyne.Size { return fyne.NewSize(float32(int(style.Width(text())+1)), lineHeight) },
		func(p *Painter) { p.Text(p.Rect, text(), style) })
}

// Label returns one line of static text.
func Label(style Style, text string) *Drawing { return Text(style, func() string { return text }) }

// Paragraph returns dynamic text that is wrapped to a width. Its height is 0 while it is empty.
func Paragraph(style Style, width float32, text func() string) *Drawing {
	var wrapped string
	var lines []string
	wrap := func() []string {
		if now := text(); now == "" {
			wrapped, lines = "", nil
		} else if now != wrapped {
			wrapped, lines = now, style.Wrap(now, width)
		}
		return lines
	}
	return NewSizedDrawing(
		func() fyne.Size { return fyne.NewSize(width, float32(len(wrap()))*lineHeight) },
		func(p *Painter) {
			for i, line := range wrap() {
				p.Text(Rect{0, float32(i) * lineHeight, p.W, lineHeight}, line, style)
			}
		})
}

// Labelled puts a label of a fixed width before a control.
func Labelled(label string, width float32, o fyne.CanvasObject) *fyne.Container {
	text := NewDrawing(width, RowHeight, func(p *Painter) { p.Text(p.Rect, label, Style{Colour: Muted}) })
	return Row(0, text, Stretch(o))
}

// Style is a text style. The zero Style is regular, left-aligned text in the foreground colour.
type Style struct {
	Colour      fyne.ThemeColorName
	Small, Bold bool
	Align       fyne.TextAlign
}

func (s Style) size() float32 {
	if s.Small {
		return SmallText
	}
	return TextSize
}

// Width returns the width of a line of text.
func (s Style) Width(text string) float32 {
	return fyne.MeasureText(text, s.size(), fyne.TextStyle{Bold: s.Bold}).Width
}

// Truncate shortens text to the width, with an ellipsis, if it is wider.
func (s Style) Truncate(text string, width float32) string {
	if s.Width(text) <= width {
		return text
	}
	runes := []rune(text)
	n := sort.Search(len(runes), func(n int) bool { return s.Width(string(runes[:n+1])+"…") > width })
	return string(runes[:n]) + "…"
}

// Wrap breaks text into lines no wider than width, between words where it can.
func (s Style) Wrap(text string, width float32) []string {
	var lines []string
	for paragraph := range strings.SplitSeq(text, "\n") {
		for rest := []rune(paragraph); ; {
			n := len(rest)
			if s.Width(string(rest)) > width {
				n = max(1, sort.Search(n, func(n int) bool { return s.Width(string(rest[:n+1])) > width }))
				if space := strings.LastIndexByte(string(rest[:min(n+1, len(rest))]), ' '); space > 0 {
					n = len([]rune(string(rest)[:space])) + 1
				}
			}
			lines = append(lines, strings.TrimRight(string(rest[:n]), " "))
			if rest = rest[n:]; len(rest) == 0 {
				break
			}
		}
	}
	return lines
}

// FormatNumber formats v with the given number of significant digits, and without an exponent up to 1e7.
func FormatNumber(v float64, digits int) string {
	if a := math.Abs(v); a >= math.Pow10(digits-1) && a < 1e7 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.*g", digits, v)
}
