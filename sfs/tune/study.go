package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/chiaro/chiaro/sfs"
)

// Frames is a data set, whose frames are loaded one at a time.
type Frames struct {
	Count int
	Load  func(ctx context.Context, index int) (*sfs.Frame, error)
}

// SingleFrame returns the data set of one frame.
func SingleFrame(f *sfs.Frame) Frames {
	return Frames{1, func(context.Context, int) (*sfs.Frame, error) { return f, nil }}
}

// Measure names the error that is minimised.
type Measure string

// The measures: the fields of [sfs.Accuracy].
const (
	NormalError Measure = "normal"
	DepthError  Measure = "depth"
)

// Of returns the measure's value. The empty measure is NormalError.
func (m Measure) Of(a *sfs.Accuracy) float64 {
	if m == DepthError {
		return a.Depth
	}
	return a.Normal
}

// Study describes a sweep or a search.
type Study struct {
	// Options has the value of every setting that is not on an axis.
	Options sfs.Options
	// Axes has one or two entries.
	Axes    []Axis
	Frames  Frames
	Backend sfs.Backend
	Measure Measure
	// OnResult, if set, is called after each solve, for all of a round's points on one frame before the
	// next frame. The point has that frame's error and energy. The snapshot is released on return.
	OnResult func(p Point, frameIndex int, result *sfs.Snapshot) error
}

// Point is one combination of values, with its outcome as a mean over the frames.
type Point struct {
	// Values has an entry for each axis.
	Values  []float64
	Options sfs.Options
	// Error is nil unless every frame has a true depth.
	Error *sfs.Accuracy
	// Energy is the final energy. Most settings change the energy itself, so it does not rank points.
	Energy float64
}

// ErrNoTruth says that a search has no error to minimise.
var ErrNoTruth = errors.New("a search needs a true depth for every frame")

// refinementCount is how often a search halves the spacing around its best point.
const refinementCount = 3

// Sweep solves every combination of the axes' values, the last axis varying fastest.
func (s Study) Sweep(ctx context.Context) ([]Point, error) { return s.sweep(ctx, false) }

func (s Study) sweep(ctx context.Context, needsTruth bool) ([]Point, error) {
	switch {
	case len(s.Axes) < 1 || len(s.Axes) > 2:
		return nil, fmt.Errorf("a sweep has one or two axes, not %d", len(s.Axes))
	case len(s.Axes) == 2 && s.Axes[0].Setting.Name == s.Axes[1].Setting.Name:
		return nil, fmt.Errorf("both axes are %s", s.Axes[0].Setting.Name)
	case s.Frames.Count < 1:
		return nil, errors.New("a sweep needs at least one frame")
	}
	points := s.listPoints(s.Axes)
	if err := s.evaluate(ctx, points, needsTruth); err != nil {
		return nil, err
	}
	return points, nil
}

// Search sweeps, and then repeatedly tries the midpoints between the best point and its neighbours on
// each axis. It stays within the axes' ranges, and returns every point that it solved, the grid first.
func (s Study) Search(ctx context.Context) ([]Point, error) {
	points, err := s.sweep(ctx, true)
	if err != nil {
		return nil, err
	}
	for range refinementCount {
		best, local := points[s.FindBest(points)], slices.Clone(s.Axes)
		for i, axis := range s.Axes {
			var tried []float64
			for _, p := range points {
				tried = append(tried, p.Values[i])
			}
			slices.Sort(tried)
			tried = slices.Compact(tried)
			index := slices.Index(tried, best.Values[i])
			local[i].Values = []float64{best.Values[i]}
			for k := max(index-1, 0); k <= index && k+1 < len(tried); k++ {
				local[i].Values = append(local[i].Values, axis.interpolate(tried[k], tried[k+1], 0.5))
			}
		}
		solvedCount := len(points)
		for _, p := range s.listPoints(local) {
			if !slices.ContainsFunc(points, func(q Point) bool { return slices.Equal(p.Values, q.Values) }) {
				points = append(points, p)
			}
		}
		if len(points) == solvedCount {
			break
		}
		if err := s.evaluate(ctx, points[solvedCount:], true); err != nil {
			return nil, err
		}
	}
	return points, nil
}

// FindBest returns the index of the first point with the lowest error, or -1 if none has an error.
func (s Study) FindBest(points []Point) int {
	best := -1
	for i, p := range points {
		if p.Error != nil && (best < 0 || s.Measure.Of(p.Error) < s.Measure.Of(points[best].Error)) {
			best = i
		}
	}
	return best
}

// listPoints returns the Cartesian product of the axes.
func (s Study) listPoints(axes []Axis) []Point {
	points := []Point{{Options: s.Options}}
	for _, axis := range axes {
		var extended []Point
		for _, p := range points {
			for _, v := range axis.Values {
				next := Point{Values: append(slices.Clip(p.Values), v), Options: p.Options}
				axis.Setting.SetNumber(&next.Options, v)
				extended = append(extended, next)
			}
		}
		points = extended
	}
	return points
}

// evaluate fills in the outcome of each point.
func (s Study) evaluate(ctx context.Context, points []Point, needsTruth bool) error {
	share := 1 / float64(s.Frames.Count)
	for i := range points {
		points[i].Error = new(sfs.Accuracy)
	}
	for frameIndex := range s.Frames.Count {
		frame, err := s.Frames.Load(ctx, frameIndex)
		if err != nil {
			return err
		}
		err = s.solveAll(ctx, frame, points, func(p *Point, result *sfs.Snapshot) error {
			last := result.Records[result.Iteration]
			switch p.Energy += share * last.Energy; {
			case last.Error == nil && needsTruth:
				return ErrNoTruth
			case last.Error == nil || p.Error == nil:
				p.Error = nil
			default:
				p.Error.Normal, p.Error.Depth = p.Error.Normal+share*last.Error.Normal, p.Error.Depth+share*last.Error.Depth
			}
			if s.OnResult == nil {
				return nil
			}
			return s.OnResult(Point{p.Values, p.Options, last.Error, last.Energy}, frameIndex, result)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// solveAll uses one solver for all points, so that the frame is uploaded and analysed only once.
func (s Study) solveAll(ctx context.Context, frame *sfs.Frame, points []Point, visit func(*Point, *sfs.Snapshot) error) error {
	solver, err := sfs.NewSolver(frame, points[0].Options, s.Backend)
	if err != nil {
		return err
	}
	defer solver.Close()
	for i := range points {
		if err := solver.Load(frame, points[i].Options); err != nil {
			return err
		}
		if err := solver.Run(ctx); err != nil {
			return err
		}
		result, err := solver.Snapshot()
		if err != nil {
			return err
		}
		err = visit(&points[i], result)
		if result.Release(); err != nil {
			return err
		}
	}
	return nil
}
