// Package sequence loads the frames of a recording with their poses, refines them in a pipeline, and
// propagates a refined surface and its light from one frame to the next.
//
// An error in one frame does not prevent the use of the others. Poses are camera-to-world, in metres.
package sequence
