// Package model holds the window's state and logic: the document with its undo history, the solver
// session, the named results, the view settings, and the files that persist them. It imports
// neither Fyne nor OpenGL.
//
// All fields belong to the main goroutine. A handler mutates them and calls [Loop.Notify], after
// which the panels redraw from them. Blocking work runs in a [Worker] or a [Task], which retains the
// snapshots that it reads and returns its result through [Loop.Post].
//
// [Model] only connects the parts. A panel is given the parts that it needs, never the Model.
package model
