package texture

import (
	"math"

	"github.com/chiaro/chiaro/sfs"
)

const (
	// flowWidth is the width at which a view is aligned with the model.
	flowWidth = 160
	// The radii of the flow's window and of the high-pass filter, relative to the image's width.
	flowWindowRadius, flowHighPassRadius = 1.0 / 8, 1.0 / 25
	flowIterations                       = 5
	// flowDamping is the mean squared gradient, per pixel, at which a step is halved.
	flowDamping = 2e-5
)

// estimateFlow returns the smooth offsets, relative to the image's width and height, from where the
// pose projects the model to where the image shows it. They absorb pose errors, rolling shutter and
// the delay between depth and colour, which would otherwise tear print at the seams. The method is
// Lucas-Kanade with wide windows, against the model's mean colour.
func (v *View) estimateFlow(reliable *sfs.Map) *sfs.Map {
	width := min(flowWidth, reliable.Width)
	height := max(1, reliable.Height*width/reliable.Width)
	model, image := extractDetail(v.ModelImage, width, height), extractDetail(v.Image, width, height)
	flow, pixelCount := sfs.NewMap(width, height, 2), width*height
	for range flowIterations {
		sums := sfs.NewMap(width, height, 5) // of dx², dx dy, dy², dx r and dy r
		for y := 1; y < height-1; y++ {
			for x := 1; x < width-1; x++ {
				i, across, down := y*width+x, (float32(x)+0.5)/float32(width), (float32(y)+0.5)/float32(height)
				sample := locateSample(image, across+flow.Values[i], down+flow.Values[pixelCount+i])
				dx, dy := (model.Values[i+1]-model.Values[i-1])/2, (model.Values[i+width]-model.Values[i-width])/2
				residual := model.Values[i] - sample.interpolate(image.Values)
				if math.IsNaN(float64(dx+dy+residual)) || reliable.Values[locateSample(reliable, across, down).index] == 0 {
					continue
				}
				for channel, product := range [...]float32{dx * dx, dx * dy, dy * dy, dx * residual, dy * residual} {
					sums.Values[channel*pixelCount+i] = product
				}
			}
		}
		s := blur(sums, flowWindowRadius).Values
		for i := range pixelCount {
			xx, xy, yy, xr, yr := s[i]+flowDamping, s[pixelCount+i], s[2*pixelCount+i]+flowDamping, s[3*pixelCount+i], s[4*pixelCount+i]
			determinant := xx*yy - xy*xy
			flow.Values[i] += min(max((yy*xr-xy*yr)/determinant, -1), 1) / float32(width)
			flow.Values[pixelCount+i] += min(max((xx*yr-xy*xr)/determinant, -1), 1) / float32(height)
		}
	}
	return flow
}

// extractDetail returns the band-passed square root of an image's luminance at a smaller size. It is NaN
// where the image is unknown.
func extractDetail(image *sfs.Map, width, height int) *sfs.Map {
	sums, pixelCount := sfs.NewMap(width, height, 2), width*height // of intensities, and of their count
	green := image.Plane(min(1, image.Channels-1))
	for y := range image.Height {
		row := y * height / image.Height * width
		for x, value := range green[y*image.Width:][:image.Width] {
			if i := row + x*width/image.Width; value >= 0 {
				sums.Values[i] += float32(math.Sqrt(float64(value)))
				sums.Values[pixelCount+i]++
			}
		}
	}
	detail, fine, coarse := sfs.NewMap(width, height, 1), blur(sums, 0).Values, blur(sums, flowHighPassRadius).Values
	for i := range detail.Values {
		if detail.Values[i] = fine[i]/fine[pixelCount+i] - coarse[i]/coarse[pixelCount+i]; sums.Values[pixelCount+i] == 0 {
			detail.Values[i] = float32(math.NaN())
		}
	}
	return detail
}
