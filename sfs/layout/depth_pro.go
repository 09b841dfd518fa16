package layout

import "slices"

// Depth Pro: photographs NAME.jpg, and an output directory with NAME.npz. The NAME.jpg in the output
// directory is a colour preview of the depth.
func init() { definitions = append(definitions, definition{"Depth Pro", byContent, listDepthPro}) }

func listDepthPro(root *directory) (*Recording, error) {
	photographs := root.filter(func(path string) bool { return hasExtension(path, ".jpg", ".jpeg", ".png") })
	if len(photographs) == 0 {
		return nil, nil
	}
	for _, path := range root.subdirectories {
		frames := pairFiles(filesByRole{depthRole: root.child(path).matching("*.npz"), imageRole: photographs})
		if slices.ContainsFunc(frames, func(f Frame) bool { return Stem(f.Image) == Stem(f.Depth) }) {
			return &Recording{Frames: frames}, nil
		}
	}
	return nil, nil
}
