// Package scan turns the frames of a sequence into one model.
//
// [Model.Run] makes up to three passes. Calibration reads a sample of the frames, to estimate an
// unregistered colour camera and to check the given poses. Tracking, where the sequence has no poses
// or they are to be improved, estimates all poses from the sensor's depth and closes the loops. Fusion
// refines each frame by itself, since the volume already averages over time, and integrates the
// frames in order. [Model.BakeTexture] then reads the texture keyframes once more.
//
// A frame that cannot be read or has no pose is skipped and never fused. Apart from tracking's reduced
// keyframes, only the frames in flight are held in memory. On a GPU those include up to 1 GiB of
// frames that were refined during tracking.
package scan
