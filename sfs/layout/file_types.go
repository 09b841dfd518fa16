package layout

import "slices"

// One directory whose files are named by frame only, such as 0.png with 0.jpg, or a network's NPZ files.
// The header distinguishes depth from images.
func init() {
	definitions = append(definitions, definition{"files of one name", byContent, listByFileType})
}

func listByFileType(root *directory) (*Recording, error) {
	var files filesByRole
	for _, path := range root.rasters() {
		switch _, r := splitRole(path); {
		case r > depthRole || IsNamedLikeDerivedMap(path):
		case root.holdsDepth(path):
			files[depthRole] = append(files[depthRole], path)
		case r != depthRole:
			files[imageRole] = append(files[imageRole], path)
		}
	}
	frames := pairFiles(files)
	if len(frames) < 2 || files[imageRole] != nil && !slices.ContainsFunc(frames, hasImage) {
		return nil, nil
	}
	return &Recording{Frames: frames}, nil
}
