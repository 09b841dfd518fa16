// Package panel holds the panels around the viewport. Each is its own type, which embeds its Fyne
// container and is given only the parts of the model that it shows or edits. A panel keeps no copy of
// the model: its widgets read it through functions whenever the window is redrawn.
package panel
