package fusion

import (
	"math"
	"slices"

	"github.com/chiaro/chiaro/sfs/fusion/voxel"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// Surface is the model as a mesh, in the world's axes. Its vertices lie on the grid's edges, and each
// belongs to a face.
type Surface struct {
	Origin    [3]float64 // that of the grid; positions are relative to it
	Positions [][3]float32
	Normals   [][3]float32 // of unit length, toward the side that the cameras saw
	Colours   [][3]float32 // linear RGB; grey where no view knew the colour
	Faces     [][3]uint32  // anticlockwise, seen from the front
}

// Extract returns the surface, by marching cubes.
func (v *Volume) Extract() (*Surface, error) {
	blocks, err := v.store.Blocks()
	if err != nil {
		return nil, err
	}
	x := extraction{allocator: &v.allocator, blocks: blocks, meshes: make([]blockMesh, len(blocks))}
	x.forEachBlock((*neighbourhood).countElements)
	vertices, faceCount := 0, 0
	for i := range x.meshes {
		p := &x.meshes[i]
		p.firstVertex, p.firstFace = vertices, faceCount
		vertices, faceCount = vertices+len(p.vertexEdges), faceCount+p.faceCount
	}
	x.Surface = &Surface{v.grid.Origin, make([][3]float32, vertices), make([][3]float32, vertices), make([][3]float32, vertices), make([][3]uint32, faceCount)}
	x.forEachBlock((*neighbourhood).writeElements)
	return x.Surface, nil
}

type extraction struct {
	*Surface
	allocator *allocator
	blocks    []*voxel.Block
	meshes    []blockMesh // by slot
}

// blockMesh is one block's part of the surface: the cubes and edges whose lower corner it holds.
type blockMesh struct {
	vertexEdges            []uint16 // the edges with a vertex, ascending: 3 voxel + axis
	faceCount              int
	firstVertex, firstFace int
}

func (x *extraction) forEachBlock(visit func(*neighbourhood, *blockMesh)) {
	parallel.Spans(len(x.blocks), 64, func(from, to int) {
		n := neighbourhood{extraction: x}
		for slot := from; slot < to; slot++ {
			if p := &x.meshes[slot]; x.Surface == nil || len(p.vertexEdges)+p.faceCount > 0 {
				n.gather(x.allocator.table.Keys[slot])
				visit(&n, p)
			}
		}
	})
}

// paddedSide is the side of a block with one voxel of padding before it and two after it.
const paddedSide = voxel.BlockSide + 3

var strides = [3]int{1, paddedSide, paddedSide * paddedSide}

// cornerOffsets lead from a cube's lower corner to the others.
var cornerOffsets = [8]int{0, 1, paddedSide, paddedSide + 1, paddedSide * paddedSide, paddedSide*paddedSide + 1, paddedSide*paddedSide + paddedSide, paddedSide*paddedSide + paddedSide + 1}

// neighbourhood is a padded copy of a block.
type neighbourhood struct {
	*extraction
	key    voxel.Key
	slots  [27]int // of the neighbouring blocks
	voxels [paddedSide * paddedSide * paddedSide]voxel.Voxel
}

// locateVoxel returns the neighbouring block that holds a padded index, and the voxel's index in it.
func locateVoxel(padded int) (neighbour, index int) {
	x, y, z := padded%paddedSide+7, padded/paddedSide%paddedSide+7, padded/(paddedSide*paddedSide)+7
	return x>>3 + y>>3*3 + z>>3*9, x&7 | y&7<<3 | z&7<<6
}

// getPaddedIndex converts the index of a voxel in its block.
func getPaddedIndex(index int) int {
	return (index&7 + 1) + (index>>3&7+1)*paddedSide + (index>>6+1)*paddedSide*paddedSide
}

func (n *neighbourhood) gather(k voxel.Key) {
	n.key = k
	for i := range int32(27) {
		n.slots[i] = n.allocator.table.Slot(voxel.Key{k[0] + i%3 - 1, k[1] + i/3%3 - 1, k[2] + i/9 - 1})
	}
	for row := 0; row < len(n.voxels); row += paddedSide {
		neighbour, index := locateVoxel(row + 1)
		for i, run := range [3]struct{ padded, index, length int }{{0, 7, 1}, {1, 0, 8}, {9, 0, 2}} {
			into := n.voxels[row+run.padded:][:run.length]
			if slot := n.slots[neighbour-1+i]; slot >= 0 {
				copy(into, n.blocks[slot][index+run.index:])
			} else {
				clear(into)
			}
		}
	}
}

// getTriangles returns the triangles of the cube at a padded index: none unless all its corners are
// observed, and none across a discontinuity.
func (n *neighbourhood) getTriangles(padded int) [][3]edge {
	behind := 0
	for corner, offset := range cornerOffsets {
		v := &n.voxels[padded+offset]
		if v.Weight == 0 {
			return nil
		}
		if v.Distance < 0 {
			behind |= 1 << corner
		}
	}
	triangles := getCubeTriangles()[behind]
	for _, t := range triangles {
		for _, e := range t {
			from := padded + cornerOffsets[e.corner]
			if math.Abs(float64(n.voxels[from].Distance-n.voxels[from+strides[e.axis]].Distance)) >= voxel.DiscontinuityThreshold {
				return nil
			}
		}
	}
	return triangles
}

func (n *neighbourhood) countElements(p *blockMesh) {
	var buffer [3 * len(voxel.Block{})]uint16
	vertexEdges := buffer[:0]
	for index := range len(voxel.Block{}) {
		padded := getPaddedIndex(index)
		if n.voxels[padded].Weight == 0 {
			continue
		}
		p.faceCount += len(n.getTriangles(padded))
		for axis, stride := range strides {
			if (n.voxels[padded].Distance < 0) == (n.voxels[padded+stride].Distance < 0) {
				continue
			}
			u, v := strides[(axis+1)%3], strides[(axis+2)%3]
			if n.getTriangles(padded) != nil || n.getTriangles(padded-u) != nil || n.getTriangles(padded-v) != nil || n.getTriangles(padded-u-v) != nil {
				vertexEdges = append(vertexEdges, uint16(3*index+axis))
			}
		}
	}
	p.vertexEdges = slices.Clone(vertexEdges)
}

func (n *neighbourhood) writeElements(p *blockMesh) {
	for i, vertexEdge := range p.vertexEdges {
		n.writeVertex(p.firstVertex+i, int(vertexEdge/3), int(vertexEdge%3))
	}
	faces := n.Faces[p.firstFace:p.firstFace]
	for index := range len(voxel.Block{}) {
		padded := getPaddedIndex(index)
		for _, t := range n.getTriangles(padded) {
			var face [3]uint32
			for i, e := range t {
				neighbour, voxelIndex := locateVoxel(padded + cornerOffsets[e.corner])
				owner := &n.meshes[n.slots[neighbour]]
				rank, _ := slices.BinarySearch(owner.vertexEdges, uint16(3*voxelIndex+int(e.axis)))
				face[i] = uint32(owner.firstVertex + rank)
			}
			faces = append(faces, face)
		}
	}
}

// writeVertex writes vertex i, which lies on the edge from one of the block's voxels along an axis.
func (n *neighbourhood) writeVertex(i, index, axis int) {
	from := getPaddedIndex(index)
	to := from + strides[axis]
	a, b := &n.voxels[from], &n.voxels[to]
	// A vertex right on a voxel would coincide with those of the voxel's other edges.
	fraction := min(max(a.Distance/(a.Distance-b.Distance), 1e-3), 1-1e-3)
	position := [3]float64{float64(index & 7), float64(index >> 3 & 7), float64(index >> 6)}
	position[axis] += float64(fraction)
	n.Positions[i] = toFloat32(n.allocator.getPosition(n.key, position))

	var normal [3]float64
	for c, stride := range strides {
		normal[c] = float64((1-fraction)*n.computeDerivative(from, stride) + fraction*n.computeDerivative(to, stride))
	}
	// On a thin part, central differences can cancel or have the wrong sign.
	if along := float64(b.Distance - a.Distance); normal[axis]*along <= 0 {
		normal[axis] = along
	}
	length := math.Sqrt(normal[0]*normal[0] + normal[1]*normal[1] + normal[2]*normal[2])
	n.Normals[i] = toFloat32([3]float64{normal[0] / length, normal[1] / length, normal[2] / length})

	weightA, weightB := (1-fraction)*float32(min(a.ColourCount, 1)), fraction*float32(min(b.ColourCount, 1))
	n.Colours[i] = [3]float32{0.5, 0.5, 0.5}
	for c := 0; c < 3 && weightA+weightB > 0; c++ {
		n.Colours[i][c] = decodeColour((weightA*float32(a.Colour[c]) + weightB*float32(b.Colour[c])) / (256 * (weightA + weightB)))
	}
}

// computeDerivative returns the change of distance per voxel along a stride, from the observed
// neighbours.
func (n *neighbourhood) computeDerivative(padded, stride int) float32 {
	next, behind, stepCount := padded, padded, float32(0)
	if n.voxels[padded+stride].Weight > 0 {
		next, stepCount = padded+stride, stepCount+1
	}
	if n.voxels[padded-stride].Weight > 0 {
		behind, stepCount = padded-stride, stepCount+1
	}
	return (n.voxels[next].Distance - n.voxels[behind].Distance) / max(stepCount, 1)
}
