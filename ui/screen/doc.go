// Package screen hands the window and the renderer to the command line. The build tag nogui leaves
// both out, and with them Fyne and GL.
package screen
