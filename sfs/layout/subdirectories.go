package layout

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A directory for each frame. Failing that, the root is one frame, or encloses one recording.
func init() {
	definitions = append(definitions, definition{"a directory for each frame", bySubdirectory, listSubdirectories})
}

// maxEnclosingDirectories bounds the search for a recording below the opened directory.
const maxEnclosingDirectories = 2

func listSubdirectories(root *directory) (*Recording, error) {
	collection := &Recording{Independent: true}
	var sequences []*Recording
	var firstErr error
	singleFrameCount := 0
	paths := slices.SortedFunc(slices.Values(root.subdirectories), func(a, b string) int { return strings.Compare(sortKey(a), sortKey(b)) })
	for _, path := range paths {
		if root.nesting >= maxEnclosingDirectories {
			break
		}
		child, err := listDirectory(root.reader, path)
		child.nesting = root.nesting + 1
		recording, detectErr := detect(child, bySubdirectory)
		if firstErr == nil {
			firstErr = detectErr
		}
		isFrame := recording != nil && len(recording.Frames) == 1
		if isFrame {
			singleFrameCount++
		} else if recording != nil {
			sequences = append(sequences, recording)
		}
		// A directory that is unreadable or has rasters stays a frame, so that loading it gives the cause.
		if name := filepath.Base(path); isFrame || err != nil || len(child.rasters()) > 0 {
			collection.Frames = append(collection.Frames, Frame{Name: name, Time: frameTime(name, len(collection.Frames)), Directory: path})
		} else if recording != nil {
			collection.addNote("%s is a recording of its own, and is omitted.", path)
		}
	}
	switch {
	case singleFrameCount > 0 && (singleFrameCount > 1 || !isFrameDirectory(root)):
		return collection, nil
	case isFrameDirectory(root):
		single := &Recording{Layout: "one frame", Generic: true, Frames: []Frame{{Name: "frame", Time: "0", Directory: root.path}}}
		single.finish(root)
		return single, nil
	case len(sequences) == 1:
		return sequences[0], nil
	case len(sequences) > 1 && !slices.ContainsFunc(sequences, isUnnumbered):
		return nil, fmt.Errorf("%s holds %d recordings, such as %s and %s; name one of them", root.path, len(sequences), sequences[0].root.path, sequences[1].root.path)
	case sequences == nil && firstErr != nil:
		return nil, firstErr
	case sequences == nil && root.nesting > 0:
		return nil, nil
	}
	return collection, nil
}

// isUnnumbered reports whether a recording may instead be one frame with several depth maps.
func isUnnumbered(r *Recording) bool {
	return r.Generic && r.Frames[0].Depth != "" && numberKey(r.Frames[0].Depth) == ""
}

func isFrameDirectory(d *directory) bool {
	return slices.ContainsFunc(d.rasters(), func(path string) bool {
		_, r := splitRole(path)
		return r == depthRole || r < depthRole && d.holdsDepth(path)
	})
}
