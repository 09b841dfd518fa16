package assets

import (
	_ "embed"
	"fmt"
	"image/color"
	"strings"
	"sync"

	"github.com/lucasb-eyer/go-colorful"
)

// Colours is a colour map, from the lowest value to the highest.
type Colours [256]color.RGBA

// Each line of a table is a stop: lightness, chroma and hue in OKLCh. Stops are evenly spaced, in
// value and in lightness, so equal differences in value look equally large.
var (
	//go:embed colours/sequential.txt
	sequential string
	//go:embed colours/heat.txt
	heat string
	//go:embed colours/diverging.txt
	diverging string
)

// The colour maps, computed at their first use. They are shared, so callers leave them as they are.
var (
	Sequential = sync.OnceValue(func() *Colours { return blend(sequential) }) // violet through green to yellow
	Heat       = sync.OnceValue(func() *Colours { return blend(heat) })       // black through red to pale yellow
	Diverging  = sync.OnceValue(func() *Colours { return blend(diverging) })  // blue through white to red
	Grey       = sync.OnceValue(grey)                                         // linear light
)

// At returns the colour at a position from 0 to 1. Positions beyond take the end's colour.
func (c *Colours) At(position float64) color.RGBA {
	if !(position > 0) {
		return c[0]
	}
	return c[int(min(position, 1)*255+0.5)]
}

func blend(table string) *Colours {
	var stops []colorful.Color
	for line := range strings.Lines(table) {
		var lightness, chroma, hue float64
		if _, err := fmt.Sscan(line, &lightness, &chroma, &hue); err != nil {
			panic(fmt.Sprintf("assets: colour stop %q: %v", line, err))
		}
		stops = append(stops, colorful.OkLch(lightness, chroma, hue))
	}
	return tabulate(func(t float64) colorful.Color {
		t *= float64(len(stops) - 1)
		i := min(int(t), len(stops)-2)
		return stops[i].BlendOkLab(stops[i+1], t-float64(i))
	})
}

func grey() *Colours {
	return tabulate(func(t float64) colorful.Color { return colorful.LinearRgb(t, t, t) })
}

func tabulate(at func(t float64) colorful.Color) *Colours {
	var table Colours
	for i := range table {
		r, g, b := at(float64(i) / 255).Clamped().RGB255()
		table[i] = color.RGBA{r, g, b, 0xff}
	}
	return &table
}
