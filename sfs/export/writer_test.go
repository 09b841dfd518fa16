package export

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/chiaro/chiaro/sfs/manifest"
)

func TestConcurrentWritersKeepEachOthersEntries(t *testing.T) {
	directory := t.TempDir()
	var writers sync.WaitGroup
	for i := range 32 {
		writers.Go(func() {
			if err := (Writer{}).Write(t.Context(), BytesFile(filepath.Join(directory, fmt.Sprintf("%d \"\n.png", i)), []byte{byte(i)})); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	paths := must(filepath.Glob(filepath.Join(directory, "*.png")))
	if unrecorded := manifest.ExcludeOutputs(paths); len(paths) != 32 || unrecorded != nil {
		t.Errorf("of %d files, %q are not recorded", len(paths), unrecorded)
	}
}

func TestManifestSurvivesTruncationAndStaysBounded(t *testing.T) {
	directory := t.TempDir()
	path, manifestPath := filepath.Join(directory, "a"), filepath.Join(directory, manifest.FileName)
	if err := os.WriteFile(manifestPath, []byte(`{"name":"../a","size":0}`+"\n"+`{"name":"trunc`), 0o666); err != nil {
		t.Fatal(err)
	}
	for i := range 300 {
		if err := (Writer{}).Write(t.Context(), BytesFile(path, fmt.Append(nil, i))); err != nil {
			t.Fatal(err)
		}
	}
	if lineCount := bytes.Count(must(os.ReadFile(manifestPath)), []byte("\n")); lineCount > 270 || !manifest.IsOutput(path) {
		t.Errorf("the manifest has %d lines, or has lost its file", lineCount)
	}
}
