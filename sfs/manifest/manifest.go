// Package manifest records which files Chiaro wrote, so that it replaces only those and never takes
// them for inputs.
//
// Each output directory has a hidden manifest of JSON lines, one [Entry] per written file. A file is
// an output while its size and checksum match an entry: a copied or moved directory keeps its
// outputs, and a file that the user edits becomes the user's. Entries are appended before their files
// are renamed into place, so a killed or concurrent process never leaves an unrecorded output.
// Results without a manifest, as the first release wrote them, are identified by their contents.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// FileName is the name of the manifest in an output directory.
const FileName = ".chiaro-manifest"

// Entry describes one version of a written file.
type Entry struct {
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	Checksum uint32 `json:"crc32c"`
	// RunID is shared by the files of one result. It is empty for a file that stands alone.
	RunID string `json:"run,omitempty"`
}

// NewChecksum returns the hash of [Entry.Checksum].
func NewChecksum() hash.Hash32 { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

// Manifest is the record of one directory at the time of [Read].
type Manifest struct {
	directory   string
	entries     map[string][]Entry // by name, oldest first
	lineCount   int
	legacyNames func() []string
}

// Read reads the manifest of a directory. A missing manifest is empty, and malformed lines are
// ignored: either way the affected files count as the user's.
func Read(directory string) *Manifest {
	m := &Manifest{directory: directory, entries: map[string][]Entry{}}
	m.legacyNames = sync.OnceValue(m.listLegacyResult)
	content, _ := os.ReadFile(filepath.Join(directory, FileName))
	for line := range bytes.Lines(content) {
		m.lineCount++
		var entry Entry
		if json.Unmarshal(line, &entry) == nil && filepath.IsLocal(entry.Name) && filepath.Base(entry.Name) == entry.Name {
			m.entries[entry.Name] = append(m.entries[entry.Name], entry)
		}
	}
	return m
}

// Contains reports whether the file called name is an unmodified output of Chiaro.
func (m *Manifest) Contains(name string) bool {
	_, found := m.findEntry(name)
	return found
}

// findEntry returns the newest entry that matches the file called name.
func (m *Manifest) findEntry(name string) (Entry, bool) {
	if m.entries[name] == nil {
		if slices.Contains(m.legacyNames(), name) {
			return Entry{Name: name, RunID: legacyRunID}, true
		}
		return Entry{Name: name}, m.isLegacyStandalone(name)
	}
	path := filepath.Join(m.directory, name)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return Entry{}, false
	}
	checksum := sync.OnceValues(func() (uint32, error) { return computeChecksum(path) })
	for _, entry := range slices.Backward(m.entries[name]) {
		if entry.Size != info.Size() {
			continue
		}
		if sum, err := checksum(); err == nil && sum == entry.Checksum {
			return entry, true
		}
	}
	return Entry{}, false
}

func computeChecksum(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	checksum := NewChecksum()
	_, err = io.Copy(checksum, file)
	return checksum.Sum32(), errors.Join(err, file.Close())
}

// ListOtherResults returns the names of the unmodified outputs that belong to a result other than
// runID, apart from the excluded names.
func (m *Manifest) ListOtherResults(runID string, excluded []string) []string {
	names := slices.Concat(slices.Sorted(maps.Keys(m.entries)), m.legacyNames())
	return slices.DeleteFunc(names, func(name string) bool {
		if slices.Contains(excluded, name) {
			return true
		}
		entry, found := m.findEntry(name)
		return !found || entry.RunID == "" || entry.RunID == runID
	})
}

// IsOutput reports whether path is an unmodified output of Chiaro.
func IsOutput(path string) bool { return len(ExcludeOutputs([]string{path})) == 0 }

// ExcludeOutputs returns paths without the unmodified outputs of Chiaro. It reads each directory's
// manifest once, and each recorded file in full, so filter by extension first.
func ExcludeOutputs(paths []string) (remaining []string) {
	manifests := map[string]*Manifest{}
	for _, path := range paths {
		directory := filepath.Dir(path)
		if manifests[directory] == nil {
			manifests[directory] = Read(directory)
		}
		if !manifests[directory].Contains(filepath.Base(path)) {
			remaining = append(remaining, path)
		}
	}
	return remaining
}

// Append adds entries to the manifest of a directory with a single write.
func Append(directory string, entries []Entry) error {
	file, err := os.OpenFile(filepath.Join(directory, FileName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(encodeEntries(entries))
	return errors.Join(err, file.Close())
}

// encodeEntries starts with a newline, which terminates a line that a full disk has truncated.
func encodeEntries(entries []Entry) []byte {
	content := bytes.NewBufferString("\n")
	for _, entry := range entries {
		_ = json.NewEncoder(content).Encode(entry) // strings and integers always encode
	}
	return content.Bytes()
}

// Compact returns the manifest's content without its obsolete entries, or nil while they are too few
// to matter. Replacing the manifest can drop an entry that another process appends at that moment,
// which is why it is rare; that file then counts as the user's.
func (m *Manifest) Compact() []byte {
	const slackLineCount = 256
	if m.lineCount <= 4*len(m.entries)+slackLineCount {
		return nil
	}
	var current []Entry
	for _, name := range slices.Sorted(maps.Keys(m.entries)) {
		if entry, found := m.findEntry(name); found {
			current = append(current, entry)
		} else if _, err := os.Stat(filepath.Join(m.directory, name)); err == nil {
			// A modified file keeps an entry, or it could pass for a legacy output.
			current = append(current, m.entries[name][0])
		}
	}
	return encodeEntries(current)
}
