// Package render turns a snapshot and a view into an image, with OpenGL 3.3.
//
// A [Renderer] owns one hidden context, which is current on one locked goroutine for its whole
// lifetime. Its methods queue their work for that goroutine and wait, so any goroutine may call them.
//
// A layer is uploaded to a texture once per snapshot: with CUDA through a registered buffer, and
// otherwise through the host. Shaders derive the normals, the colours and the faces from those
// textures, and no face crosses a depth discontinuity. All objects are cached within a budget, and an
// idle renderer keeps only those of the last frame. The renderer reads a snapshot only during the call
// that receives it, and holds no reference to it afterwards.
//
// The parts that need no GL are in the packages view and chart.
package render
