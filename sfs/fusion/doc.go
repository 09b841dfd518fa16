// Package fusion merges posed depth maps into one surface.
//
// A [Volume] is a sparse grid of truncated signed distances with colour (Curless and Levoy 1996).
// Voxel blocks are allocated only near observed surfaces, so memory grows with the surface area and
// not with the number of views.
//
// Block allocation and mesh extraction run on the host for every back end; package voxel declares
// the kernels that a back end provides. The same views in the same order give the same model, bit for
// bit, on the same back end. A rejected view leaves the volume unchanged.
package fusion
