package export

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/chiaro/chiaro/sfs/input"
)

// mapPaths returns spec with convert applied to each field that holds a path. The field's name is
// that of [input.Fields], or empty for the directory.
func mapPaths(spec input.Spec, convert func(field, path string) string) input.Spec {
	if spec.Folder != "" {
		spec.Folder = convert("", spec.Folder)
	}
	for _, field := range input.Fields {
		if value := field.Value(&spec); field.File && len(selectField(field.Name, *value).Files()) > 0 {
			*value = convert(field.Name, *value)
		}
	}
	return spec.MapBindings(func(name, path string) string { return convert("bind "+name, path) })
}

// selectField returns a spec with only the named field set.
func selectField(name, value string) (spec input.Spec) {
	for _, field := range input.Fields {
		if field.Name == name {
			*field.Value(&spec) = value
		}
	}
	return spec
}

// statField returns the first file of a path field, which may be a prefix or end in a camera's name.
func statField(field, path string) (os.FileInfo, error) {
	if files := selectField(field, path).Files(); len(files) > 0 {
		path = files[0]
	}
	return os.Stat(path)
}

// resolveDirectory returns the absolute directory of path without symbolic links, which is what the
// operating system applies ".." to.
func resolveDirectory(path string) string {
	absolute, _ := filepath.Abs(path) // without a working directory no relative path is usable
	return resolveSymlinks(filepath.Dir(resolveSymlinks(absolute)))
}

// MakeRelative returns spec with its absolute paths made relative to the directory of the file at
// recordPath, with forward slashes. A path on another volume stays absolute.
func MakeRelative(spec input.Spec, recordPath string) input.Spec {
	directory := resolveDirectory(recordPath)
	lexicalDirectory, _ := filepath.Abs(filepath.Dir(recordPath))
	return mapPaths(spec, func(field, path string) string {
		// The lexical path keeps the symbolic links within a project, so it survives a move better.
		relative, err := filepath.Rel(lexicalDirectory, path)
		expected, _ := statField(field, path)
		if actual, _ := statField(field, filepath.Join(directory, relative)); err != nil || !os.SameFile(expected, actual) {
			relative, err = filepath.Rel(directory, filepath.Join(resolveSymlinks(filepath.Dir(path)), filepath.Base(path)))
		}
		if err != nil {
			return path
		}
		if relative = filepath.ToSlash(relative); !strings.HasPrefix(relative, ".") {
			relative = "./" + relative // or a file called "none" or "1,2,3,4" would not be a path
		}
		return relative
	})
}

// MakeAbsolute reverses [MakeRelative]. Where a file is missing, it takes the path from fallback if
// that exists.
func MakeAbsolute(spec, fallback input.Spec, recordPath string) input.Spec {
	directory, fallbackPaths := resolveDirectory(recordPath), map[string]string{}
	mapPaths(fallback, func(field, path string) string {
		fallbackPaths[field] = path
		return path
	})
	return mapPaths(spec, func(field, path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		path = filepath.Join(directory, filepath.FromSlash(path))
		if _, err := statField(field, path); err != nil {
			if _, err := statField(field, fallbackPaths[field]); err == nil {
				return fallbackPaths[field]
			}
		}
		return path
	})
}
