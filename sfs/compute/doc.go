// Package compute is the interface between the solver and its back ends.
//
// A [Backend] allocates buffers and runs compiled programs on them. A [Workspace] adds what all back
// ends share: immutable, reference-counted device images, a lock, and a sticky error, so that a stage
// reads as plain arithmetic and is checked once at its end.
//
// Programs run only on a workspace's active row tiles, those that contain a pixel with depth. Every
// image that a program writes is 0 outside them, unless the program is dense.
package compute
