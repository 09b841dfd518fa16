// Package energy is the contract between the solver loop in package sfs and the energies that it
// minimises.
//
// An energy is one package that exports a [Definition]: its terms, stages, extra inputs, layers and
// parameters. Flags, sliders, curves, residual layers, CSV columns and the keys of run.json are
// derived from that declaration. Its per-pixel mathematics is in a subpackage named spec, from which
// go generate produces typed calls and the code of every back end.
//
// Device images are immutable and reference-counted. A stage allocates them in the scope of its
// [Context], which releases them when the stage ends. The solver retains those that the resulting
// [Pipeline] value references, so an energy never retains or releases an image itself.
package energy
