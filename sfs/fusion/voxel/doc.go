// Package voxel declares a back end's interface for a fused volume, and implements it on the CPU.
//
// A back end stores voxel blocks and runs two kernels on them: integration and raycasting. Package
// fusion decides everything else, such as which blocks are allocated.
//
// The structs that are copied to a device have only 4-byte fields, or pairs and quadruples of smaller
// ones, so their layout is the same in Go and C. Voxel i of an axis has its centre (i + 1/2) voxel
// sizes from the grid's origin, and at i in grid coordinates.
package voxel
