// Package export converts a snapshot to meshes, arrays, images and a run record, and writes them.
//
// Results go through a [Writer]: files are written under temporary names and renamed once all are
// complete, an input is never replaced, and any other file only if Chiaro wrote it. Lengths are in
// metres. Faces wind counter-clockwise as seen from outside, and none crosses a depth discontinuity.
// Colours are sRGB.
package export
