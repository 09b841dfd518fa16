// Package view describes how a surface is displayed, and maps between a rendered image and the surface.
//
// Positions and sizes are in pixels of the rendered image, from its top left corner, so the centre of
// its first pixel is (0.5, 0.5). Surface pixels have their centres at integer coordinates, as in package
// sfs. No value here depends on the image's size, so a [View] shows the same region at any resolution.
// All values are comparable and can be encoded as JSON. The package needs no GL.
package view
