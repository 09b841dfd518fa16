package ui

import (
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/chiaro/chiaro/ui/action"
	"github.com/chiaro/chiaro/ui/model"
)

// menuDefinition is a menu's actions, in groups between separators.
type menuDefinition struct {
	label  string
	groups [][]action.Action
	// isVisible may be nil, which means always.
	isVisible func() bool
}

// menuMode is the state on which most actions' availability depends.
type menuMode struct {
	isSequence, showsFusion bool
	tool                    model.Tool
}

// menuBar keeps Fyne's main menu in step with the actions. The main menu also dispatches the key
// bindings that have a modifier.
type menuBar struct {
	frame       fyne.Window
	actions     *action.Registry
	definitions []menuDefinition
	menus       []*fyne.Menu // parallel to definitions
	items       [action.Count]*fyne.MenuItem
	mainMenu    *fyne.MainMenu

	// mode and signature describe the menus as they were last built.
	mode      menuMode
	signature string
}

// newMenuBar registers the definitions' actions and creates their menu items.
func newMenuBar(frame fyne.Window, actions *action.Registry, definitions []menuDefinition) *menuBar {
	b := &menuBar{frame: frame, actions: actions, definitions: definitions, mainMenu: fyne.NewMainMenu()}
	for _, definition := range definitions {
		menu := fyne.NewMenu(definition.label)
		for i, group := range definition.groups {
			if i > 0 {
				menu.Items = append(menu.Items, fyne.NewMenuItemSeparator())
			}
			for _, a := range group {
				actions.Register(a)
				item := &fyne.MenuItem{Label: a.Label, Shortcut: toShortcut(a), IsQuit: a.ID == action.Quit}
				if a.Submenu == nil {
					item.Action = func() { b.runItem(a.ID) }
				}
				b.items[a.ID], menu.Items = item, append(menu.Items, item)
			}
		}
		b.menus = append(b.menus, menu)
	}
	return b
}

func toShortcut(a action.Action) fyne.Shortcut {
	switch {
	case a.Key == "":
		return nil
	case a.Key == fyne.KeyZ && a.Modifier == fyne.KeyModifierShortcutDefault:
		return &fyne.ShortcutUndo{} // the type by which Fyne reports this combination
	}
	return &desktop.CustomShortcut{KeyName: a.Key, Modifier: a.Modifier}
}

// runItem runs an action, but leaves undo and redo to a focused text entry, and saving to a focused editor.
func (b *menuBar) runItem(id action.ID) {
	if entry, ok := b.frame.Canvas().Focused().(fyne.Shortcutable); ok && (id == action.Undo || id == action.Redo) {
		entry.TypedShortcut(b.items[id].Shortcut)
		return
	}
	if editor, ok := b.frame.Canvas().Focused().(interface{ SaveText() }); ok && id == action.SaveState {
		editor.SaveText()
		return
	}
	b.actions.Run(id)
}

// update refreshes the check marks, the disabled items and the submenus. Fyne can only rebuild the
// whole bar, so that happens only after a change, and while isTransient only after a change of mode.
func (b *menuBar) update(mode menuMode, isTransient bool) {
	if isTransient && mode == b.mode && b.signature != "" {
		return
	}
	var signature strings.Builder
	describe := func(item *fyne.MenuItem) { fmt.Fprintln(&signature, item.Label, item.Disabled, item.Checked) }
	for _, a := range b.actions.All() {
		item := b.items[a.ID]
		item.Disabled, item.Checked = !a.IsEnabled(), a.IsChecked()
		if describe(item); a.Submenu != nil {
			item.ChildMenu = fyne.NewMenu("", a.Submenu()...)
			for _, child := range item.ChildMenu.Items {
				describe(child)
			}
		}
	}
	if b.mode = mode; signature.String() == b.signature {
		return
	}
	b.signature, b.mainMenu.Items = signature.String(), nil
	for i, definition := range b.definitions {
		if definition.isVisible == nil || definition.isVisible() {
			b.mainMenu.Items = append(b.mainMenu.Items, b.menus[i])
		}
	}
	b.frame.SetMainMenu(b.mainMenu)
}
