package model

import (
	"context"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/tune"
)

// SweepThumbnailSize is the side of a sample's thumbnail, in Fyne's units.
const SweepThumbnailSize = 264

// Limits of a sweep.
const maxSweepColumns, maxSweepRows = 16, 8

// SweepAxis is a range of values of one numeric setting. The zero SweepAxis is unused.
type SweepAxis struct {
	Setting  sfs.Setting
	From, To float64
	Count    int
}

// NewSweepAxis returns count values around a setting's value in options.
func NewSweepAxis(setting sfs.Setting, options sfs.Options, count int) SweepAxis {
	axis := SweepAxis{Setting: setting, From: setting.Min, To: setting.Max, Count: count}
	if suggested, err := tune.NewDefaultAxis(setting, options); err == nil {
		axis.From, axis.To = suggested.Values[0], suggested.Values[len(suggested.Values)-1]
	}
	return axis
}

// IsUsed reports whether the axis has a setting.
func (a SweepAxis) IsUsed() bool { return a.Setting.Name != "" }

func (a SweepAxis) resolve(options sfs.Options, maxCount int) (tune.Axis, error) {
	switch name := a.Setting.Name; {
	case !slices.ContainsFunc(options.Settings(), func(s sfs.Setting) bool { return s.Name == name }):
		return tune.Axis{}, fmt.Errorf("%s has no effect on the %s energy", name, options.Energy)
	case a.Count > maxCount:
		return tune.Axis{}, fmt.Errorf("a sweep of %s has at most %d values, not %d", name, maxCount, a.Count)
	}
	return tune.NewAxis(a.Setting, a.From, a.To, a.Count)
}

// Sweep solves the document for a range of values of one setting, or for a grid of two.
type Sweep struct {
	// Columns and Rows are the axes of the next sweep. Rows may be unused.
	Columns, Rows SweepAxis
	// Grid is the last sweep, or nil.
	Grid *SweepGrid

	services
	views *Views
}

// SweepGrid is the result of a sweep. Its slices grow while the sweep runs.
type SweepGrid struct {
	// Study has the axis of the columns and, in a sweep of two settings, that of the rows.
	Study tune.Study
	// Samples is in column-major order.
	Samples []SweepSample
	// Points has an entry for each sample, followed by the further solves of a search.
	Points []tune.Point
}

// Columns returns the first axis.
func (g *SweepGrid) Columns() tune.Axis { return g.Study.Axes[0] }

// Rows returns the second axis. ok is false if there is none.
func (g *SweepGrid) Rows() (axis tune.Axis, ok bool) {
	if len(g.Study.Axes) < 2 {
		return axis, false
	}
	return g.Study.Axes[1], true
}

// RowCount returns the number of rows of samples.
func (g *SweepGrid) RowCount() int {
	rows, _ := g.Rows()
	return max(len(rows.Values), 1)
}

// CellCount returns the number of samples of the finished sweep.
func (g *SweepGrid) CellCount() int { return g.RowCount() * len(g.Columns().Values) }

// BestIndex returns the index of the sample with the lowest normal error, or -1 if none is scored.
func (g *SweepGrid) BestIndex() int { return g.Study.FindBest(g.Points[:len(g.Samples)]) }

// Plots returns the plots of the points. With a truth, the first is that of the normal error.
func (g *SweepGrid) Plots() []chart.Plot { return chart.NewSweepPlots(g.Study, g.Points) }

// SweepSample is one solve of a sweep.
type SweepSample struct {
	Document  Document
	Thumbnail *image.RGBA
	// Accuracy is nil without a truth.
	Accuracy *sfs.Accuracy
}

func newSweep(s services, views *Views) *Sweep {
	setting, _ := sfs.FindSetting("shading-weight")
	return &Sweep{services: s, views: views, Columns: SweepAxis{Setting: setting, From: 0.1, To: 10, Count: tune.DefaultValueCount}}
}

// ListSettings returns the settings and parameters that can be swept.
func (s *Sweep) ListSettings() []sfs.Setting {
	return slices.DeleteFunc(s.editor.Options().Settings(), func(setting sfs.Setting) bool {
		return len(setting.Choices) > 0 || setting.Name == "temporal-weight" && s.editor.IsOpen() && s.editor.document.Frame.Previous == nil
	})
}

