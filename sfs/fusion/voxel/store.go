package voxel

// Store holds the blocks of one volume on a back end. One goroutine at a time uses it.
type Store interface {
	// AvailableBytes returns the memory that is available for blocks.
	AvailableBytes() (int64, error)
	// Integrate adds a view, in row-major order, to the blocks that the jobs name. Blocks that are new in
	// the table start unobserved, and each has a job.
	Integrate(table *Table, jobs []Job, view []Pixel, in Integration) error
	// Raycast stores the first intersection of each pixel's ray with the surface in hits. ranges has one
	// entry per tile, in row-major order.
	Raycast(rays Rays, ranges []DepthRange, hits []Hit) error
	// Blocks returns the blocks by slot, on the host. They are valid until the next Integrate.
	Blocks() ([]*Block, error)
	// Close frees the store's memory.
	Close()
}

// Device is a solver's back end that can also hold volumes.
type Device interface {
	NewStore() (Store, error)
}

// BlockSide is the number of voxels along a block's edge.
const BlockSide = 8

// Block is a cube of voxels, with x running fastest and z slowest.
type Block [BlockSide * BlockSide * BlockSide]Voxel

// BlockBytes is the size of a Block.
const BlockBytes = 16 * BlockSide * BlockSide * BlockSide

// Voxel is the weighted mean of the observations of one point.
type Voxel struct {
	// Distance to the surface along the views' axes, in truncations: from -1 behind it to 1.
	Distance float32
	// Weight sums the weights of the views' pixels. At 0 the voxel is unobserved.
	Weight float32
	// Colour is 256 times that of a Pixel. ColourCount counts its observations, up to MaxColourCount.
	Colour      [3]uint16
	ColourCount uint16
}

// MaxColourCount is the number of observations after which a voxel's colour becomes a moving average,
// so that an update still exceeds the rounding error.
const MaxColourCount = 128

// DiscontinuityThreshold is the difference between adjacent voxels' distances from which a zero
// crossing is an occlusion boundary and not a surface.
const DiscontinuityThreshold = 1

// Pixel is one pixel of a view.
type Pixel struct {
	Depth float32 // in metres; 0 where there is none
	// Colour is 255 times the square root of linear red, green and blue, followed by twice the
	// depth's weight, plus 1 if the colour is known.
	Colour [4]uint8
}

// HasColour reports whether the pixel's colour is known.
func (p Pixel) HasColour() bool { return p.Colour[3]&1 == 1 }

// Intrinsics is a pinhole camera and its image size.
type Intrinsics struct {
	Fx, Fy, Cx, Cy float32
	Width, Height  int32
}

// Job names a block to integrate into.
type Job struct {
	Entry
	Index  int32      // of the entry in the table
	Corner [3]float32 // the centre of the block's first voxel, in the view's frame
}

// Integration is what all jobs of one view share.
type Integration struct {
	Intrinsics
	Steps      [3][3]float32 // from a voxel to the next along x, y and z, in the view's frame
	Truncation float32       // in metres
	// MaxSlope is the largest relative depth change per pixel that is interpolated as one surface.
	MaxSlope float32
}

// TileSide is the side, in pixels, of the squares that share a DepthRange.
const TileSide = 16

// DepthRange bounds the depths, in voxels, at which the rays of a tile can meet a block.
type DepthRange struct{ Near, Far float32 }

// Rays is a camera in the grid.
type Rays struct {
	Intrinsics
	Base       Key           // a block near the camera, which keeps coordinates small
	Origin     [3]float32    // the camera, in grid coordinates from Base
	Rotation   [3][3]float32 // from the camera's frame to the grid
	Size       float32       // of a voxel, in metres
	Truncation float32       // in voxels
}

// Hit is the intersection of a ray with the surface, or zero if there is none.
type Hit struct {
	Pixel
	Normal [3]float32 // of unit length, in the camera's frame
}
