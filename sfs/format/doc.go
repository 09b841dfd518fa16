// Package format reads and writes depth maps, images, calibrations and poses, with one source file
// per format.
//
// Raster decoders return the stored values: no unit, invalid marker, orientation or transfer
// function is applied. The content selects the decoder; only formats without a signature are selected
// by extension. A header is validated against [MaxPixels] and the file size before pixels are
// allocated, so truncated and inconsistent files fail early. Every error starts with the file's path.
//
// A path may name a member of a ZIP archive (scan.r3d/rgbd/0.depth) or a video frame (rgb.mp4#12).
//
// Encoders take an [io.Writer]. Buffering, naming and replacing files is the caller's job.
package format
