// Package texture bakes a texture atlas for a mesh from posed images.
//
// The mesh is cut into nearly planar charts, which are projected orthographically and packed into
// one image. Each texel takes its colour from the one view that sees it best, so print stays sharp
// even where poses are some pixels off, and a large face can combine several views. Each view is
// first aligned with the fused model's colour and levelled to its low frequencies, which hides seams.
//
// Views are added one at a time and not retained.
package texture
