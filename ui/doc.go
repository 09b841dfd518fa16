// Package ui assembles Chiaro's window: it connects the model to the panels, the viewport, the dialogs
// and the menus, and runs Fyne's event loop.
//
// All state is in package model and belongs to the main goroutine. After each change the window redraws
// its widgets from the model and requests new images. Solving, rendering, picking and file I/O run in
// the background.
package ui
