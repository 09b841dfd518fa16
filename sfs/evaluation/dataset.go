package evaluation

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/metrics"
	"github.com/chiaro/chiaro/sfs/sequence"
)

// FrameError is why a frame was not scored.
type FrameError struct {
	Frame string
	Err   error
}

// DatasetScores holds the scores of a data set. Every method is scored on the same frames.
type DatasetScores struct {
	// Frames has a row for each frame and method, and Means one for each method.
	Frames, Means []metrics.Row
	// WithoutTruth counts the frames that have no true depth. Failures lists the others that were left out.
	WithoutTruth int
	Failures     []FrameError
}

// EvaluateDataset scores each source's directory of results on the frames that have a true depth. A
// source without a path is the data set's own depth. It calls onFrame after each frame.
func EvaluateDataset(ctx context.Context, dataset *sequence.Sequence, sources []Source, onFrame func()) (*DatasetScores, error) {
	for _, source := range sources {
		if source.Path != "" && !isDirectory(source.Path) {
			return nil, fmt.Errorf("%s is not a directory of results; to score single files, give --truth and --camera", source.Path)
		}
	}
	type outcome struct {
		frameName string
		rows      []metrics.Row
		err       error
	}
	result, byMethod := new(DatasetScores), make([][]metrics.Scores, len(sources))
	for o := range parallel.Ordered(ctx, dataset.Len(), min(runtime.GOMAXPROCS(0), 8), func(ctx context.Context, index int) outcome {
		rows, err := scoreDatasetFrame(ctx, dataset, index, sources)
		return outcome{dataset.Entries[index].Name, rows, err}
	}) {
		if errors.Is(o.err, errNoTruth) {
			result.WithoutTruth++
		} else if o.err != nil {
			result.Failures = append(result.Failures, FrameError{o.frameName, o.err})
		}
		for k, row := range o.rows {
			row.Frame = o.frameName
			result.Frames, byMethod[k] = append(result.Frames, row), append(byMethod[k], row.Scores)
		}
		onFrame()
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case result.Frames == nil && result.Failures == nil:
		return nil, fmt.Errorf("no frame of %s has a true depth, such as truth.npy or frame-0.truth.png", dataset.Directory)
	case result.Frames == nil:
		return nil, fmt.Errorf("no frame could be scored; %s: %w", result.Failures[0].Frame, result.Failures[0].Err)
	}
	for k, source := range sources {
		result.Means = append(result.Means, metrics.Row{Name: source.Name, Scores: metrics.ComputeMean(byMethod[k])})
	}
	return result, nil
}

func scoreDatasetFrame(ctx context.Context, dataset *sequence.Sequence, index int, sources []Source) ([]metrics.Row, error) {
	frame, err := dataset.Load(ctx, index)
	if err != nil {
		return nil, err
	}
	if frame.Frame.Truth == nil {
		return nil, errNoTruth
	}
	name, depthName := dataset.Entries[index].Name, filepath.Base(frame.Spec.Depth)
	methods := make([]metrics.Method, len(sources))
	for k, source := range sources {
		methods[k] = metrics.Method{Name: source.Name, Depth: frame.Frame.Depth, Alignment: source.Alignment}
		if source.Path == "" {
			continue
		}
		stems := listResultStems(source.Path, name)
		if dataset.Len() == 1 {
			stems = append(stems, filepath.Join(source.Path, "depth"))
		}
		if !dataset.Independent { // where each frame's depth file has a name of its own
			stems = append(stems, filepath.Join(source.Path, strings.TrimSuffix(depthName, filepath.Ext(depthName))))
		}
		path := findDepthFile(stems...)
		if path == "" {
			return nil, fmt.Errorf("%s has no result for it: neither %s.npy nor %s.npy exists, in any depth format", source.Name, stems[0], stems[1])
		}
		if methods[k].Depth, err = LoadDepth(ctx, path, frame.Loaded); err != nil {
			return nil, err
		}
	}
	return ScoreFrame(frame.Frame, methods)
}
