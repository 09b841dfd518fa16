package registration

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/raster"
)

const (
	levelCount = 3
	// The coarsest search covers shifts of up to maxShift of the longer side, and scales within
	// maxScaleChange of 1.
	maxShift, maxScaleChange = 0.04, 0.12
	// localRadius is the search radius, in cells, around an earlier estimate.
	localRadius = 3
	// A level with fewer than minBlockCount blocks gives no estimate. The test for an aligned image
	// uses screeningBlockCount, and the search maxBlockCount.
	minBlockCount, screeningBlockCount, maxBlockCount = 12, 96, 384
	// A mean score below minScore can arise by chance. From screeningScore on, a maximum at the
	// identity is taken to be the global one.
	minScore, screeningScore = 0.2, 0.3
	// A transform replaces the identity at a paired t statistic over the blocks of minSignificance,
	// and has a scale if that is better than a shift alone by minScaleSignificance.
	minSignificance, minScaleSignificance = 4, 2
	// minDisplacement is the RMS displacement, in pixels, up to which cast shadows alone can mimic a shift.
	minDisplacement = 1.5
	// minScaleDisplacement is the same for a scale, which eroded or dilated outlines mimic.
	minScaleDisplacement = 2
)

// similarity is the measure of one level around one transform.
type similarity struct {
	cellSize float64
	maps     []scoreMap
}

// matcher compares one level's blocks with its image.
type matcher struct {
	*level
	logEpsilon float32
	candidates []candidate
	blocks     []block // of the first candidates
}

func newMatcher(l *level) *matcher {
	return &matcher{level: l, logEpsilon: 0.07 * l.computeMeanLuminance(), candidates: l.listCandidates()}
}

// computeSimilarity scores up to blockCount blocks within radius cells of a transform.
func (m *matcher) computeSimilarity(t Transform, radius, blockCount int) similarity {
	s, readyCount := similarity{m.cellSize, make([]scoreMap, min(blockCount, len(m.candidates)))}, len(m.blocks)
	m.blocks = append(m.blocks, make([]block, max(0, len(s.maps)-readyCount))...)
	parallel.Spans(len(s.maps), 8, func(from, to int) {
		window := newGradientWindow(radius)
		for i := from; i < to; i++ {
			if i >= readyCount {
				m.blocks[i].initialise(m.level, m.candidates[i].x, m.candidates[i].y)
			}
			s.maps[i] = m.blocks[i].computeScores(m.level, t, radius, m.logEpsilon, window)
		}
	})
	return s
}

// Estimate returns the transform under which the image matches the depth best, or the identity unless
// that is significantly better. The focal length is in pixels of the depth map.
func Estimate(depth, image *raster.Map, focalLength float64) Transform {
	fine := newMatcher(newFinestLevel(depth, image, focalLength))
	if len(fine.candidates) < minBlockCount {
		return Identity()
	}
	screening := fine.computeSimilarity(Identity(), 2, screeningBlockCount)
	if t := screening.maximise(Identity(), true); screening.measureDisplacement(t) < minDisplacement && screening.computeMeanScore(t) >= screeningScore {
		return Identity()
	}

	// The coarse levels can mislead, so the local maximum nearest to the identity competes with theirs.
	aligned := fine.computeSimilarity(Identity(), localRadius, maxBlockCount)
	start, near := fine.searchCoarserLevels(levelCount-1), aligned.maximise(Identity(), true)
	s := fine.computeSimilarity(start, localRadius, maxBlockCount)
	best := s.maximise(start, true)
	if aligned.computeMeanScore(near) > s.computeMeanScore(best) {
		s, best = aligned, near
	}

	mean := s.computeMeanDisplacement(best)
	shift, scaling := s.maximise(Transform{mean[0], mean[1], 1}, false), Transform{best.ShiftX - mean[0], best.ShiftY - mean[1], best.Scale}
	if computeSignificance(s.listScores(best), s.listScores(shift)) < minScaleSignificance || s.measureDisplacement(scaling) < minScaleDisplacement {
		best = shift
	}
	isSignificant := computeSignificance(s.listScores(best), aligned.listScores(Identity())) >= minSignificance
	if !isSignificant || s.computeMeanScore(best) < minScore || s.measureDisplacement(best) < minDisplacement {
		return Identity()
	}
	// Rounded values can be printed and typed back in exactly.
	return Transform{math.Round(10*best.ShiftX) / 10, math.Round(10*best.ShiftY) / 10, math.Round(1000*best.Scale) / 1000}
}

