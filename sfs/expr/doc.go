// Package expr builds per-pixel mathematics as expression graphs, and differentiates them. Package
// compiler turns the graphs into programs.
//
// An expression has a value at every pixel, and inputs are 0 outside the image. Back ends skip the
// row tiles that have no depth, and may store or recompute any subexpression, so a [KernelSpec] must
// keep two invariants:
//
//   - Every expression and its derivative are finite everywhere, also where all inputs are 0. A
//     [ResidualBlock] with a Mask is exempt.
//   - Whatever is read or summed at a pixel without depth is 0 or has the weight 0.
//
// Each spec has its own [Graph], in which equal expressions are one node. The package has no mutable
// state, so a spec's nodes are freed with it.
package expr
