package compute

import (
	"math/rand/v2"
	"testing"
)

func TestPatchesCoverEachTileOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		layout, maxCount := Layout{1 + random.IntN(700), 1 + random.IntN(500)}, 1+random.IntN(200)
		density := random.Float64()
		var tiles []RowTile
		for _, tile := range layout.RowTiles(nil) {
			if random.Float64() < density {
				tiles = append(tiles, tile)
			}
		}
		patches := layout.PlanPatches(tiles, maxCount)
		fullCount := (layout.Pitch()/TileWidth - 1) * ((layout.Height + MaxPatchRows - 1) / MaxPatchRows)
		if patches.RowCount == 0 {
			if fullCount <= min(maxCount, MaxPatches) {
				t.Errorf("%v has no plan for %d patches, although %d cover the whole image", layout, maxCount, fullCount)
			}
			continue
		}
		if len(patches.Origins) > min(maxCount, MaxPatches) || patches.RowCount < minPatchRows || patches.RowCount > MaxPatchRows {
			t.Errorf("%v has %d patches of %d rows; the limit is %d patches", layout, len(patches.Origins), patches.RowCount, maxCount)
		}
		coverage := map[RowTile]int{}
		for _, origin := range patches.Origins {
			for row := range patches.RowCount {
				coverage[RowTile{origin.X, origin.Y + uint16(row)}]++
			}
		}
		for _, tile := range tiles {
			if coverage[tile] != 1 {
				t.Fatalf("%v: the tile %v lies in %d patches", layout, tile, coverage[tile])
			}
		}
	}
}

func TestPatchesHaveTheLeastRowCount(t *testing.T) {
	layout := Layout{640, 480}
	if patches := layout.PlanPatches(layout.RowTiles(nil), 132); patches.RowCount != 80 || len(patches.Origins) != 120 {
		t.Errorf("there are %d patches of %d rows, expected 120 of 80", len(patches.Origins), patches.RowCount)
	}
}
