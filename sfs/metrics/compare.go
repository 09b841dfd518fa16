package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/raster"
)

// Method is a named depth map, in metres, of the truth's view at any size.
type Method struct {
	Name  string
	Depth *raster.Map
	// Alignment, if set, overrides the one that [Compare] is given.
	Alignment Alignment
}

// Compare scores each method over the pixels at which the truth and all methods are valid, and
// returns a row for each. It does not modify the depths.
func Compare(reference *Reference, methods []Method, alignment Alignment) ([]Row, error) {
	rows, depths, common := make([]Row, len(methods)), make([]*raster.Map, len(methods)), slices.Clone(reference.selected)
	for k, method := range methods {
		err := cmp.Or(alignment.Validate(), method.Alignment.Validate())
		if err != nil {
			return nil, err
		}
		if depths[k], err = reference.resample(method.Depth); err != nil {
			return nil, fmt.Errorf("%s: %w", method.Name, err)
		}
		var selectedCount, coveredCount float64
		for i, z := range depths[k].Values {
			if common[i] = common[i] && z > 0; reference.selected[i] {
				selectedCount++
				coveredCount += indicator(z > 0)
			}
		}
		if coveredCount == 0 {
			return nil, fmt.Errorf("%s has no valid depth where the true depth has one", method.Name)
		}
		rows[k].Name, rows[k].Coverage = method.Name, 100*coveredCount/selectedCount
	}
	if !slices.Contains(common, true) {
		return nil, errors.New("there is no pixel at which all depths are valid; evaluate them separately")
	}
	scored := reference.selectInterior(common, depths)
	parallel.For(len(methods), func(k int) {
		cmp.Or(methods[k].Alignment, alignment).apply(depths[k], reference.truth, common)
		reference.scoreInterior(&rows[k].Scores, depths[k], scored)
		reference.scoreCommon(&rows[k].Scores, depths[k], common)
	})
	return rows, nil
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// selectInterior returns the indices of the common interior pixels at which every depth has a
// central-difference normal.
func (r *Reference) selectInterior(common []bool, depths []*raster.Map) []int {
	width, indices := r.truth.Width, make([]int, 0, len(common))
	for i, isInterior := range r.interior {
		if isInterior && common[i] && !slices.ContainsFunc(depths, func(depth *raster.Map) bool {
			z := depth.Values
			return !(z[i-1] > 0 && z[i+1] > 0 && z[i-width] > 0 && z[i+width] > 0)
		}) {
			indices = append(indices, i)
		}
	}
	return indices
}

// scoreInterior fills in the normal errors, MAE and RMSE.
func (r *Reference) scoreInterior(s *Scores, depth *raster.Map, indices []int) {
	angles := make([]float64, len(indices))
	parallel.Spans(len(indices), 1<<13, func(begin, end int) {
		for k := begin; k < end; k++ {
			angles[k] = computeAngle(r.computeNormal(depth, indices[k]), r.computeNormal(r.truth, indices[k]))
		}
	})
	for k, i := range indices {
		angle := angles[k]
		s.NormalMean += angle
		s.NormalUnder11 += 100 * indicator(angle < 11.25)
		s.NormalUnder22 += 100 * indicator(angle < 22.5)
		s.NormalUnder30 += 100 * indicator(angle < 30)
		truth := float64(r.truth.Values[i])
		offset := math.Abs(float64(depth.Values[i]) - truth)
		millimetres, footprints := 1000*offset, offset*r.camera.Fx/truth
		s.MAEMillimetres += millimetres
		s.RMSEMillimetres += millimetres * millimetres
		s.MAEFootprints += footprints
		s.RMSEFootprints += footprints * footprints
	}
	s.PixelCount, s.NormalMedian = float64(len(indices)), computeMedian(toFloat32(angles))
	for _, sum := range []*float64{
		&s.NormalMean, &s.NormalUnder11, &s.NormalUnder22, &s.NormalUnder30, &s.MAEMillimetres, &s.RMSEMillimetres, &s.MAEFootprints, &s.RMSEFootprints,
	} {
		*sum /= s.PixelCount
	}
	s.RMSEMillimetres, s.RMSEFootprints = math.Sqrt(s.RMSEMillimetres), math.Sqrt(s.RMSEFootprints)
}

// scoreCommon fills in AbsRel, the delta thresholds and the boundary error.
func (r *Reference) scoreCommon(s *Scores, depth *raster.Map, common []bool) {
	const threshold = 1.25
	var commonCount, boundaryCount float64
	for i, isCommon := range common {
		if !isCommon {
			continue
		}
		z, truth := float64(depth.Values[i]), float64(r.truth.Values[i])
		relative, ratio := math.Abs(z-truth)/truth, max(z/truth, truth/z)
		commonCount++
		s.AbsRel += relative
		s.Delta1 += 100 * indicator(ratio < threshold)
		s.Delta2 += 100 * indicator(ratio < threshold*threshold)
		s.Delta3 += 100 * indicator(ratio < threshold*threshold*threshold)
		if r.boundary[i] {
			boundaryCount++
			s.BoundaryError += 100 * indicator(relative*r.camera.Fx > outlierThreshold)
		}
	}
	for _, sum := range []*float64{&s.AbsRel, &s.Delta1, &s.Delta2, &s.Delta3} {
		*sum /= commonCount
	}
	s.BoundaryError /= boundaryCount
}

type vector struct{ x, y, z float64 }

func (v vector) norm() float64 { return math.Sqrt(v.x*v.x + v.y*v.y + v.z*v.z) }

// computeNormal returns a normal at pixel index i, from central differences of the
// back-projected points. With the slopes gx and gy of those differences, their cross product is
// proportional to (gx, gy, -(1 + gx*rayX + gy*rayY)).
func (r *Reference) computeNormal(depth *raster.Map, i int) vector {
	c, width := r.camera, depth.Width
	slope := func(before, after float32) float64 {
		return (float64(after) - float64(before)) / (float64(after) + float64(before))
	}
	gx, gy := c.Fx*slope(depth.Values[i-1], depth.Values[i+1]), c.Fy*slope(depth.Values[i-width], depth.Values[i+width])
	return vector{gx, gy, -(1 + gx*(float64(i%width)-c.Cx)/c.Fx + gy*(float64(i/width)-c.Cy)/c.Fy)}
}

// computeAngle returns the degrees between two vectors. Unlike the arc cosine, it is exactly 0 for
// equal ones; the conversions prevent fused multiply-adds, which would lose that.
func computeAngle(a, b vector) float64 {
	cross := vector{float64(a.y*b.z) - float64(a.z*b.y), float64(a.z*b.x) - float64(a.x*b.z), float64(a.x*b.y) - float64(a.y*b.x)}
	return 180 / math.Pi * math.Atan2(cross.norm(), a.x*b.x+a.y*b.y+a.z*b.z)
}
