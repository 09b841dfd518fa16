package export

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/chiaro/chiaro/sfs/input"
)

// ComputeDigest returns a hexadecimal digest of the JSON encoding of value.
func ComputeDigest[T any](value T) string {
	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode(value); err != nil { // such as a NaN
		_, _ = fmt.Fprintf(digest, "%+v", value)
	}
	return fmt.Sprintf("%.16x", digest.Sum(nil))
}

// StripDirectories returns spec with each path reduced to its base name.
func StripDirectories(spec input.Spec) input.Spec {
	return mapPaths(spec, func(_, path string) string { return filepath.Base(path) })
}

// InputDigester computes digests of inputs. It reads a file once, however many frames it holds. The zero
// value is ready for concurrent use.
type InputDigester struct {
	files sync.Map // by path: func() string
}

// ComputeDigest returns a digest of the spec's values and of the contents of the files that it depends
// on. It does not depend on where the files are, or on their modification times.
func (d *InputDigester) ComputeDigest(spec input.Spec, dependencies []string) string {
	var parts []string
	for _, path := range dependencies {
		digest, _ := d.files.LoadOrStore(path, sync.OnceValue(func() string { return digestFile(path) }))
		parts = append(parts, filepath.Base(path)+" "+digest.(func() string)())
	}
	slices.Sort(parts)
	return ComputeDigest(append(parts, ComputeDigest(StripDirectories(spec))))
}

// digestFile returns "" for a file that cannot be read, which loading it reports.
func digestFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }() // it was only read
	digest := sha256.New()
	if _, err := io.Copy(digest, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}
