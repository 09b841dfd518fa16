// Package chart computes and draws colour ranges and maps, histograms, colour
// bars, axes with their ticks, the curves of a run, and the light on a sphere.
//
// Values that are NaN or infinite are ignored everywhere. The package needs no GL.
package chart
