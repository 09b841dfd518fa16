package layout

import "slices"

// One directory whose files are named by frame and role, as Intrinsic3D and 3DMatch have.
func init() {
	definitions = append(definitions, definition{"files named by frame", byFileName, listNamedFiles})
}

func listNamedFiles(root *directory) (*Recording, error) {
	frames := pairNamedFiles(root)
	if len(frames) == 1 && !hasImage(frames[0]) { // its image may have any name
		return nil, nil
	}
	return &Recording{Frames: frames}, nil
}

func pairNamedFiles(root *directory) []Frame {
	var files filesByRole
	for _, path := range root.files {
		if _, r := splitRole(path); r.accepts(path) && r != confidenceRole && (r != noRole || !IsNamedLikeDerivedMap(path)) {
			files[r] = append(files[r], path)
		}
	}
	if files[imageRole] == nil {
		files[imageRole] = files[noRole]
	}
	frames := pairFiles(files)
	paired := slices.ContainsFunc(frames, hasImage)
	// Without an image, a file may be a preview or another version of a frame's depth.
	return slices.DeleteFunc(frames, func(f Frame) bool {
		return !hasImage(f) && (numberKey(f.Depth) == "" || paired && !root.holdsDepth(f.Depth))
	})
}
