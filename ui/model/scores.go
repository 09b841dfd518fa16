package model

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/evaluation"
	"github.com/chiaro/chiaro/sfs/metrics"
)

// The names of the two rows that are not results.
const (
	inputRowName   = evaluation.InputName
	currentRowName = "current"
)

// Scores is the error table: the input, the current run and every comparable result, scored against
// the frame's truth over the same pixels.
type Scores struct {
	// SortKey is the key of the measure to sort by, [SortByName], or empty for the list's order.
	SortKey string
	// Reversed puts the worst value, or the last name, first.
	Reversed bool
	// Err is why the last scoring failed, or nil.
	Err error

	services
	results *Results
	views   *Views
	byName  map[string]metrics.Scores
	key     scoresKey
	worker  Worker
}

// SortByName is the [Scores.SortKey] for alphabetical order.
const SortByName = "name"

// scoresKey is everything that determines the scores.
type scoresKey struct {
	snapshot        *sfs.Snapshot
	resultsRevision int
}

// ScoreRow is one row of the table.
type ScoreRow struct {
	Name string
	// Result is nil for the input and the current run.
	Result  *Result
	IsInput bool
	// Scores is nil without a truth, and while the row is not scored.
	Scores *metrics.Scores
}

// IsAvailable reports whether the current snapshot's frame has a truth.
func (s *Scores) IsAvailable() bool {
	return s.solver.HasSnapshot() && s.solver.Snapshot().Frame.Truth != nil
}

// SortBy sorts the rows by a key, best first. The same key again reverses the order.
func (s *Scores) SortBy(key string) { s.SortKey, s.Reversed = key, key == s.SortKey && !s.Reversed }

// Rows returns the rows in the selected order.
func (s *Scores) Rows() []ScoreRow {
	rows := []ScoreRow{{Name: inputRowName, IsInput: true}, {Name: currentRowName}}
	for _, result := range s.results.All() {
		rows = append(rows, ScoreRow{Name: result.Name, Result: result})
	}
	for i, row := range rows {
		if scores, ok := s.byName[row.Name]; ok && s.IsAvailable() {
			rows[i].Scores = &scores
		}
	}
	slices.SortStableFunc(rows, s.newComparator())
	return rows
}

// newComparator returns the selected order. Rows without a value come last in both directions.
func (s *Scores) newComparator() func(a, b ScoreRow) int {
	sign := 1
	if s.Reversed {
		sign = -1
	}
	measure, isMeasure := metrics.FindMeasure(s.SortKey)
	if isMeasure && measure.Direction == metrics.HigherIsBetter {
		sign = -sign
	}
	rank := func(row ScoreRow) float64 {
		if !isMeasure || row.Scores == nil || math.IsNaN(measure.Value(*row.Scores)) {
			return math.Inf(1)
		}
		return float64(sign) * measure.Value(*row.Scores)
	}
	if s.SortKey == SortByName {
		return func(a, b ScoreRow) int { return sign * cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) }
	}
	return func(a, b ScoreRow) int { return cmp.Compare(rank(a), rank(b)) }
}

// update scores the rows again if the table is visible and out of date.
func (s *Scores) update() {
	s.loop.Submit(&s.worker, func() (SnapshotRefs, Work) {
		key := scoresKey{s.solver.Snapshot(), s.results.revision}
		if key == s.key || s.views.Tab != ResultsTab || s.views.PanelsHidden || s.solver.State.Pending || !s.IsAvailable() {
			return nil, nil
		}
		s.key = key
		refs, compute := s.prepare()
		return refs, func() func() {
			rows, err := compute()
			return func() {
				s.byName, s.Err = map[string]metrics.Scores{}, err
				for _, row := range rows {
					s.byName[row.Name] = row.Scores
				}
				s.loop.Notify()
			}
		}
	})
}

// prepare retains the snapshots to score, and returns the blocking function that scores them.
func (s *Scores) prepare() (SnapshotRefs, func() ([]metrics.Row, error)) {
	current := s.solver.Snapshot()
	refs, methods := Retain(current), []metrics.Method{{Name: inputRowName, Depth: current.Frame.Depth}, {Name: currentRowName}}
	for _, result := range s.results.All() {
		if s.results.IsComparable(result) {
			refs, methods = append(refs, result.Run.Snapshot.Retain()), append(methods, metrics.Method{Name: result.Name, Depth: result.unaligned, Alignment: result.Alignment})
		}
	}
	return refs, func() (rows []metrics.Row, err error) {
		for i, snapshot := range refs {
			if methods[i+1].Depth != nil {
				continue
			}
			if methods[i+1].Depth, err = snapshot.Read(sfs.DepthLayer); err != nil {
				return nil, err
			}
		}
		return evaluation.ScoreFrame(current.Frame, methods)
	}
}

// PrepareTable returns the content of a table file, in the format that has the given extension and in
// the selected order, and the references that it needs.
func (s *Scores) PrepareTable(extension string) (SnapshotRefs, ContentFunc) {
	refs, compute := s.prepare()
	compare := s.newComparator()
	return refs, func(_ context.Context, w io.Writer, _ func(float64)) error {
		index := slices.IndexFunc(metrics.Formats, func(format metrics.Format) bool { return strings.EqualFold(format.Extension, extension) })
		if index < 0 {
			return fmt.Errorf("no table format has the extension %q", extension)
		}
		rows, err := compute()
		if err != nil {
			return err
		}
		slices.SortStableFunc(rows, func(a, b metrics.Row) int {
			return compare(ScoreRow{Name: a.Name, Scores: &a.Scores}, ScoreRow{Name: b.Name, Scores: &b.Scores})
		})
		return metrics.Formats[index].Write(metrics.Table{Rows: rows}, w)
	}
}
