package input

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
)

// minEdgeMargin is the difference in edge correlation at which one orientation is accepted over another.
const minEdgeMargin = 0.05

func applyOrientation(r *format.Raster, o format.Orientation) {
	r.Pixels = o.Apply(r.Pixels)
	r.Width, r.Height = r.Pixels.Width, r.Pixels.Height
}

// orientRasters transforms the image, which may be nil, to agree with the depth. A tagged photograph does
// not say whether its depth was computed upright or as the sensor lay, so the rasters are compared.
func (l *loader) orientRasters(depth, image *format.Raster) error {
	flag := strings.ToLower(strings.TrimSpace(l.Spec.Orientation))
	if flag != "" && flag != AsStored && flag != Upright {
		return fmt.Errorf("--orientation must be stored or upright, not %q", l.Spec.Orientation)
	}
	var tag format.Orientation
	if image != nil {
		tag = image.Orientation
	}
	report := func(o format.Orientation, source Source, reason string) {
		l.ignoreOrientation = o.IsIdentity()
		l.Report.Orientation = ResolvedValue[string]{o.String(), source, reason}
		applyOrientation(image, o)
	}
	if !depth.Orientation.IsIdentity() && flag != AsStored {
		if depth.Orientation == tag && flag == "" { // the camera belongs to the stored rasters
			report(0, FromFile, "the depth has the same orientation tag")
			return nil
		}
		l.Report.addNote("The depth is %s, as its orientation tag says; see --orientation.", depth.Orientation)
		applyOrientation(depth, depth.Orientation)
	}
	if image == nil {
		l.ignoreOrientation = flag == AsStored
		return nil
	}
	depthSize, imageSize := sizeOf(depth.Pixels), sizeOf(image.Pixels)
	isTransposed := !imageSize.sameAspect(depthSize) && Size{imageSize.Height, imageSize.Width}.sameAspect(depthSize)
	candidates := [2]format.Orientation{0, tag}
	switch {
	case flag == AsStored:
		report(0, FromUser, "")
		return nil
	case tag.IsIdentity() && isTransposed && !isSet(l.Spec.ImageCamera) && !isSet(l.Spec.ImagePose):
		candidates = [2]format.Orientation{format.RotateClockwise, format.RotateCounterclockwise}
	case tag.IsIdentity():
		return nil
	case flag == Upright:
		report(tag, FromUser, "")
		return nil
	case l.source.recording.Defaults.SensorOrientation:
		report(0, FromLayout, l.source.recording.Layout)
		return nil
	case tag.Transposes() && imageSize.Width != imageSize.Height && depthSize.Width != depthSize.Height:
		if (imageSize.Width > imageSize.Height) == (depthSize.Width > depthSize.Height) {
			report(0, FromFile, "the depth has the stored shape, so the orientation tag is ignored")
		} else {
			report(tag, FromFile, "its orientation tag, which gives it the depth's shape")
		}
		return nil
	}
	correlations := correlateEdges(depth.Pixels, image.Pixels, candidates)
	switch margin := correlations[1] - correlations[0]; {
	case margin >= minEdgeMargin:
		report(candidates[1], FromFile, "so its edges agree with the depth's")
	case margin <= -minEdgeMargin:
		report(candidates[0], FromFile, "so its edges agree with the depth's")
	case tag.IsIdentity():
		return fmt.Errorf("%s is %s and %s is %s, and neither quarter turn makes their edges agree; rotate one of them, or give --orientation stored",
			l.Spec.Image, imageSize, l.Spec.Depth, depthSize)
	default:
		return fmt.Errorf("%s is tagged to be %s, and its edges do not show whether %s is: %w",
			l.Spec.Image, tag, l.Spec.Depth, &AmbiguousError{"orientation", []string{AsStored, Upright}})
	}
	return nil
}

// thumbnailSide is the longer side of the grid on which depth and image are compared.
const thumbnailSide = 128

func thumbnailSize(s Size) Size {
	scale := min(thumbnailSide/float64(max(s.Width, s.Height)), 1)
	return Size{max(int(scale*float64(s.Width)), 1), max(int(scale*float64(s.Height)), 1)}
}

// makeThumbnail averages transform over up to 4x4 samples per cell, skipping results that are not finite.
// A cell without samples is NaN. Alpha is dropped.
func makeThumbnail(m *sfs.Map, size Size, transform func(float64) float64) *sfs.Map {
	const samples = 4
	thumbnail := sfs.NewMap(size.Width, size.Height, m.Channels-1+m.Channels%2)
	for i := range thumbnail.Values {
		x, y, c := i%size.Width, i/size.Width%size.Height, i/(size.Width*size.Height)
		sum, count := 0.0, 0.0
		for k := range samples * samples {
			column := (2*(x*samples+k%samples) + 1) * m.Width / (2 * samples * size.Width)
			row := (2*(y*samples+k/samples) + 1) * m.Height / (2 * samples * size.Height)
			if v := transform(float64(m.At(column, row, c))); math.Abs(v) < math.MaxFloat32 {
				sum, count = sum+v, count+1
			}
		}
		thumbnail.Values[i] = float32(sum / count)
	}
	return thumbnail
}

// correlateEdges returns, for each orientation of the image, the correlation of its edges with the depth's
// discontinuities, creases and hole boundaries. It is 0 where either has none.
func correlateEdges(depth, image *sfs.Map, orientations [2]format.Orientation) (correlations [2]float64) {
	size := thumbnailSize(sizeOf(depth))
	logDepth := makeThumbnail(depth, size, math.Log)
	// A second difference of 2% in depth, or a hole, counts as a full edge.
	depthEdges := measureEdges(logDepth, func(before, centre, after float64) float64 {
		if holes := [3]bool{math.IsNaN(before), math.IsNaN(centre), math.IsNaN(after)}; holes == [3]bool{true, true, true} {
			return 0
		} else if holes != [3]bool{} {
			return 0.5
		}
		return min(math.Abs(before-2*centre+after)/0.02, 1)
	})
	for i, o := range orientations {
		storedSize := size
		if o.Transposes() {
			storedSize = Size{size.Height, size.Width}
		}
		thumbnail := o.Apply(makeThumbnail(image, storedSize, math.Sqrt))
		imageEdges := measureEdges(thumbnail, func(before, _, after float64) float64 {
			if contrast := math.Abs(after-before) / (after + before); contrast > 0 {
				return min(contrast, 0.1)
			}
			return 0
		})
		if correlation := stat.Correlation(depthEdges, imageEdges, nil); !math.IsNaN(correlation) {
			correlations[i] = correlation
		}
	}
	return correlations
}

// measureEdges returns the horizontal minus the vertical edge strength, summed over 3x3 pixels. Unlike
// the magnitude, this difference is near 0 in texture, so regions that are merely busy do not correlate.
func measureEdges(m *sfs.Map, strength func(before, centre, after float64) float64) []float64 {
	edges := make([]float64, m.Width*m.Height)
	for y := 1; y < m.Height-1; y++ {
		for x := 1; x < m.Width-1; x++ {
			difference := 0.0
			for c := range m.Channels {
				at := func(dx, dy int) float64 { return float64(m.At(x+dx, y+dy, c)) }
				difference += strength(at(-1, 0), at(0, 0), at(1, 0)) - strength(at(0, -1), at(0, 0), at(0, 1))
			}
			for k := range 9 {
				edges[(y+k/3-1)*m.Width+x+k%3-1] += difference
			}
		}
	}
	return edges
}
