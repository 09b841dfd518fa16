package model

import (
	"context"
	"slices"

	"github.com/chiaro/chiaro/sfs"
)

// differenceKey identifies the difference source minus baseline.
type differenceKey struct{ source, baseline Source }

// difference is a snapshot whose depth is that of operands[0] and whose input is the depth of
// operands[1], so that its difference layer is theirs. snapshot is nil after an error.
type difference struct {
	operands [2]*sfs.Snapshot // compared only: they may have been released
	snapshot *sfs.Snapshot
}

// listDifferenceKeys returns the differences that the panes refer to.
func (v *Views) listDifferenceKeys() (keys []differenceKey) {
	for _, pane := range v.Panes {
		if pane.Baseline != "" && !pane.Follows {
			keys = append(keys, differenceKey{pane.Source, pane.Baseline})
		}
	}
	return keys
}

// retainDifferences releases all differences but those with the given keys.
func (v *Views) retainDifferences(keys []differenceKey) {
	for key, d := range v.differences {
		if !slices.Contains(keys, key) {
			d.snapshot.Release()
			delete(v.differences, key)
		}
	}
}

// updateDifferences starts computing one difference that is out of date. The old one stays on screen meanwhile.
func (v *Views) updateDifferences() {
	v.loop.Submit(&v.differenceWorker, func() (SnapshotRefs, Work) {
		keys := v.listDifferenceKeys()
		v.retainDifferences(keys)
		for _, key := range keys {
			operands := [2]*sfs.Snapshot{v.SnapshotOf(key.source), v.SnapshotOf(key.baseline)}
			if operands != v.differences[key].operands && operands[0] != nil && operands[1] != nil {
				return Retain(operands[:]...), v.newDifferenceWork(key, operands)
			}
		}
		return nil, nil
	})
}

func (v *Views) newDifferenceWork(key differenceKey, operands [2]*sfs.Snapshot) Work {
	backend := v.solver.State.Backend
	return func() func() {
		snapshot, err := subtractSnapshots(operands[0], operands[1], backend)
		claim := context.AfterFunc(v.loop.ctx, snapshot.Release) // in case the model closes first
		return func() {
			if err != nil {
				v.solver.ReportError(err)
			}
			if claim(); v.differences == nil {
				v.differences = map[differenceKey]difference{}
			}
			v.differences[key].snapshot.Release()
			v.differences[key] = difference{operands, snapshot}
			v.loop.Notify()
		}
	}
}

func subtractSnapshots(source, baseline *sfs.Snapshot, backend sfs.Backend) (*sfs.Snapshot, error) {
	depth, err := source.Read(sfs.DepthLayer)
	if err != nil {
		return nil, err
	}
	frame := &sfs.Frame{Image: source.Frame.Image, Truth: source.Frame.Truth, Camera: baseline.Camera}
	if frame.Depth, err = baseline.Read(sfs.DepthLayer); err != nil {
		return nil, err
	}
	return sfs.NewDepthSnapshot(frame, depth, backend)
}
