package layout

// SUN RGB-D: one frame with depth/, image/ and intrinsics.txt, beside depth_bfx/ or extrinsics/.
func init() { definitions = append(definitions, definition{"SUN RGB-D", specific, listSUNRGBD}) }

// SUNRGBDKind is the depth kind of 16-bit millimetres that are rotated left by three bits.
const SUNRGBDKind = "sun-rgbd"

func listSUNRGBD(root *directory) (*Recording, error) {
	camera := root.file("intrinsics.txt")
	if camera == "" || !root.has("image") || !root.has("depth_bfx", "extrinsics") || len(root.subdirectory("depth").rasters()) != 1 {
		return nil, nil
	}
	r, err := listRoleDirectories(root)
	if r != nil {
		r.CameraFiles, r.Defaults = []string{camera}, Defaults{IntegerUnit: 0.001, DepthKind: SUNRGBDKind}
	}
	return r, err
}
