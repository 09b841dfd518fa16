// Package action declares what the user can do. An [Action]'s menu item, key binding, buttons and line
// in the help sheet all derive from its one definition, and are found by its [ID].
package action

import (
	"strings"

	"fyne.io/fyne/v2"

	"github.com/chiaro/chiaro/ui/widget"
)

// FlipKey shows "before" while it is held. It is the only binding that is not an [Action].
const FlipKey = fyne.KeyB

// Action is one command.
type Action struct {
	ID    ID
	Label string
	Help  string
	// Key is empty for an action without a key binding.
	Key      fyne.KeyName
	Modifier fyne.KeyModifier
	// Run is nil if Submenu is set.
	Run func()
	// Enabled and Checked may be nil, which means always and never.
	Enabled, Checked func() bool
	Submenu          func() []*fyne.MenuItem
}

// IsEnabled reports whether the action can run now.
func (a *Action) IsEnabled() bool { return a.Enabled == nil || a.Enabled() }

// IsChecked reports whether the action's state is on.
func (a *Action) IsChecked() bool { return a.Checked != nil && a.Checked() }

// Name returns the label without a trailing ellipsis.
func (a *Action) Name() string { return strings.TrimSuffix(a.Label, "…") }

// KeyText returns the key binding as it is displayed, such as "Ctrl+Shift+Z".
func (a *Action) KeyText() string {
	text := map[fyne.KeyName]string{fyne.KeyEscape: "Esc", fyne.KeyPageUp: "PageUp", fyne.KeyPageDown: "PageDown"}[a.Key]
	if text == "" {
		text = string(a.Key)
	}
	if a.Modifier&fyne.KeyModifierShift != 0 {
		text = "Shift+" + text
	}
	if a.Modifier&fyne.KeyModifierShortcutDefault != 0 {
		text = "Ctrl+" + text
	}
	return text
}

// Registry holds the actions by their IDs.
type Registry struct {
	actions [Count]Action
	invoke  func(run func())
}

// NewRegistry returns an empty registry. invoke wraps each call of an action's Run.
func NewRegistry(invoke func(run func())) *Registry { return &Registry{invoke: invoke} }

// Register stores an action under its ID.
func (r *Registry) Register(action Action) { r.actions[action.ID] = action }

// Get returns the action with the given ID.
func (r *Registry) Get(id ID) *Action { return &r.actions[id] }

// All returns every action, in the order of the IDs.
func (r *Registry) All() []*Action {
	all := make([]*Action, Count)
	for id := range Count {
		all[id] = r.Get(id)
	}
	return all
}

// Run runs an action if it is enabled.
func (r *Registry) Run(id ID) {
	if action := r.Get(id); action.IsEnabled() {
		r.invoke(action.Run)
	}
}

// RunKey runs the action that is bound to a key without modifiers, if there is one.
func (r *Registry) RunKey(key fyne.KeyName) {
	if key == fyne.KeyUnknown { // which is also the Key of every action without a binding
		return
	}
	for _, action := range r.All() {
		if action.Key == key && action.Modifier == 0 {
			r.Run(action.ID)
			return
		}
	}
}

// NewButton returns a button that runs an action and reflects its state. label or icon may be empty.
func (r *Registry) NewButton(id ID, label string, icon widget.Icon) *widget.Button {
	action := r.Get(id)
	return widget.NewToggle(label, icon, action.tooltip(), action.IsChecked, func() { r.Run(id) }).EnabledWhen(action.IsEnabled)
}

func (a *Action) tooltip() string {
	tooltip := a.Name()
	if a.Key != "" {
		tooltip += "  (" + a.KeyText() + ")"
	}
	if a.Help != "" {
		tooltip += "\n" + a.Help
	}
	return tooltip
}
