package widget

import (
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"
	"pgregory.net/rapid"

	"github.com/chiaro/chiaro/render/chart"
)

func showInWindow(t *testing.T, mode ThemeMode, content fyne.CanvasObject) fyne.Canvas {
	test.NewTempApp(t).Settings().SetTheme(NewTheme(mode))
	w := test.NewTempWindow(t, nil)
	w.SetPadded(false)
	w.SetContent(content)
	w.Resize(fyne.NewSize(400, 200))
	Update(content)
	return w.Canvas()
}

func TestWrapPreservesTextWithinWidth(t *testing.T) {
	showInWindow(t, DarkMode, Row(0))
	rapid.Check(t, func(t *rapid.T) {
		text, width := rapid.StringMatching(`[a-zé°/ \n]{0,80}`).Draw(t, "text"), rapid.Float32Range(20, 200).Draw(t, "width")
		lines := Style{}.Wrap(text, width)
		for _, line := range append(lines, Style{}.Truncate(lines[0]+" and more", width)) {
			if (Style{}).Width(line) > width {
				t.Fatalf("%q is too wide", line)
			}
		}
		letters := strings.NewReplacer(" ", "", "\n", "")
		if letters.Replace(strings.Join(lines, "")) != letters.Replace(text) {
			t.Fatalf("the lines are %q", lines)
		}
	})
}

func TestTextContrastMeetsWCAG(t *testing.T) {
	luminance := func(c color.Color) float64 {
		r, g, b, _ := c.RGBA()
		linear := func(v uint32) float64 { return math.Pow((float64(v)/0xffff+0.055)/1.055, 2.4) }
		return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b) + 0.05
	}
	for _, mode := range []ThemeMode{LightMode, DarkMode} {
		for _, pair := range [][2]fyne.ThemeColorName{{Foreground, InputBackground}, {Muted, Background}, {Muted, InputBackground}, {Accent, Background}, {ErrorColour, Background}, {OnAccent, Accent}} {
			a, b := luminance(NewTheme(mode).Color(pair[0], 0)), luminance(NewTheme(mode).Color(pair[1], 0))
			if contrast := max(a/b, b/a); contrast < 4.5 { // WCAG's minimum for small text
				t.Errorf("in the %s look, %s on %s has a contrast of %.2f", mode, pair[0], pair[1], contrast)
			}
		}
	}
}

func TestRowDistributesFreeSpace(t *testing.T) {
	isVisible := true
	first, last := Spacer(10, 10), Spacer(30, 10)
	row := Row(5, Stretch(first), VisibleWhen(func() bool { return isVisible }, Spacer(100, 10)), Stretch(last))
	showInWindow(t, DarkMode, row)
	if first.Size().Width != 135 || last.Size().Width != 155 {
		t.Errorf("the widths are %v and %v", first.Size(), last.Size())
	}
	isVisible = false
	if Update(row); first.Size().Width != 187 || last.Size().Width != 207 {
		t.Errorf("without the middle, the widths are %v and %v", first.Size(), last.Size())
	}
}

func TestPlotLogarithmicAxis(t *testing.T) {
	plot, red := NewPlot(), color.RGBA{R: 255, A: 255}
	plot.Set(chart.Plot{Log: true, Series: []chart.Series{{Colour: red, X: []float64{0, 1, 2, 3, 4, 5, 6}, Y: []float64{100, 10, 10, 1, math.NaN(), 0, 1}}}}, 0)
	img := showInWindow(t, DarkMode, plot).Capture()
	redNear := func(x, fraction float64) bool {
		for dy := -1; dy <= 1; dy++ {
			if r, g, _, _ := img.At(int(plot.PositionOf(x).X), int(plot.area.Y+plot.area.H*float32(fraction))+dy).RGBA(); r > 3*g {
				return true
			}
		}
		return false
	}
	if !redNear(1.5, 0.5) || redNear(1.5, 0.9) || redNear(4.5, 1) {
		t.Error("10 should lie midway between 1 and 100, and a gap should stay open")
	}
}

func TestTooltipDelay(t *testing.T) {
	var scheduled []func()
	button := NewButton("Go", "", "A tip.", func() {})
	root := NewRoot(Column(0, button), func(_ time.Duration, f func()) { scheduled = append(scheduled, f) })
	canvas := showInWindow(t, DarkMode, root)
	isTooltipVisible := func() bool { return canvas.Capture().At(6, RowHeight+16) != canvas.Capture().At(300, 150) }
	button.MouseIn(&desktop.MouseEvent{})
	button.MouseOut()
	if scheduled[0](); isTooltipVisible() {
		t.Error("the tip came after the pointer had left")
	}
	button.MouseIn(&desktop.MouseEvent{})
	if scheduled[1](); !isTooltipVisible() {
		t.Error("the tip has not come")
	}
}

func TestSubmenuNestsLongLists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items := make([]*fyne.MenuItem, rapid.IntRange(0, 600).Draw(t, "count"))
		for i := range items {
			items[i] = &fyne.MenuItem{Label: strconv.Itoa(i)}
		}
		var leaves []*fyne.MenuItem
		var visit func(*fyne.MenuItem)
		visit = func(item *fyne.MenuItem) {
			if item.ChildMenu == nil {
				leaves = append(leaves, item)
				return
			}
			if count := len(item.ChildMenu.Items); count > maxSubmenuItems {
				t.Fatalf("%q has %d items", item.Label, count)
			}
			for _, child := range item.ChildMenu.Items {
				visit(child)
			}
		}
		if visit(NewSubmenu("all", items)); !slices.Equal(leaves, items) {
			t.Fatalf("%d of %d items are reachable, or their order differs", len(leaves), len(items))
		}
	})
}

func TestAxisHasAtLeastTwoTicks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		low := rapid.Float64Range(1e-4, 1e4).Draw(t, "low")
		scale := chart.Scale{Min: low, Max: low * rapid.Float64Range(1.001, 1e4).Draw(t, "ratio"), Log: rapid.Bool().Draw(t, "log")}
		if ticks := chooseTicks(scale, 4); len(ticks) < 2 || len(ticks) > 6 {
			t.Fatalf("%+v has the ticks %v", scale, ticks)
		}
	})
}
