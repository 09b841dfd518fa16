// Package scene makes frames whose true shape, albedo and light are known: the built-in [Sample],
// small scenes for tests, and a [Sensor] that degrades a true depth as a real one would.
//
// Everything is procedural and repeats exactly from run to run. Images are linear RGB, equal to
// albedo times the light's shading, with no cast shadows. Each call returns maps of its own.
package scene
