package fusion

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/fusion/voxel"
	"github.com/chiaro/chiaro/sfs/pose"
)

// DefaultTruncation is the truncation distance in voxels of a Grid that sets none.
const DefaultTruncation = 4

// Grid describes a volume.
type Grid struct {
	// VoxelSize is the side of a voxel in metres.
	VoxelSize float64
	// Truncation is the truncation distance in voxels: from 3 to 32, or 0 for the default. It should
	// exceed the sensor's noise and the pose error. Larger values thicken thin parts.
	Truncation float64
	// MemoryLimit bounds the voxels' bytes. At 0 it is the back end's available memory.
	MemoryLimit int64
	// Origin is a corner of a voxel, in the world. Keep it near the scene: extracted positions are
	// float32 offsets from it.
	Origin [3]float64
}

// Validate reports the first field that is out of its range.
func (g Grid) Validate() error {
	switch {
	case !(g.VoxelSize >= 1e-6 && g.VoxelSize <= 1e3):
		return fmt.Errorf("the voxel size must be from 1e-06 to 1000 metres, not %g", g.VoxelSize)
	case g.Truncation != 0 && !(g.Truncation >= 3 && g.Truncation <= 32):
		return fmt.Errorf("the truncation must be from 3 to 32 voxels, not %g", g.Truncation)
	case g.MemoryLimit < 0:
		return fmt.Errorf("the memory limit must not be negative, but is %d", g.MemoryLimit)
	}
	return nil
}

func (g Grid) newAllocator() allocator {
	return allocator{origin: g.Origin, voxelSize: g.VoxelSize, truncation: cmp.Or(g.Truncation, DefaultTruncation) * g.VoxelSize, maxBlockCount: int(g.MemoryLimit / voxel.BlockBytes)}
}

// ErrMemoryLimit says that a view would exceed a volume's memory limit. A [MemoryEstimator] finds a
// voxel size that fits.
var ErrMemoryLimit = errors.New("the volume would not fit in memory")

// Volume is a model that views are fused into. One goroutine at a time uses it. After an error of
// the back end, only Close may be called.
type Volume struct {
	grid      Grid
	allocator allocator
	store     voxel.Store
	jobs      []voxel.Job
}

// NewVolume returns an empty volume on the device, or on the CPU where the device is nil.
func NewVolume(g Grid, device voxel.Device) (*Volume, error) {
	if err := g.Validate(); err != nil {
		return nil, err
	}
	store := voxel.NewCPU()
	if device != nil {
		var err error
		if store, err = device.NewStore(); err != nil {
			return nil, err
		}
	}
	if g.MemoryLimit == 0 {
		var err error
		if g.MemoryLimit, err = store.AvailableBytes(); err != nil {
			store.Close()
			return nil, err
		}
	}
	return &Volume{grid: g, allocator: g.newAllocator(), store: store}, nil
}

// Grid returns the volume's grid, with its effective memory limit.
func (v *Volume) Grid() Grid { return v.grid }

// Bytes returns the memory that the voxels take.
func (v *Volume) Bytes() int64 { return int64(len(v.allocator.table.Keys)) * voxel.BlockBytes }

// Close frees the volume's memory.
func (v *Volume) Close() { v.store.Close() }

// Integrate fuses a view with the given camera pose. It returns ErrMemoryLimit if the view's blocks do
// not fit.
func (v *Volume) Integrate(view *View, cameraPose pose.Pose) error {
	if view.IsEmpty() {
		return nil
	}
	l := &v.allocator
	if cameraPose = l.toGrid(cameraPose); !l.allocate(view, cameraPose) {
		return ErrMemoryLimit
	}
	toView := cameraPose.Inverse()
	v.jobs = v.jobs[:0]
	for _, k := range l.touched.Keys {
		i := l.table.Index(k)
		corner := toView.Apply(l.getPosition(k, [3]float64{}))
		v.jobs = append(v.jobs, voxel.Job{Entry: l.table.Entries[i], Index: int32(i), Corner: toFloat32(corner)})
	}
	in := voxel.Integration{
		Intrinsics: view.getIntrinsics(), Truncation: float32(l.truncation), MaxSlope: float32(sfs.StepSlope / min(view.Fx, view.Fy)),
	}
	for a, axis := range cameraPose.R {
		in.Steps[a] = toFloat32([3]float64{axis[0] * l.voxelSize, axis[1] * l.voxelSize, axis[2] * l.voxelSize})
	}
	return v.store.Integrate(&l.table, v.jobs, view.pixels, in)
}

// getPosition converts grid coordinates relative to a block to metres from the grid's origin.
func (l *allocator) getPosition(k voxel.Key, p [3]float64) [3]float64 {
	return [3]float64{
		(float64(k[0])*voxel.BlockSide + p[0] + 0.5) * l.voxelSize,
		(float64(k[1])*voxel.BlockSide + p[1] + 0.5) * l.voxelSize,
		(float64(k[2])*voxel.BlockSide + p[2] + 0.5) * l.voxelSize,
	}
}

// Bounds returns the corners of a box around the blocks, in the frame of a camera with the given
// pose. Without blocks, low is above high.
func (v *Volume) Bounds(from pose.Pose) (low, high [3]float64) {
	inf, half, toCamera := math.Inf(1), voxel.BlockSide/2*v.allocator.voxelSize, v.allocator.toGrid(from).Inverse()
	low, high = [3]float64{inf, inf, inf}, [3]float64{-inf, -inf, -inf}
	for _, k := range v.allocator.table.Keys {
		for a, c := range toCamera.Apply(v.allocator.getPosition(k, blockCentre)) {
			low[a], high[a] = min(low[a], c-half), max(high[a], c+half)
		}
	}
	return low, high
}

// blockCentre is the middle of the cubes whose lower corners are a block's voxels.
var blockCentre = [3]float64{voxel.BlockSide / 2, voxel.BlockSide / 2, voxel.BlockSide / 2}

func toFloat32(p [3]float64) [3]float32 {
	return [3]float32{float32(p[0]), float32(p[1]), float32(p[2])}
}

func toFloat32Matrix(a pose.Pose) [3][3]float32 {
	return [3][3]float32{toFloat32(a.R[0]), toFloat32(a.R[1]), toFloat32(a.R[2])}
}
