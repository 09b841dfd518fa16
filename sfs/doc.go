// Package sfs refines a depth map with the shading in an image of the same view.
//
// Data flows one way: a [Frame] goes into a [Solver], which publishes [Snapshot] values, whose
// layers become pictures and exports.
//
// Throughout the package, depth is z in metres and 0 where there is none. Images are linear.
// Points and normals are in the camera's frame: x right, y down, z forward, so a wall that faces
// the camera has the normal (0, 0, -1). Pixel centres lie at whole coordinates.
//
// A solve repeats bit for bit on the same back end and machine. The package builds without cgo.
package sfs
