// Package tracking estimates the camera poses of an RGB-D sequence.
//
// A [Tracker] aligns each frame to a keyframe by minimising point-to-plane and photometric residuals
// on an image pyramid. Binary features provide the initial pose after fast motion, relocalise after
// a loss and propose loops. Every constraint is verified by dense alignment, and all keyframe poses
// are adjusted jointly by package bundle.
//
// [EstimateColorCamera] calibrates a colour camera that is not registered to the depth, and
// [DetectConvention] checks given poses against the frames.
//
// The package runs on the host, on frames reduced to about 19,000 depth samples. Only keyframes are
// retained, so memory grows with the scene and not with the frame count. The same frames in the same
// order give the same poses, bit for bit.
package tracking
