// Package assets holds the files that are built into the program: the icon, the shaders and the
// colour tables. It needs no cgo.
package assets

import "embed"

// Icon is the program's icon, as SVG.
//
//go:embed icon.svg
var Icon []byte

// Shaders holds the GLSL sources, under shaders/.
//
//go:embed shaders
var Shaders embed.FS
