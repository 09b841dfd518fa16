package widget

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	fynewidget "fyne.io/fyne/v2/widget"
)

// FilePickerOptions configures a file picker.
//
// Fyne's own dialogs accept neither a typed path nor several files, and its save dialog truncates the
// selected file before anything is written.
type FilePickerOptions struct {
	Title, ConfirmLabel string
	// Directory is the initial directory, and Name the suggested file name.
	Directory, Name string
	// Multiple permits selecting more than one file.
	Multiple bool
	// Saving asks for confirmation if the path exists.
	Saving bool
	// AcceptsDirectory, if not nil, says whether a directory can be confirmed. Any other is browsed.
	AcceptsDirectory func(path string) bool
	// Options are shown below the path.
	Options   fyne.CanvasObject
	OnConfirm func(paths []string)
}

// FilePicker is an open file picker.
type FilePicker struct {
	FilePickerOptions
	// Path holds the typed or clicked path.
	Path *Input

	dialogs   *Dialogs
	directory string
	entries   []directoryEntry
	selected  []string
	list      *fynewidget.List
	errorText string
}

type directoryEntry struct {
	name      string
	directory bool
}

const pickerWidth = 560

// ShowFilePicker opens a file picker.
func (d *Dialogs) ShowFilePicker(options FilePickerOptions) *FilePicker {
	p := &FilePicker{FilePickerOptions: options, dialogs: d, Path: d.NewInput("")}
	p.list = fynewidget.NewList(func() int { return len(p.entries) },
		func() fyne.CanvasObject {
			b := NewButton(" ", FileIcon, "", nil)
			b.AlignLeft = true
			return b
		},
		func(i int, o fyne.CanvasObject) {
			b, e := o.(*Button), p.entries[i]
			if b.Label, b.Icon = e.name, FileIcon; e.directory {
				b.Icon = DirectoryIcon
			}
			b.OnTap = func() { p.onEntryTapped(e) }
			b.Selected = func() bool { return slices.Contains(p.selected, filepath.Join(p.directory, e.name)) }
			b.Refresh()
		})
	p.list.HideSeparators = true
	p.Path.OnSubmitted = func(string) { p.Accept() }
	p.Path.OnChanged = p.onPathChanged
	up := NewButton("", UpIcon, "", func() { p.changeDirectory(filepath.Dir(p.directory)) }).WithVariant(Solid)
	body := Column(6, Row(6, up, Stretch(p.Path)), WithMinSize(pickerWidth, 230, p.list),
		Paragraph(Style{Colour: ErrorColour}, pickerWidth, func() string { return p.errorText }))
	if p.Options != nil {
		body.Objects = append(body.Objects, p.Options)
	}
	d.Show(p.Title, body, "Cancel", NewButton(p.ConfirmLabel, "", "", p.Accept).WithVariant(Primary))
	p.changeDirectory(p.Directory)
	d.Canvas.Focus(p.Path)
	return p
}

func (p *FilePicker) changeDirectory(directory string) {
	p.readDirectory(directory)
	p.Path.SetTextAtEnd(strings.TrimSuffix(p.directory, string(filepath.Separator)) + string(filepath.Separator) + p.Name)
}

// SetName replaces the file name and keeps the directory.
func (p *FilePicker) SetName(name string) {
	p.Name = name
	p.changeDirectory(p.directory)
}

// onPathChanged lists the directory of a typed path, once that directory exists.
func (p *FilePicker) onPathChanged(text string) {
	directory, _ := filepath.Split(p.resolvePath(text) + text[len(strings.TrimRight(text, string(filepath.Separator))):])
	if info, err := os.Stat(directory); err == nil && info.IsDir() && filepath.IsAbs(text) && filepath.Clean(directory) != p.directory {
		p.readDirectory(directory)
	}
	if len(p.selected) > 0 && text != p.selected[len(p.selected)-1] {
		p.selected = nil
		p.list.Refresh()
	}
}

func (p *FilePicker) readDirectory(directory string) {
	p.directory, p.entries, p.selected, p.errorText = filepath.Clean(directory), nil, nil, ""
	found, err := os.ReadDir(directory)
	if err != nil {
		p.errorText = err.Error()
	}
	for _, e := range found {
		entry := directoryEntry{e.Name(), e.IsDir()}
		if e.Type()&os.ModeSymlink != 0 {
			info, err := os.Stat(filepath.Join(directory, e.Name()))
			entry.directory = err == nil && info.IsDir()
		}
		if !strings.HasPrefix(entry.name, ".") {
			p.entries = append(p.entries, entry)
		}
	}
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(p.entries, func(a, b directoryEntry) int { return cmp.Compare(rank[a.directory], rank[b.directory]) })
	p.list.Refresh()
	p.list.ScrollToTop()
	p.dialogs.Update()
}

func (p *FilePicker) onEntryTapped(e directoryEntry) {
	path := filepath.Join(p.directory, e.name)
	switch i := slices.Index(p.selected, path); {
	case e.directory:
		p.changeDirectory(path)
		return
	case i >= 0:
		p.selected = slices.Delete(p.selected, i, i+1)
	case p.Multiple:
		p.selected = append(p.selected, path)
	default:
		p.selected = []string{path}
	}
	if len(p.selected) == 0 {
		p.changeDirectory(p.directory)
		return
	}
	p.Path.SetTextAtEnd(p.selected[len(p.selected)-1])
	p.list.Refresh()
}

// resolvePath makes a typed or pasted path absolute. It strips quotes and expands "~".
func (p *FilePicker) resolvePath(text string) string {
	text = strings.Trim(strings.TrimSpace(text), `"'`)
	if home, err := os.UserHomeDir(); err == nil && (text == "~" || strings.HasPrefix(text, "~/")) {
		text = home + text[1:]
	}
	if !filepath.IsAbs(text) {
		return filepath.Join(p.directory, text)
	}
	return filepath.Clean(text)
}

// Accept confirms the selected files, or else the typed path.
func (p *FilePicker) Accept() {
	p.dialogs.Canvas.Unfocus() // commits an option that is being edited
	paths := p.selected
	if len(paths) == 0 {
		paths = []string{p.resolvePath(p.Path.Text)}
	}
	done := func() {
		p.dialogs.Close()
		p.OnConfirm(paths)
	}
	info, err := os.Stat(paths[0])
	if err == nil && info.IsDir() && p.AcceptsDirectory != nil && !p.AcceptsDirectory(paths[0]) {
		p.changeDirectory(paths[0])
		p.dialogs.Canvas.Focus(p.Path)
		return
	}
	if !p.Saving || err != nil {
		done()
		return
	}
	question := fmt.Sprintf("%s exists already. Files of the same name will be replaced.", paths[0])
	p.dialogs.Show("Replace?", Paragraph(Style{}, 380, func() string { return question }), "Cancel",
		NewButton("Replace", "", "", func() { p.dialogs.Close(); done() }).WithVariant(Primary))
}
