// Package widget holds the window's theme and its controls, which are independent of the solver and of files.
//
// A control keeps no copy of its value. It is given functions that read the value, and [Update]
// redraws a whole tree from them, reusing the canvas objects. Controls do not take the keyboard focus,
// except a [Field] while it is edited, so key bindings without a modifier reach the window.
// Everything here runs on Fyne's main goroutine.
package widget
