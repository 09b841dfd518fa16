package widget

import (
	"slices"

	"fyne.io/fyne/v2"
)

// maxSubmenuItems fit into a window of the minimum height. Fyne does not scroll a submenu that is taller.
const maxSubmenuItems = 21

// NewSubmenu returns an item that opens a submenu. More than maxSubmenuItems items are divided among
// nested submenus, each labelled with its first and last item.
func NewSubmenu(label string, items []*fyne.MenuItem) *fyne.MenuItem {
	if len(items) <= maxSubmenuItems {
		return &fyne.MenuItem{Label: label, ChildMenu: fyne.NewMenu("", items...), Disabled: len(items) == 0}
	}
	var chunks []*fyne.MenuItem
	chunkCount := (len(items) + maxSubmenuItems - 1) / maxSubmenuItems
	for chunk := range slices.Chunk(items, (len(items)+chunkCount-1)/chunkCount) {
		chunks = append(chunks, NewSubmenu(chunk[0].Label+" … "+chunk[len(chunk)-1].Label, chunk))
	}
	return NewSubmenu(label, chunks)
}
