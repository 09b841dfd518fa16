package chart

import (
	"cmp"
	"image"
	"image/color"
	"image/gif"
	"io"
	"slices"
)

// Animation is a looping sequence of opaque images of one size. The zero Animation is empty.
type Animation struct{ gif gif.GIF }

// Frame durations, in hundredths of a second.
const frameDelay, endDelay = 8, 120

// Add appends a frame, with its own palette of 256 colours.
func (a *Animation) Add(frame *image.RGBA) {
	a.gif.Image, a.gif.Delay = append(a.gif.Image, quantise(frame)), append(a.gif.Delay, frameDelay)
}

// WriteGIF writes the animation, which pauses on its first and last frames.
func (a *Animation) WriteGIF(w io.Writer) error {
	if n := len(a.gif.Delay); n > 0 {
		a.gif.Delay[0], a.gif.Delay[n-1] = endDelay/2, endDelay
	}
	return gif.EncodeAll(w, &a.gif)
}

// colourCount is a colour of an image and the number of pixels that have it.
type colourCount struct {
	rgb    [3]uint8
	pixels float64
}

// cluster is a set of colours that share one palette entry.
type cluster struct {
	counts   []colourCount
	mean     [3]float64
	axis     int     // the channel with the largest variance
	variance float64 // the sum of squared errors along it
}

func newCluster(counts []colourCount) cluster {
	c := cluster{counts: counts}
	for channel := range c.mean {
		var pixels, sum, squares float64
		for _, s := range counts {
			v := float64(s.rgb[channel])
			pixels, sum, squares = pixels+s.pixels, sum+s.pixels*v, squares+s.pixels*v*v
		}
		c.mean[channel] = sum / pixels
		if variance := squares - sum*c.mean[channel]; variance > c.variance && len(counts) > 1 {
			c.axis, c.variance = channel, variance
		}
	}
	return c
}

// quantise finds a palette by splitting the cluster with the largest error at its mean. It does
// not dither, since that would hide fine relief.
func quantise(frame *image.RGBA) *image.Paletted {
	out := image.NewPaletted(image.Rectangle{Max: frame.Rect.Size()}, nil)
	each := func(visit func(i int, rgb [3]uint8)) {
		for y := range out.Rect.Dy() {
			row := frame.Pix[y*frame.Stride:]
			for x := range out.Rect.Dx() {
				visit(y*out.Stride+x, [3]uint8(row[4*x:]))
			}
		}
	}
	pack := func(rgb [3]uint8) uint32 { return uint32(rgb[0])<<16 | uint32(rgb[1])<<8 | uint32(rgb[2]) }
	var counts []colourCount
	index := map[uint32]int{}
	each(func(_ int, rgb [3]uint8) {
		i, ok := index[pack(rgb)]
		if !ok {
			i, counts = len(counts), append(counts, colourCount{rgb: rgb})
			index[pack(rgb)] = i
		}
		counts[i].pixels++
	})

	clusters := []cluster{newCluster(counts)}
	bySpread := func(a, b cluster) int { return cmp.Compare(a.variance, b.variance) }
	for worst := clusters[0]; len(clusters) < 256 && worst.variance > 0.25; worst = clusters[len(clusters)-1] {
		below := 0
		for i, s := range worst.counts {
			if float64(s.rgb[worst.axis]) < worst.mean[worst.axis] {
				worst.counts[i], worst.counts[below] = worst.counts[below], s
				below++
			}
		}
		clusters = append(clusters[:len(clusters)-1], newCluster(worst.counts[:below]), newCluster(worst.counts[below:]))
		slices.SortFunc(clusters, bySpread)
	}
	for i, c := range clusters {
		out.Palette = append(out.Palette, color.RGBA{uint8(c.mean[0] + 0.5), uint8(c.mean[1] + 0.5), uint8(c.mean[2] + 0.5), 0xff})
		for _, s := range c.counts {
			index[pack(s.rgb)] = i
		}
	}
	each(func(i int, rgb [3]uint8) { out.Pix[i] = uint8(index[pack(rgb)]) })
	return out
}
