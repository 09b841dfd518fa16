// Package conformance is the suite that every back end passes, and the benchmarks that every back
// end runs. Only tests import it.
package conformance
