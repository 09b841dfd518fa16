// Package input loads the files that a user names into a frame.
//
// A [Spec] names the files and says how to read them. Every value is resolved in one order: the Spec,
// then a file, then the layout of the recording that holds the depth map, then an assumption. [Load]
// returns the frame with a [Report] of each value's source. The Spec that it returns loads the same
// frame from any working directory.
//
// A loaded frame has z in metres with 0 in its holes, a linear image, and a camera with positive focal
// lengths and no distortion. Maps keep their own sizes.
package input
