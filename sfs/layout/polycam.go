package layout

// Polycam's raw export: keyframes/ with depth/, confidence/, images/ and cameras/, each named by the
// timestamp. The globally optimised corrected_cameras/ and their corrected_images/ are preferred.
func init() { definitions = append(definitions, definition{"Polycam", specific, listPolycam}) }

func listPolycam(root *directory) (*Recording, error) {
	keyframes := root.subdirectory("keyframes")
	if root.has("corrected_cameras") {
		keyframes = root
	}
	cameras, images := keyframes.subdirectory("corrected_cameras").matching("*.json"), keyframes.subdirectory("corrected_images").rasters()
	if len(cameras) == 0 {
		cameras, images = keyframes.subdirectory("cameras").matching("*.json"), nil
	}
	if len(images) == 0 {
		images = keyframes.subdirectory("images").rasters()
	}
	if len(cameras) == 0 {
		return nil, nil
	}
	frames := pairFiles(filesByRole{
		depthRole: keyframes.subdirectory("depth").rasters(), confidenceRole: keyframes.subdirectory("confidence").rasters(),
		imageRole: images, cameraRole: cameras, poseRole: cameras,
	})
	r := &Recording{Defaults: arkitDefaults, PoseConventionDeclared: true}
	for _, f := range frames {
		if f.CameraFile != "" {
			r.Frames = append(r.Frames, f)
		}
	}
	if omitted := len(frames) - len(r.Frames); omitted > 0 {
		r.addNote("%d depth maps have no camera file, and are omitted.", omitted)
	}
	return r, nil
}