// searchCoarserLevels returns a first estimate for this level from up to count coarser ones.
func (m *matcher) searchCoarserLevels(count int) Transform {
	if count == 0 {
		return m.searchGlobally()
	}
	coarser := newMatcher(m.halve())
	if len(coarser.candidates) < 2*minBlockCount {
		return m.searchGlobally()
	}
	start := coarser.searchCoarserLevels(count - 1)
	return coarser.computeSimilarity(start, localRadius, maxBlockCount).maximise(start, true)
}

// searchGlobally returns the best transform on a grid whose steps move no block by over a cell.
func (m *matcher) searchGlobally() Transform {
	const maxCellsSearched = 128 // bounds the cost where the coarser levels have too few blocks
	longerSide := float64(min(max(m.width, m.height), maxCellsSearched))
	maxScaleChange := maxScaleChange * longerSide / float64(max(m.width, m.height))
	shiftCount, scaleCount := int(math.Ceil(maxShift*longerSide)), int(math.Ceil(maxScaleChange*longerSide/2))
	s := m.computeSimilarity(Identity(), shiftCount+scaleCount, screeningBlockCount)
	var candidates []Transform
	for scale := -scaleCount; scale <= scaleCount; scale++ {
		for y := -shiftCount; y <= shiftCount; y++ {
			for x := -shiftCount; x <= shiftCount; x++ {
				candidates = append(candidates, Transform{float64(x) * m.cellSize, float64(y) * m.cellSize, 1 + maxScaleChange*float64(scale)/float64(scaleCount)})
			}
		}
	}
	totals := make([]float64, len(candidates))
	parallel.Spans(len(candidates), 64, func(from, to int) {
		for i := from; i < to; i++ {
			totals[i] = s.computeMeanScore(candidates[i])
		}
	})
	return candidates[floats.MaxIdx(totals)]
}

func (s similarity) computeMeanScore(t Transform) float64 {
	var sum float64
	for i := range s.maps {
		sum += s.maps[i].interpolate(t, s.cellSize)
	}
	return sum / float64(len(s.maps))
}

func (s similarity) listScores(t Transform) []float64 {
	scores := make([]float64, len(s.maps))
	for i := range s.maps {
		scores[i] = s.maps[i].interpolate(t, s.cellSize)
	}
	return scores
}

// maximise finds a local maximum by compass search. Its changes of scale keep the blocks' centroid
// fixed, which decouples them from the shift.
func (s similarity) maximise(t Transform, variesScale bool) Transform {
	centroid := s.computeMeanDisplacement(Transform{Scale: 2})
	spread := s.measureDisplacement(Transform{-centroid[0], -centroid[1], 2})
	directions := []Transform{{ShiftX: 1}, {ShiftY: 1}}
	if variesScale {
		directions = append(directions, Transform{-centroid[0] / spread, -centroid[1] / spread, 1 / spread})
	}
	best := s.computeMeanScore(t)
	for step := s.cellSize / 2; step > s.cellSize/20; {
		start := t
		for _, d := range directions {
			for _, k := range [...]float64{step, -step} {
				candidate := Transform{t.ShiftX + k*d.ShiftX, t.ShiftY + k*d.ShiftY, t.Scale + k*d.Scale}
				if score := s.computeMeanScore(candidate); score > best {
					t, best = candidate, score
					break
				}
			}
		}
		if t == start {
			step /= 2
		}
	}
	return t
}

func (s similarity) computeMeanDisplacement(t Transform) (mean [2]float64) {
	for i := range s.maps {
		d := t.computeDisplacement(s.maps[i].centre)
		floats.AddScaled(mean[:], 1/float64(len(s.maps)), d[:])
	}
	return mean
}

// measureDisplacement returns the RMS displacement of the blocks, in pixels.
func (s similarity) measureDisplacement(t Transform) float64 {
	var squares float64
	for i := range s.maps {
		d := t.computeDisplacement(s.maps[i].centre)
		squares += d[0]*d[0] + d[1]*d[1]
	}
	return math.Sqrt(squares / float64(len(s.maps)))
}

// computeSignificance returns the paired t statistic of a over b, and overwrites a.
func computeSignificance(a, b []float64) float64 {
	floats.Sub(a, b)
	mean, deviation := stat.MeanStdDev(a, nil)
	return mean / (stat.StdErr(deviation, float64(len(a))) + 1e-12)
}