func (s *Sweep) clear() {
	s.tasks.cancel(sweepTask)
	s.Grid = nil
}

func (s *Sweep) newStudy() (tune.Study, error) {
	document := s.editor.document
	study := tune.Study{Options: document.Options, Frames: tune.SingleFrame(document.Frame), Backend: s.solver.State.Backend}
	if s.Columns.Setting.Name == s.Rows.Setting.Name {
		return study, fmt.Errorf("the two settings of a sweep must differ, but both are %s", s.Rows.Setting.Name)
	}
	columns, err := s.Columns.resolve(document.Options, maxSweepColumns)
	if study.Axes = []tune.Axis{columns}; err != nil || !s.Rows.IsUsed() {
		return study, err
	}
	rows, err := s.Rows.resolve(document.Options, maxSweepRows)
	study.Axes = append(study.Axes, rows)
	return study, err
}

// ThumbnailFunc draws a sample's thumbnail. It is called in the background, for one snapshot at a time.
type ThumbnailFunc func(*sfs.Snapshot) (*image.RGBA, error)

// Start runs the sweep.
func (s *Sweep) Start(drawThumbnail ThumbnailFunc) {
	s.run("Sweeping", drawThumbnail, func(ctx context.Context, study tune.Study) (func(), error) {
		_, err := study.Sweep(ctx)
		return nil, err
	})
}

// CanSearch reports whether the frame has a truth.
func (s *Sweep) CanSearch() bool { return s.editor.IsOpen() && s.editor.document.Frame.Truth != nil }

// Search runs the sweep, refines it around its lowest normal error, and adopts the best values, unless
// the document has been edited meanwhile.
func (s *Sweep) Search(drawThumbnail ThumbnailFunc) {
	document := s.editor.document
	s.run("Searching", drawThumbnail, func(ctx context.Context, study tune.Study) (func(), error) {
		points, err := study.Search(ctx)
		if err != nil {
			return nil, err
		}
		best := points[study.FindBest(points)]
		var values []string
		for i, axis := range study.Axes {
			values = append(values, fmt.Sprintf("%s %g", axis.Setting.Name, best.Values[i]))
		}
		return func() {
			s.status.ShowMessage(fmt.Sprintf("The lowest normal error of %d solves is %.2f°, at %s.", len(points), best.Error.Normal, strings.Join(values, " and ")))
			if s.editor.document == document {
				s.editor.EditOptions(NoMerge, func(options *sfs.Options) { *options = best.Options })
			}
		}, nil
	})
}

// run starts a task that executes the study of the axes, and collects the samples of its grid.
func (s *Sweep) run(label string, drawThumbnail ThumbnailFunc, execute func(context.Context, tune.Study) (onDone func(), err error)) {
	s.views.OpenTab(SweepTab)
	study, err := s.newStudy()
	if err != nil {
		s.status.ShowError(err)
		return
	}
	grid, document := &SweepGrid{Study: study}, s.editor.document
	s.Grid = grid
	s.tasks.Start(sweepTask, label, nil, func(ctx context.Context, setProgress func(float64)) (func(), error) {
		solvedCount := 0
		study.OnResult = func(point tune.Point, _ int, snapshot *sfs.Snapshot) error {
			var samples []SweepSample
			if solvedCount++; solvedCount <= grid.CellCount() {
				thumbnail, err := drawThumbnail(snapshot)
				if err != nil {
					return err
				}
				samples = []SweepSample{{document, thumbnail, point.Error}}
				samples[0].Document.Options = point.Options
				setProgress(float64(solvedCount) / float64(grid.CellCount()))
			} else {
				setProgress(0) // a search takes an unknown number of further solves
			}
			s.loop.Post(func() {
				grid.Samples, grid.Points = append(grid.Samples, samples...), append(grid.Points, point)
				s.loop.Notify()
			})
			return nil
		}
		return execute(ctx, study)
	})
}

// CanSave reports whether the last sweep has a point and is no longer running.
func (s *Sweep) CanSave() bool {
	return s.Grid != nil && len(s.Grid.Points) > 0 && !s.tasks.isRunning(sweepTask)
}
