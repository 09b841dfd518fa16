package voxel

import (
	"errors"
	"math"

	"github.com/chiaro/chiaro/sfs/memory"
)

// cpuStore is the Store in the host's memory.
type cpuStore struct {
	table  *Table
	blocks []*Block
}

// NewCPU returns an empty store that works on all cores.
func NewCPU() Store { return &cpuStore{table: &Table{}} }

func (s *cpuStore) AvailableBytes() (int64, error) { return GetHostAvailableBytes() }

func (s *cpuStore) Blocks() ([]*Block, error) { return s.blocks, nil }

func (s *cpuStore) Close() { *s = cpuStore{} }

// GetHostAvailableBytes returns a quarter of the host's memory, or of the process's limit. The rest is
// left for the mesh, the garbage collector and other programs.
func GetHostAvailableBytes() (int64, error) {
	total := memory.Total()
	if total == math.MaxInt64 {
		return 0, errors.New("the size of this machine's memory is unknown, so a volume needs a limit")
	}
	return total / 4, nil
}
