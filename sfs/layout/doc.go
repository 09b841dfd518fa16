// Package layout recognises how a recording is arranged on disk, and lists its frames: which files
// belong together, and the intrinsics, units and poses that the arrangement implies.
//
// Each layout is one file that adds itself to definitions. Listing reads names, manifests and at most raster
// headers. An error that concerns one frame is stored in that [Frame], and does not affect the others.
// Files that Chiaro wrote are never listed.
package layout
