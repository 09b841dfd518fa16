// Package kernel has a typed call for each built-in kernel spec. Fill the struct of a program and Run
// it in a scope; fill the struct of an energy and pass its Objective to a minimiser.
package kernel
