package sequencetest

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"testing"

	"github.com/chiaro/chiaro/sfs/manifest"
)

var times = regexp.MustCompile(`"solve_seconds": [^,]*|(?m:(,[^,]+){4},$)`)

// ReadResults returns the content of each file under a directory of results, by path. It leaves out a
// batch's records, and the times in run.json and batch.csv.
func ReadResults(t testing.TB, directory string) map[string]string {
	t.Helper()
	files, root := map[string]string{}, os.DirFS(directory)
	if err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name[0] == '.' || path.Base(name) == manifest.FileName {
			return err
		}
		content, err := fs.ReadFile(root, name)
		if extension := path.Ext(name); extension == ".json" || extension == ".csv" {
			content = times.ReplaceAll(content, nil)
		}
		files[name] = string(content)
		return err
	}); err != nil || len(files) == 0 {
		t.Fatalf("%s has no results: %v", directory, err)
	}
	return files
}
