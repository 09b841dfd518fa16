// Package metrics scores depth maps against a true depth, and writes the scores as tables.
//
// [Compare] scores several depths over the same pixels: those where the truth and every depth are
// valid. Lengths are in metres, and a footprint is the true depth divided by fx. docs/evaluation.md
// gives the definitions as formulas.
package metrics

import "math"

// Scores holds the measures of one depth map. A measure without pixels is NaN.
type Scores struct {
	// These are taken over the interior pixels: more than two from a true hole or discontinuity.
	NormalMean, NormalMedian        float64 // degrees
	NormalUnder11, NormalUnder22    float64 // percent under 11.25 and 22.5 degrees
	NormalUnder30                   float64 // percent
	MAEMillimetres, RMSEMillimetres float64
	MAEFootprints, RMSEFootprints   float64
	// These are taken over all common pixels, as in the literature on monocular depth.
	AbsRel                 float64
	Delta1, Delta2, Delta3 float64 // percent with a depth ratio under 1.25, 1.25² and 1.25³
	// BoundaryError is the percentage of outliers among the pixels near a true discontinuity.
	BoundaryError float64
	// Coverage is the percentage of the truth's valid pixels at which this depth is valid.
	Coverage float64
	// PixelCount is the number of interior pixels that were scored.
	PixelCount float64
}

// Direction says which values of a measure are better.
type Direction int

// The directions.
const (
	Neutral Direction = iota
	LowerIsBetter
	HigherIsBetter
)

// Measure declares one column of a table of scores.
type Measure struct {
	Key         string // in CSV and JSON
	Label, Unit string
	Direction   Direction
	Decimals    int // in tables for reading; CSV and JSON have full precision
	Field       func(*Scores) *float64
}

// Value returns the measure's value in s.
func (m Measure) Value(s Scores) float64 { return *m.Field(&s) }

// Measures lists every field of [Scores], in the order of the tables' columns.
var Measures = []Measure{
	{"normal_mean_degrees", "Normal mean", "°", LowerIsBetter, 2, func(s *Scores) *float64 { return &s.NormalMean }},
	{"normal_median_degrees", "Normal median", "°", LowerIsBetter, 2, func(s *Scores) *float64 { return &s.NormalMedian }},
	{"normal_under_11_25_percent", "<11.25°", "%", HigherIsBetter, 1, func(s *Scores) *float64 { return &s.NormalUnder11 }},
	{"normal_under_22_5_percent", "<22.5°", "%", HigherIsBetter, 1, func(s *Scores) *float64 { return &s.NormalUnder22 }},
	{"normal_under_30_percent", "<30°", "%", HigherIsBetter, 1, func(s *Scores) *float64 { return &s.NormalUnder30 }},
	{"mae_mm", "MAE", "mm", LowerIsBetter, 3, func(s *Scores) *float64 { return &s.MAEMillimetres }},
	{"rmse_mm", "RMSE", "mm", LowerIsBetter, 3, func(s *Scores) *float64 { return &s.RMSEMillimetres }},
	{"mae_footprints", "MAE", "footprints", LowerIsBetter, 3, func(s *Scores) *float64 { return &s.MAEFootprints }},
	{"rmse_footprints", "RMSE", "footprints", LowerIsBetter, 3, func(s *Scores) *float64 { return &s.RMSEFootprints }},
	{"abs_rel", "AbsRel", "", LowerIsBetter, 5, func(s *Scores) *float64 { return &s.AbsRel }},
	{"delta1_percent", "δ1", "%", HigherIsBetter, 2, func(s *Scores) *float64 { return &s.Delta1 }},
	{"delta2_percent", "δ2", "%", HigherIsBetter, 2, func(s *Scores) *float64 { return &s.Delta2 }},
	{"delta3_percent", "δ3", "%", HigherIsBetter, 2, func(s *Scores) *float64 { return &s.Delta3 }},
	{"boundary_error_percent", "Boundary error", "%", LowerIsBetter, 2, func(s *Scores) *float64 { return &s.BoundaryError }},
	{"coverage_percent", "Coverage", "%", HigherIsBetter, 1, func(s *Scores) *float64 { return &s.Coverage }},
	{"pixel_count", "Pixels", "", Neutral, 0, func(s *Scores) *float64 { return &s.PixelCount }},
}

// FindMeasure returns the measure with the given key.
func FindMeasure(key string) (Measure, bool) {
	for _, m := range Measures {
		if m.Key == key {
			return m, true
		}
	}
	return Measure{}, false
}

// ComputeMean returns each measure's unweighted mean over the frames that have it.
func ComputeMean(frames []Scores) (mean Scores) {
	for _, m := range Measures {
		var sum, count float64
		for _, scores := range frames {
			if value := m.Value(scores); !math.IsNaN(value) {
				sum, count = sum+value, count+1
			}
		}
		*m.Field(&mean) = sum / count
	}
	return mean
}
