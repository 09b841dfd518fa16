package batch

import (
	"fmt"
	"strconv"
	"strings"
)

// Shard selects every Count-th frame, starting at frame Index, where the first frame is 1. Index 0
// is the same as Count. The zero value selects all frames.
type Shard struct{ Index, Count int }

// ParseShard parses "I/N".
func ParseShard(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, err := strconv.Atoi(strings.TrimSpace(first))
	count, countErr := strconv.Atoi(strings.TrimSpace(second))
	if err != nil || countErr != nil || count < 1 || index < 0 || index > count {
		return Shard{}, fmt.Errorf("--shard must be I/N, with I from 1 to N or from 0 to N-1, not %q", text)
	}
	return Shard{index, count}, nil
}

// FrameIndices returns the zero-based indices of the shard's frames among frameCount.
func (s Shard) FrameIndices(frameCount int) (indices []int) {
	count := max(s.Count, 1)
	for i := range frameCount {
		if (i+1)%count == s.Index%count {
			indices = append(indices, i)
		}
	}
	return indices
}
