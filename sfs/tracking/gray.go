package tracking

import "github.com/chiaro/chiaro/sfs"

// grayImage holds the square root of linear luminance, in which noise is about uniform and a change
// of exposure is still a gain. NaN marks an unknown pixel.
type grayImage struct {
	width, height int
	values        []float32
}

func newGrayImage(width, height int) grayImage {
	return grayImage{width, height, make([]float32, width*height)}
}

// convertToGray averages blocks of factor by factor pixels of a linear grey or RGB image.
func convertToGray(image *sfs.Map, factor int) grayImage {
	result := newGrayImage(image.Width/factor, image.Height/factor)
	scale := 1 / float32(factor*factor*image.Channels)
	columnSums := make([]float32, image.Width)
	for y := range result.height {
		clear(columnSums)
		for channel := range image.Channels {
			for row := y * factor; row < (y+1)*factor; row++ {
				for x, value := range image.Plane(channel)[row*image.Width:][:len(columnSums)] {
					columnSums[x] += value
				}
			}
		}
		for x := range result.width {
			var sum float32
			for _, value := range columnSums[x*factor:][:factor] {
				sum += value
			}
			result.values[y*result.width+x] = sqrt(sum * scale)
		}
	}
	return result
}

func (g *grayImage) halve() grayImage {
	result := newGrayImage(g.width/2, g.height/2)
	for y := range result.height {
		upper, lower := g.values[2*y*g.width:], g.values[(2*y+1)*g.width:]
		for x := range result.width {
			result.values[y*result.width+x] = (upper[2*x] + upper[2*x+1] + lower[2*x] + lower[2*x+1]) / 4
		}
	}
	return result
}

// interpolate returns the bilinear sample at (u, v), or NaN outside the image.
func (g *grayImage) interpolate(u, v float32) float32 {
	if !(u > -0.51 && v > -0.51 && u < float32(g.width)-0.49 && v < float32(g.height)-0.49) || g.width < 2 || g.height < 2 {
		return nan
	}
	x, y := min(int(u), g.width-2), min(int(v), g.height-2)
	u, v = u-float32(x), v-float32(y)
	upper, lower := g.values[y*g.width+x:][:2], g.values[(y+1)*g.width+x:][:2]
	a, b := upper[0]+(upper[1]-upper[0])*u, lower[0]+(lower[1]-lower[0])*u
	return a + (b-a)*v
}

// blur returns the box-filtered image, with zero padding. The image must have no NaN.
func (g *grayImage) blur(radius int) grayImage {
	result, columnSums := newGrayImage(g.width, g.height), make([]float32, g.width+2*radius+1)
	scale := 1 / float32((2*radius+1)*(2*radius+1))
	addRow := func(y int, sign float32) {
		if y >= 0 && y < g.height {
			sums := columnSums[radius:][:g.width]
			for x, value := range g.values[y*g.width:][:g.width] {
				sums[x] += sign * value
			}
		}
	}
	for y := range radius {
		addRow(y, 1)
	}
	for y := range g.height {
		addRow(y+radius, 1)
		var sum float32
		for _, value := range columnSums[:2*radius] {
			sum += value
		}
		row := result.values[y*g.width:][:g.width]
		for x := range row {
			sum += columnSums[x+2*radius]
			row[x] = sum * scale
			sum -= columnSums[x]
		}
		addRow(y-radius, -1)
	}
	return result
}

// computeGradients returns central differences, which are 0 at the border and beside unknown pixels.
func (g *grayImage) computeGradients() (dx, dy grayImage) {
	dx, dy = newGrayImage(g.width, g.height), newGrayImage(g.width, g.height)
	for y := 1; y < g.height-1; y++ {
		for i := y*g.width + 1; i < (y+1)*g.width-1; i++ {
			if x, y := g.values[i+1]-g.values[i-1], g.values[i+g.width]-g.values[i-g.width]; !isNaN(x + y) {
				dx.values[i], dy.values[i] = x/2, y/2
			}
		}
	}
	return dx, dy
}
