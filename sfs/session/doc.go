// Package session runs a solver for an interactive program: commands go in, snapshots come out.
//
// One goroutine owns the solver and takes commands between steps, so no method of a [Session] waits
// for a solve. Of several jobs or seeks that arrive during one step, only the newest is carried out.
//
// A result depends on its [Job] alone. The timeline therefore keeps snapshots only as a cache,
// within a budget, and finds any other iteration by solving again from the start. [Replay] and
// [TracePixel] do the same on solvers of their own and may run beside a session.
package session
