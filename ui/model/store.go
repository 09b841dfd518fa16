package model

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
)

// Preferences is the content of window.json.
type Preferences struct {
	Version int `json:"version"`
	// Theme is "light", "dark", or empty for the system's.
	Theme  string       `json:"theme"`
	Recent []input.Spec `json:"recent"`
}

// Store persists the preferences, and the state for recovery after a crash. Both are conveniences, so
// errors in reading or writing them are ignored.
type Store struct {
	Preferences

	loop         *Loop
	directory    string
	captureState func() capturedState

	writer             Worker
	writtenPreferences Preferences
	writtenState       stateKey
	autosaveScheduled  bool
}

const (
	preferencesFile = "window.json"
	// recoveryFileFormat takes the process ID.
	recoveryFileFormat = "running-%d" + StateExtension
	maxRecent          = 10
	// AutosaveDelay is the time from a change to the writing of the recovery file.
	AutosaveDelay = time.Second
)

func openStore(loop *Loop, directory string, captureState func() capturedState) *Store {
	s := &Store{loop: loop, directory: directory, captureState: captureState}
	if format.ReadJSON(filepath.Join(directory, preferencesFile), &s.Preferences) != nil {
		s.Preferences = Preferences{}
	}
	s.Version = 1
	s.Recent = slices.DeleteFunc(s.Recent, func(spec input.Spec) bool { return len(spec.Files()) == 0 && spec.Folder == "" })
	s.writtenPreferences = s.Preferences
	return s
}

func (s *Store) addRecent(spec input.Spec) {
	if spec.IsSample() {
		return
	}
	others := slices.DeleteFunc(slices.Clone(s.Recent), func(old input.Spec) bool {
		return old.Depth == spec.Depth && old.Opt == spec.Opt && old.Folder == spec.Folder
	})
	s.Recent = append([]input.Spec{spec}, others[:min(len(others), maxRecent-1)]...)
}

func (s *Store) recoveryPath() string {
	return filepath.Join(s.directory, fmt.Sprintf(recoveryFileFormat, os.Getpid()))
}

// takeChangedPreferences returns the preferences file if it is out of date, and marks it as written.
func (s *Store) takeChangedPreferences() []export.File {
	if s.Theme == s.writtenPreferences.Theme && slices.Equal(s.Recent, s.writtenPreferences.Recent) {
		return nil
	}
	s.writtenPreferences = s.Preferences
	return []export.File{export.JSONFile(filepath.Join(s.directory, preferencesFile), s.Preferences)}
}

// scheduleAutosave writes the recovery file after AutosaveDelay, if the state has changed.
func (s *Store) scheduleAutosave() {
	if s.autosaveScheduled {
		return
	}
	if state := s.captureState(); state.document.Input == nil || state.stateKey == s.writtenState && s.Theme == s.writtenPreferences.Theme {
		return
	}
	s.autosaveScheduled = true
	s.loop.PostAfter(AutosaveDelay, func() {
		s.loop.Submit(&s.writer, func() (SnapshotRefs, Work) {
			state := s.captureState()
			s.autosaveScheduled, s.writtenState = false, state.stateKey
			files := append(s.takeChangedPreferences(), state.toFile(s.recoveryPath()))
			return nil, func() func() {
				_ = export.Write(context.Background(), nil, files...) // see Store
				return func() {}
			}
		})
	})
}

// close writes the preferences and removes the recovery file, which marks a clean exit.
func (s *Store) close() {
	_ = export.Write(context.Background(), nil, s.takeChangedPreferences()...) // see Store
	_ = os.Remove(s.recoveryPath())                                            // it may not exist
}

// takeOrphanedState returns the newest recovery file of a process that no longer runs, and removes all such files.
func (s *Store) takeOrphanedState() (newest savedState, found bool) {
	entries, _ := os.ReadDir(s.directory) // see Store
	var newestTime time.Time
	for _, entry := range entries {
		var pid int
		if _, err := fmt.Sscanf(entry.Name(), recoveryFileFormat, &pid); err != nil || pid != os.Getpid() && isProcessAlive(pid) {
			continue
		}
		path := filepath.Join(s.directory, entry.Name())
		state, err := readState(path)
		if info, statErr := entry.Info(); err == nil && statErr == nil && info.ModTime().After(newestTime) {
			newest, found, newestTime = state, true, info.ModTime()
			// The copy can be opened later, if the user dismisses the offer.
			_ = os.Rename(path, filepath.Join(s.directory, "recovered"+StateExtension))
		}
		_ = os.Remove(path)
	}
	return newest, found
}

func isProcessAlive(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
