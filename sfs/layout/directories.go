package layout

import (
	"fmt"
	"slices"
)

// A directory for each role, as Redwood and ScanNet have.
func init() {
	definitions = append(definitions, definition{"a directory for each role", byDirectory, listRoleDirectories})
}

func listRoleDirectories(root *directory) (*Recording, error) {
	var files filesByRole
	for r := imageRole; r < confidenceRole; r++ {
		files[r] = root.roleDirectory(r).filter(r.accepts)
		if r == depthRole && len(files[r]) == 0 {
			return nil, nil
		}
	}
	frames := pairFiles(files)
	if len(files[imageRole]) > 0 && !slices.ContainsFunc(frames, hasImage) {
		if len(frames) > 1 || len(files[imageRole]) > 1 {
			for i := range frames {
				frames[i].Err = fmt.Errorf("no image has the name, number or time of a depth map: compare %s with %s", files[imageRole][0], frames[0].Depth)
			}
		} else {
			frames[0].Image = files[imageRole][0]
		}
	}
	return &Recording{Frames: frames}, nil
}

// roleDirectory lists the subdirectory that is named by one of the role's words. Failing that, depth and
// images are found in a pair of directories such as room-depth and room-color.
func (d *directory) roleDirectory(r role) *directory {
	if d.has(roleWords[r]...) || r > depthRole {
		return d.subdirectory(roleWords[r]...)
	}
	var byRole filesByRole
	for _, path := range d.subdirectories {
		_, found := splitRole(path)
		byRole[found] = append(byRole[found], path)
	}
	if len(byRole[r]) != 1 || len(byRole[imageRole]) == 0 || len(byRole[depthRole]) == 0 {
		return d.child("")
	}
	return d.child(byRole[r][0])
}
