package compute

import "sort"

// A patch is a run of rows in one column of tiles, which one block of a GPU's fused minimiser keeps in
// shared memory.
const (
	// PatchHalo is the number of pixels on each side of a patch that its block holds too.
	PatchHalo = 4
	// MaxPatches bounds the patches of a frame.
	MaxPatches = 160
	// MaxPatchRows bounds the height of a patch, without its halo.
	MaxPatchRows = 96
	// minPatchRows keeps the rows that a patch sends up apart from those that it sends down.
	minPatchRows = 2 * PatchHalo
)

// Patches covers the active tiles of a frame with patches of one height, which do not overlap.
type Patches struct {
	Origins  []RowTile // the top tile of each
	RowCount int
}

// PlanPatches covers the tiles, which are in row-major order, with at most maxCount patches of the least
// possible RowCount. It returns none if that would exceed MaxPatchRows.
func (l Layout) PlanPatches(tiles []RowTile, maxCount int) Patches {
	maxCount = min(maxCount, MaxPatches)
	origins := make([]RowTile, 0, MaxPatches)
	ends := make([]int, l.Pitch()/TileWidth) // of the last patch in each column
	coverTiles := func(rowCount int) bool {
		origins = origins[:0]
		clear(ends)
		for _, t := range tiles {
			if end := &ends[t.X/TileWidth]; int(t.Y) >= *end {
				if len(origins) == maxCount {
					return false
				}
				origins, *end = append(origins, t), int(t.Y)+rowCount
			}
		}
		return true
	}
	minRowCount := max(minPatchRows, (len(tiles)+maxCount-1)/maxCount)
	rowCount := minRowCount + sort.Search(MaxPatchRows+1-minRowCount, func(i int) bool { return coverTiles(minRowCount + i) })
	if rowCount > MaxPatchRows {
		return Patches{}
	}
	coverTiles(rowCount)
	return Patches{origins, rowCount}
}
