// Package bundle is bundle adjustment: Levenberg-Marquardt over poses, landmarks and intrinsics, with
// the landmarks eliminated by a Schur complement and the reduced system solved by a sparse block
// Cholesky factorisation.
//
// Everything is float64. Sums have a fixed order, so on one back end a problem gives the same bits on
// every run and with any number of cores.
package bundle
