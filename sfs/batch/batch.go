// Package batch refines every frame of a sequence into a directory of its own.
//
// Each frame is refined independently, so its result does not depend on which others are refined,
// where, or in what order. A frame is complete once its record is written, which follows its results.
// An output directory holds one batch. Any number of its shards may run at once, and any may be killed.
package batch

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"syscall"
	"time"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/manifest"
	"github.com/chiaro/chiaro/sfs/sequence"
)

// Job is a batch, or one shard of it.
type Job struct {
	Sequence      *sequence.Sequence
	Options       sfs.Options
	ExportOptions export.Options
	Backend       sfs.Backend
	Shard         Shard
	// OutputDirectory receives a directory for each frame, and the table.
	OutputDirectory string
	// Overwrite permits replacing another batch, and files that Chiaro did not write.
	Overwrite bool

	digester *export.InputDigester // of one call of Run
}

// FrameResult is the outcome of one frame.
type FrameResult struct {
	Index int
	// Reused is set where an earlier run had produced the result from the same inputs and settings.
	Reused bool
	// Err is why the frame has no result, or nil.
	Err error
	// Report is set if the frame was loaded.
	Report *input.Report

	fatalErr error
}

// Run refines the shard's incomplete frames, calls observe for each frame in order, and writes the
// table of all shards' frames so far. A bad frame does not stop it. An error of the back end or of the
// output directory does, since it would recur.
func (j Job) Run(ctx context.Context, observe func(FrameResult)) error {
	if err := cmp.Or(j.Options.Validate(), j.ExportOptions.Validate(), j.ExportOptions.CheckLayers(j.Options)); err != nil {
		return err
	}
	j.digester = new(export.InputDigester)
	conflict := j.findConflict()
	if conflict != nil && !j.Overwrite {
		return conflict
	}
	indices := j.Shard.FrameIndices(j.Sequence.Len())
	complete, err := j.checkFrames(ctx, indices)
	if err != nil {
		return err
	}
	if err := j.claimDirectory(ctx, conflict != nil); err != nil {
		return err
	}
	for result := range sequence.RefineEach(ctx, len(indices), j.Options, j.Backend, func(ctx context.Context, i int, refine sequence.RefineFunc) FrameResult {
		if complete[i] {
			return FrameResult{Index: indices[i], Reused: true}
		}
		return j.processFrame(ctx, refine, indices[i])
	}) {
		if err = result.fatalErr; err != nil {
			break
		}
		observe(result)
	}
	return cmp.Or(err, j.writeTable(context.WithoutCancel(ctx)), ctx.Err())
}

// checkFrames reports which of the frames are complete, and fails if the table or another frame's
// outputs cannot be written. One error lists the user's files in all of them.
func (j Job) checkFrames(ctx context.Context, indices []int) (complete []bool, err error) {
	complete = make([]bool, len(indices))
	errs := make([]error, len(indices))
	parallel.For(len(indices), func(i int) {
		directory := j.frameDirectory(indices[i])
		if errs[i] = ctx.Err(); errs[i] != nil || !exists(directory) {
			return
		}
		if complete[i] = j.isComplete(indices[i]); !complete[i] {
			errs[i] = j.newWriter(indices[i]).Check(j.ExportOptions.ListFiles(directory)...)
		}
	})
	all := new(export.ExistingFilesError)
	for _, err := range append(errs, export.Writer{Overwrite: j.Overwrite}.Check(export.File{Path: j.tablePath()})) {
		if existing, ok := errors.AsType[*export.ExistingFilesError](err); ok {
			all.Paths = append(all.Paths, existing.Paths...)
		} else if err != nil {
			return nil, err
		}
	}
	if all.Paths != nil {
		return nil, all
	}
	return complete, nil
}

func (j Job) newWriter(index int) export.Writer {
	return export.Writer{Inputs: j.Sequence.Dependencies(index), Overwrite: j.Overwrite}
}

func (j Job) processFrame(ctx context.Context, refine sequence.RefineFunc, index int) FrameResult {
	result, r := FrameResult{Index: index}, j.newRecord(index)
	if result.fatalErr = j.checkClaim(); result.fatalErr == nil {
		result.fatalErr = cmp.Or(manifest.AdoptLegacyResult(j.frameDirectory(index)), j.removeRecord(j.frameName(index)))
	}
	if result.fatalErr != nil {
		return result
	}
	export.RemoveTemporaryFiles(j.frameDirectory(index))
	result.Report, result.Err = j.refineFrame(ctx, refine, index, &r)
	switch {
	case ctx.Err() != nil && result.Err != nil, errors.Is(result.Err, sfs.ErrBackend), errors.Is(result.Err, errSuperseded), isStorageError(result.Err):
		result.fatalErr = result.Err
		return result
	case result.Err != nil:
		r = record{Version: r.Version, Key: r.Key, SettingsDigest: r.SettingsDigest, Error: result.Err.Error()}
		// The result of earlier inputs must not pass for this run's.
		result.fatalErr = j.newWriter(index).RemoveResults(j.frameDirectory(index))
	}
	result.fatalErr = cmp.Or(result.fatalErr, export.Write(context.WithoutCancel(ctx), nil, export.JSONFile(j.recordPath(j.frameName(index)), r)))
	return result
}

func isStorageError(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EROFS)
}

// refineFrame loads, solves and writes one frame, and fills in its record.
func (j Job) refineFrame(ctx context.Context, refine sequence.RefineFunc, index int, r *record) (*input.Report, error) {
	start := time.Now()
	frame, err := j.Sequence.Load(ctx, index)
	if err != nil {
		return nil, err
	}
	report, directory := frame.Report, j.frameDirectory(index)
	r.ReadSeconds = time.Since(start).Seconds()
	snapshot, err := refine(frame.Frame)
	if err != nil {
		return &report, err
	}
	defer snapshot.Release()
	if err := cmp.Or(r.addSnapshot(snapshot), j.checkClaim()); err != nil {
		return &report, err
	}

	start = time.Now()
	result := export.Result{Snapshot: snapshot, Input: frame.Loaded, Options: j.ExportOptions, Overwrite: j.Overwrite}
	if err := result.WriteDirectory(ctx, directory); err != nil {
		return &report, err
	}
	r.WriteSeconds = time.Since(start).Seconds()
	return &report, r.addOutputs(j.ExportOptions, directory)
}

func (j Job) frameName(index int) string { return j.Sequence.Entries[index].Name }

func (j Job) frameDirectory(index int) string {
	return filepath.Join(j.OutputDirectory, j.frameName(index))
}
