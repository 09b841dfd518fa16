package layout

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/manifest"
)

// directory is the listing of a directory. The zero value is an absent one.
type directory struct {
	path                  string
	files, subdirectories []string
	reader                *format.Reader
	// nesting counts the directories between this one and the one that was opened.
	nesting  int
	children map[string]*directory
}

// ListFiles returns the files in a directory or an archive, except hidden ones and Chiaro's outputs.
func ListFiles(path string) ([]string, error) {
	d, err := listDirectory(new(format.Reader), path)
	return d.files, err
}

func listDirectory(reader *format.Reader, path string) (*directory, error) {
	d := &directory{path: path, reader: reader, children: map[string]*directory{}}
	entries, err := reader.ListDirectory(path)
	var candidates []string
	for _, entry := range entries {
		switch {
		case entry.IsDirectory:
			d.subdirectories = append(d.subdirectories, entry.Path)
		case format.HasRasterSuffix(entry.Path) || hasExtension(entry.Path, textExtensions...) || strings.HasSuffix(entry.Path, format.OptParametersSuffix):
			candidates = append(candidates, entry.Path)
		default: // not worth a checksum
			d.files = append(d.files, entry.Path)
		}
	}
	d.files = append(d.files, manifest.ExcludeOutputs(candidates)...)
	slices.Sort(d.files)
	return d, err
}

// findPath returns the first path with one of the base names, which are in order of preference, or "".
func findPath(paths []string, names ...string) string {
	for _, name := range names {
		if i := slices.IndexFunc(paths, func(path string) bool { return strings.EqualFold(filepath.Base(path), name) }); i >= 0 {
			return paths[i]
		}
	}
	return ""
}

// file returns the path of the first file with one of the names, or "".
func (d *directory) file(names ...string) string { return findPath(d.files, names...) }

// has reports whether there is a subdirectory with one of the names.
func (d *directory) has(names ...string) bool { return findPath(d.subdirectories, names...) != "" }

// subdirectory lists the first subdirectory with one of the names. It is empty if there is none.
func (d *directory) subdirectory(names ...string) *directory {
	return d.child(findPath(d.subdirectories, names...))
}

// child lists one of d.subdirectories. It is empty if path is "" or cannot be read.
func (d *directory) child(path string) *directory {
	if path == "" {
		return new(directory)
	}
	if d.children[path] == nil {
		d.children[path], _ = listDirectory(d.reader, path)
		d.children[path].nesting = d.nesting + 1
	}
	return d.children[path]
}

// parent lists the directory above. It is empty if that cannot be read.
func (d *directory) parent() *directory {
	parent, _ := listDirectory(d.reader, filepath.Join(d.path, ".."))
	return parent
}

// filter returns the files that satisfy keep.
func (d *directory) filter(keep func(path string) bool) []string {
	return slices.DeleteFunc(slices.Clone(d.files), func(path string) bool { return !keep(path) })
}

func (d *directory) rasters() []string { return d.filter(format.HasRasterSuffix) }

// matching returns the files whose lower-case base name matches a pattern of [filepath.Match].
func (d *directory) matching(pattern string) []string {
	return d.filter(func(path string) bool {
		matched, _ := filepath.Match(pattern, strings.ToLower(filepath.Base(path))) // the patterns are constant
		return matched
	})
}

// resolve returns the path of a manifest's entry, which may use either kind of slash.
func (d *directory) resolve(entry string) string {
	path := filepath.FromSlash(strings.ReplaceAll(entry, `\`, "/"))
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(d.path, path)
}

// holdsDepth reports whether a raster is a depth map, by [IsDepthMap].
func (d *directory) holdsDepth(path string) bool {
	info, err := d.reader.ReadInfo(path, format.DecodeOptions{PreferDepth: true})
	_, r := splitRole(path)
	return err == nil && IsDepthMap(info, r == imageRole)
}

// hasSize reports whether a raster has the size that a camera was made for.
func (d *directory) hasSize(path string, camera format.Calibration) bool {
	info, err := d.reader.ReadInfo(path, format.DecodeOptions{PreferDepth: true})
	return err == nil && info.Width == camera.Width && info.Height == camera.Height
}

// IsDepthMap reports whether a header is that of a depth map: floats, or one channel of over 8 bits. A
// file that is named like an image counts only if it declares depth, as networks and COLMAP name their
// outputs after the photograph.
func IsDepthMap(info format.Info, namedLikeImage bool) bool {
	declaresDepth := info.Format == "COLMAP" || info.Format == "NPZ" && strings.Contains(strings.ToLower(info.Channel), "depth")
	return info.Bits > 8 && (info.Channels == 1 || info.Float) && (declaresDepth || !namedLikeImage)
}
