package bundle

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/dustin/go-humanize"

	"github.com/chiaro/chiaro/sfs/bundle/kernel"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
	"github.com/chiaro/chiaro/sfs/memory"
)

// positionBytes is the memory for one block of the factor, with its three indices.
const positionBytes = int64(unsafe.Sizeof(kernel.Block{})) + 3*4

// analyzer builds the [kernel.Structure] of a problem.
type analyzer struct {
	kernel.Structure
	problem *Problem
	// observationLandmarks is the landmark of each observation, and itemPoses the pose of each item of
	// LandmarkObservations. They spare the loops below random reads of whole observations.
	observationLandmarks, itemPoses []int32
	blockCount                      int32
}

// analyzeStructure indexes a valid problem, orders its blocks and factorises the reduced system symbolically.
func analyzeStructure(problem *Problem, memoryLimit int64) (kernel.Structure, error) {
	a := analyzer{problem: problem}
	a.groupObservations()
	a.assignBlocks()
	maxPositions := min(cmp.Or(memoryLimit, memory.Total()/4)/positionBytes, math.MaxInt32)
	neighbors, fits := a.findNeighbors(maxPositions)
	var columns []int32
	if fits {
		a.Pattern, columns, fits = factorSymbolically(neighbors, maxPositions)
	}
	if !fits {
		return kernel.Structure{}, fmt.Errorf("the Cholesky factor for %d free poses and cameras exceeds the memory limit of %s: fix some poses, or split the longest tracks",
			a.blockCount, humanize.IBytes(uint64(maxPositions*positionBytes)))
	}
	for _, blocks := range [][]int32{a.PoseBlocks, a.CameraBlocks} {
		for i, block := range blocks {
			if block >= 0 {
				blocks[i] = columns[block]
			}
		}
	}
	a.buildLinks()
	return a.Structure, nil
}

func (a *analyzer) groupObservations() {
	p := a.problem
	poses, landmarks := make([]int32, len(p.Observations)), make([]int32, len(p.Observations))
	parallel.Spans(len(poses), 16*spanSize, func(begin, end int) {
		for i := begin; i < end; i++ {
			poses[i], landmarks[i] = p.Observations[i].Pose, p.Observations[i].Landmark
		}
	})
	a.observationLandmarks = landmarks
	a.PoseObservations, a.LandmarkObservations = groupByKey(poses, len(p.Poses)), groupByKey(landmarks, len(p.Landmarks))
	a.itemPoses = make([]int32, len(poses))
	parallel.Spans(len(poses), 16*spanSize, func(begin, end int) {
		for item := begin; item < end; item++ {
			a.itemPoses[item] = poses[a.LandmarkObservations.Items[item]]
		}
	})
	cameras := make([]int32, len(p.Poses))
	for i := range cameras {
		cameras[i] = p.Poses[i].Camera
	}
	a.CameraPoses = groupByKey(cameras, len(p.Cameras))
}

// assignBlocks numbers the free vertices that have observations.
func (a *analyzer) assignBlocks() {
	p := a.problem
	a.PoseBlocks, a.CameraBlocks = slices.Repeat([]int32{-1}, len(p.Poses)), slices.Repeat([]int32{-1}, len(p.Cameras))
	a.LinkStride = 1
	for i := range p.Poses {
		if len(getList(&a.PoseObservations, int32(i))) == 0 {
			continue
		}
		if !p.Poses[i].Fixed {
			a.PoseBlocks[i] = a.blockCount
			a.blockCount++
		}
		if camera := p.Poses[i].Camera; p.Cameras[camera].Free != 0 && a.CameraBlocks[camera] < 0 {
			a.CameraBlocks[camera], a.LinkStride = a.blockCount, 2
			a.blockCount++
		}
	}
}

func (a *analyzer) getPoseBlocks(pose int32) [2]int32 {
	return [2]int32{a.PoseBlocks[pose], a.CameraBlocks[a.problem.Poses[pose].Camera]}
}

// findNeighbors returns, for each block, the other blocks in its row of the reduced system. It gives up
// once the lower triangle exceeds maxPositions blocks.
func (a *analyzer) findNeighbors(maxPositions int64) (neighbors [][]int32, fits bool) {
	blockPoses := make([][]int32, a.blockCount)
	for pose := range int32(len(a.PoseBlocks)) {
		for _, block := range a.getPoseBlocks(pose) {
			if block >= 0 {
				blockPoses[block] = append(blockPoses[block], pose)
			}
		}
	}
	neighbors = make([][]int32, a.blockCount)
	var total atomic.Int64
	poseCount := len(a.PoseBlocks)
	forEachWithScratch(len(neighbors), runtime.GOMAXPROCS(0), poseCount+len(neighbors), func(block int32, scratch []int32) {
		if total.Load() > 2*maxPositions {
			return
		}
		poseMarks, blockMarks, mark := scratch[:poseCount], scratch[poseCount:], block+1
		blockMarks[block] = mark
		var list []int32
		addPose := func(pose int32) {
			poseMarks[pose] = mark
			for _, other := range a.getPoseBlocks(pose) {
				if other >= 0 && blockMarks[other] != mark {
					blockMarks[other] = mark
					list = append(list, other)
				}
			}
		}
		for _, pose := range blockPoses[block] {
			addPose(pose)
			for _, observation := range getList(&a.PoseObservations, pose) {
				landmark := a.observationLandmarks[observation]
				if a.problem.Landmarks[landmark].Fixed {
					continue
				}
				for _, other := range a.itemPoses[a.LandmarkObservations.Starts[landmark]:a.LandmarkObservations.Starts[landmark+1]] {
					if poseMarks[other] != mark {
						addPose(other)
					}
				}
			}
		}
		neighbors[block] = list
		total.Add(int64(len(list)))
	})
	return neighbors, total.Load() <= 2*maxPositions
}

// buildLinks needs the final numbers of the blocks.
func (a *analyzer) buildLinks() {
	stride, landmarks := a.LinkStride, a.problem.Landmarks
	slotCount := int(stride) * len(a.itemPoses)
	a.ObservationLinks, a.LinkBlocks, a.LinkLandmarks = make([]int32, slotCount), make([]int32, slotCount), make([]int32, slotCount)
	a.LinkEnds = make([]int32, len(landmarks))
	parallel.Spans(len(landmarks), spanSize, func(begin, end int) {
		var entries []int64 // the block in the upper half, and the slot of ObservationLinks in the lower
		for landmark := begin; landmark < end; landmark++ {
			first, last := a.LandmarkObservations.Starts[landmark], a.LandmarkObservations.Starts[landmark+1]
			entries = entries[:0]
			for item := first; item < last; item++ {
				blocks := a.getPoseBlocks(a.itemPoses[item])
				for i, block := range blocks[:stride] {
					slot := stride*item + int32(i)
					a.ObservationLinks[slot], a.LinkBlocks[slot] = -1, -1
					if block >= 0 && !landmarks[landmark].Fixed {
						entries = append(entries, int64(block)<<32|int64(slot))
					}
				}
			}
			slices.Sort(entries)
			link := stride*first - 1
			for i, entry := range entries {
				if i == 0 || entry>>32 != entries[i-1]>>32 {
					link++
					a.LinkBlocks[link], a.LinkLandmarks[link] = int32(entry>>32), int32(landmark)
				}
				a.ObservationLinks[int32(entry)] = link
			}
			a.LinkEnds[landmark] = link + 1
		}
	})
	a.BlockLinks = groupByKey(a.LinkBlocks, int(a.blockCount))
}
