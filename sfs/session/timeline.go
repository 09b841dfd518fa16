package session

import "github.com/chiaro/chiaro/sfs"

// timeline keeps snapshots of one job. When they pass the budget, those farthest from the
// iteration sought go first.
type timeline struct {
	budget        int64
	bytes         int64
	snapshotBytes int64 // the size of the last snapshot offered
	entries       map[int]timelineEntry
}

type timelineEntry struct {
	*sfs.Snapshot
	bytes int64
}

// get returns the snapshot of an iteration, or nil. The timeline keeps its reference.
func (t *timeline) get(iteration int) *sfs.Snapshot { return t.entries[iteration].Snapshot }

// findNextMissing returns the first iteration after from that is worth a snapshot on the way to target: one
// that is missing, and near enough to stay within the budget.
func (t *timeline) findNextMissing(from, target int) int {
	k := max(from+1, target-int(t.budget/max(t.snapshotBytes, 1))+1)
	for k < target && t.get(k) != nil {
		k++
	}
	return min(k, target)
}

func (t *timeline) add(s *sfs.Snapshot, target int) {
	if t.get(s.Iteration) != nil {
		return
	}
	if t.entries == nil {
		t.entries = map[int]timelineEntry{}
	}
	t.snapshotBytes = s.Bytes()
	t.entries[s.Iteration] = timelineEntry{s.Retain(), t.snapshotBytes}
	t.bytes += t.snapshotBytes
	distance := func(k int) int { return max(k-target, target-k) }
	for t.bytes > t.budget {
		farthest := -1
		for k := range t.entries {
			if farthest < 0 || distance(k) > distance(farthest) {
				farthest = k
			}
		}
		t.remove(farthest)
	}
}

func (t *timeline) remove(iteration int) {
	t.bytes -= t.entries[iteration].bytes
	t.entries[iteration].Release()
	delete(t.entries, iteration)
}

func (t *timeline) clear() {
	for k := range t.entries {
		t.remove(k)
	}
}
