package metrics

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs/internal/rank"
	"github.com/chiaro/chiaro/sfs/raster"
)

// Alignment is a transform that is fitted from each depth to the truth before scoring.
type Alignment string

// The alignments. The empty string is NoAlignment.
const (
	NoAlignment Alignment = "none"
	// AlignScale fits a factor by least squares, and AlignMedian takes the ratio of the medians.
	AlignScale  Alignment = "scale"
	AlignMedian Alignment = "median"
	// AlignScaleShift fits a factor and an offset by least squares.
	AlignScaleShift Alignment = "scale-shift"
	// AlignInverse fits them to the inverse of the true depth, for maps that hold relative disparity.
	AlignInverse Alignment = "inverse"
)

// ListAlignments returns the names of the alignments.
func ListAlignments() []string {
	return []string{string(NoAlignment), string(AlignScale), string(AlignMedian), string(AlignScaleShift), string(AlignInverse)}
}

// Validate rejects an unknown alignment.
func (a Alignment) Validate() error {
	if a != "" && !slices.Contains(ListAlignments(), string(a)) {
		return fmt.Errorf("--align must be one of %s, not %q", strings.Join(ListAlignments(), ", "), string(a))
	}
	return nil
}

// Align returns a copy of depth that is aligned to target, which may have any size. Holes stay holes.
func (a Alignment) Align(depth, target *raster.Map) (*raster.Map, error) {
	aligned, resampled := replaceHoles(depth, 0), replaceHoles(target, 0).Nearest(depth.Width, depth.Height)
	common := make([]bool, len(aligned.Values))
	for i, z := range aligned.Values {
		common[i] = z > 0 && resampled.Values[i] > 0
	}
	if !slices.Contains(common, true) {
		return nil, errors.New("the depth and the target of its alignment have no valid pixel in common")
	}
	a.apply(aligned, resampled, common)
	return aligned.Masked(replaceHoles(depth, 0)), a.Validate()
}

// apply aligns depth in place, fitted over the common pixels.
func (a Alignment) apply(depth, truth *raster.Map, common []bool) {
	if a == "" || a == NoAlignment {
		return
	}
	var sources, targets []float64
	for i, isCommon := range common {
		if target := float64(truth.Values[i]); isCommon {
			if a == AlignInverse {
				target = 1 / target
			}
			sources, targets = append(sources, float64(depth.Values[i])), append(targets, target)
		}
	}
	smallestTarget := slices.Min(targets)
	scale, shift := a.fit(sources, targets)
	for i, z := range depth.Values {
		aligned := scale*float64(z) + shift
		if aligned <= 0 { // it stays a scored pixel, so that the methods keep the same pixels
			aligned = smallestTarget
		}
		if a == AlignInverse {
			aligned = 1 / aligned
		}
		depth.Values[i] = float32(aligned)
	}
}

// fit returns the transform from sources to targets.
func (a Alignment) fit(sources, targets []float64) (scale, shift float64) {
	if a == AlignMedian {
		return computeMedian(toFloat32(targets)) / computeMedian(toFloat32(sources)), 0
	}
	var sourceMean, targetMean float64
	if a != AlignScale {
		for i, source := range sources {
			sourceMean, targetMean = sourceMean+source, targetMean+targets[i]
		}
		sourceMean, targetMean = sourceMean/float64(len(sources)), targetMean/float64(len(sources))
	}
	var covariance, variance float64
	for i, source := range sources {
		covariance += (source - sourceMean) * (targets[i] - targetMean)
		variance += (source - sourceMean) * (source - sourceMean)
	}
	if variance > 0 {
		scale = covariance / variance
	}
	return scale, targetMean - scale*sourceMean
}

func toFloat32(values []float64) []float32 {
	converted := make([]float32, len(values))
	for i, v := range values {
		converted[i] = float32(v)
	}
	return converted
}

// computeMedian returns the median of finite values that are not negative, and NaN if there are none.
func computeMedian(values []float32) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	selectValue := func(index int) float64 {
		var zeroCount int
		value, count := rank.SelectPositive(values, func(count int) int {
			zeroCount = len(values) - count
			return max(index-zeroCount, 0)
		})
		return float64(value) * indicator(count > 0 && index >= zeroCount)
	}
	return (selectValue((len(values)-1)/2) + selectValue(len(values)/2)) / 2
}
