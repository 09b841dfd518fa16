package export

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chiaro/chiaro/sfs/internal/testkit"
)

func textFile(path, content string) File {
	return File{path, func(w io.Writer) error { _, err := io.WriteString(w, content); return err }}
}

// createEarlierResult returns a directory with the files a and b, and a check that it still is just that.
func createEarlierResult(t *testing.T, directory string) (a, b string, expectUnchanged func()) {
	a, b = testkit.File(t, directory, "a", "old"), testkit.File(t, directory, "b", "old")
	return a, b, func() {
		t.Helper()
		if actual := listNames(directory); !slices.Equal(actual, []string{"a", "b"}) || string(must(os.ReadFile(a)))+string(must(os.ReadFile(b))) != "oldold" {
			t.Errorf("the directory has %v, or its files have changed", actual)
		}
	}
}

func TestErrorOrCancellationPreservesEarlierResult(t *testing.T) {
	a, b, expectUnchanged := createEarlierResult(t, t.TempDir())
	failure := errors.New("no such layer")
	err := Write(t.Context(), nil, textFile(a, "new"), File{b, func(io.Writer) error { return failure }})
	if expectUnchanged(); !errors.Is(err, failure) || !strings.HasPrefix(err.Error(), b) {
		t.Errorf("a failure gave %v", err)
	}

	ctx, interrupt := context.WithCancel(t.Context())
	err = Write(ctx, nil, textFile(a, "new"), File{b, func(w io.Writer) error {
		for range 1000 {
			if _, err := w.Write(make([]byte, 1<<20)); err != nil {
				return err
			}
			interrupt()
		}
		t.Error("the interrupted write went on")
		return nil
	}})
	if expectUnchanged(); !errors.Is(err, context.Canceled) {
		t.Errorf("an interruption gave %v", err)
	}
}

func TestInputIsNeverReplaced(t *testing.T) {
	directory := t.TempDir()
	a, b, expectUnchanged := createEarlierResult(t, directory)
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(directory, link); err != nil {
		t.Skip("skipped:", err)
	}
	for _, err := range []error{
		Write(t.Context(), []string{b}, textFile(a, "new"), textFile(filepath.Join(link, "b"), "new")),
		Writer{Inputs: []string{filepath.Join(link, "b")}, Overwrite: true}.Check(textFile(b, "new")),
	} {
		if expectUnchanged(); err == nil || !strings.Contains(err.Error(), "it is an input") {
			t.Errorf("got %v", err)
		}
	}
	for _, path := range []string{directory, filepath.Join(a, "below a file")} {
		if (Writer{Overwrite: true}).Check(textFile(path, "")) == nil || Write(t.Context(), nil, textFile(b, "new"), textFile(path, "")) == nil {
			t.Errorf("%s was accepted", path)
		}
	}
	if err := (Writer{Overwrite: true}).Check(textFile(a, ""), textFile(filepath.Join(directory, "new", "c"), "")); err != nil {
		t.Error(err)
	}
	expectUnchanged()
}

func TestOnlyExpiredTemporaryFilesAreRemoved(t *testing.T) {
	directory := t.TempDir()
	testkit.File(t, directory, ".a.partial0", "another process is writing this")
	past := time.Now().Add(-2 * temporaryFileTimeout)
	if err := os.Chtimes(testkit.File(t, directory, ".a.partial1", "killed"), past, past); err != nil {
		t.Fatal(err)
	}
	if err := Write(t.Context(), nil, textFile(filepath.Join(directory, "a"), "new")); err != nil || !slices.Equal(listNames(directory), []string{".a.partial0", "a"}) {
		t.Errorf("the directory has %v: %v", listNames(directory), err)
	}
}
