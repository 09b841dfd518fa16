package input

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/layout"
)

// AmbiguousError says that a field has several possible values.
type AmbiguousError struct {
	// Role names the entry of [Fields] that resolves the ambiguity by taking one of the candidates.
	Role       string
	Candidates []string
}

func (e *AmbiguousError) Error() string {
	const maxListed = 6
	list := strings.Join(e.Candidates[:min(maxListed, len(e.Candidates))], ", ")
	if remaining := len(e.Candidates) - maxListed; remaining > 0 {
		list += fmt.Sprintf(" and %d more", remaining)
	}
	text := fmt.Sprintf("any of %s could be the %s; choose one with --%s", list, e.Role, e.Role)
	if e.Role == "depth" {
		text += ", or refine them all with chiaro batch"
	}
	return text
}

// assign fills an empty field with the only candidate, or the only one with the depth's frame number.
func (r *resolver) assign(role string, field *string, candidates []string) error {
	number := frameNumber(r.spec.Depth)
	switch candidates = prefer(candidates, func(path string) bool { return sameNumber(frameNumber(path), number) }); {
	case *field != "" || candidates == nil:
	case len(candidates) > 1:
		return &AmbiguousError{role, candidates}
	default:
		*field = candidates[0]
	}
	return nil
}

// classifyRasters splits the rasters among files by their names. Derived maps are omitted.
func classifyRasters(files []string) (masks, truths, others []string) {
	for _, path := range files {
		switch {
		case !format.HasRasterSuffix(path) || optPrefix(path) != path || layout.IsNamedLikeCamera(path) && strings.HasSuffix(path, ".npy") && !isNamedDepth(path):
		case isNamed(path, maskNames) && !isNamed(path, depthNames) && !isNamed(path, colourCameraNames):
			masks = append(masks, path)
		case layout.IsNamedLikeDerivedMap(path):
		case isNamed(path, truthNames) && !isNamed(path, colourCameraNames):
			truths = append(truths, path)
		default:
			others = append(others, path)
		}
	}
	return masks, truths, others
}

func isNamedDepth(path string) bool {
	return isNamed(path, depthNames) || isNamed(path, disparityNames)
}

// findDepth fills spec.Depth or spec.Opt: by name and header among the files, or else from the layout of
// a directory.
func (r *resolver) findDepth(named, listed, directories []string) error {
	if r.spec.Depth != "" || r.spec.Opt != "" {
		return nil
	}
	files := slices.Concat(named, listed)
	_, truths, others := classifyRasters(files)
	var optSets []string
	for _, path := range files {
		if prefix := optPrefix(path); prefix != path && !slices.Contains(optSets, prefix) {
			optSets = append(optSets, prefix)
		}
	}
	if optSets != nil && !slices.ContainsFunc(others, isNamedDepth) {
		return r.assign("opt", &r.spec.Opt, optSets)
	}
	// An unreadable file stays a candidate, so that loading it gives the cause.
	holdsDepth := func(path string) bool {
		info, err := r.reader.ReadInfo(path, format.DecodeOptions{PreferDepth: true, Channel: r.spec.DepthChannel})
		return err != nil && !isNamed(path, imageNames) || layout.IsDepthMap(info, isNamed(path, imageNames) && !isNamedDepth(path))
	}
	depths := prefer(filter(others, isNamedDepth), holdsDepth)
	if depths == nil || !holdsDepth(depths[0]) {
		if unnamed := filter(others, holdsDepth); unnamed != nil {
			depths = unnamed
		}
	}
	if depths == nil {
		depths = truths
	}
	if depths == nil && len(directories) == 1 {
		return r.findDepthInRecording(directories[0])
	}
	return r.assign("depth", &r.spec.Depth, prefer(depths, func(path string) bool { return slices.Contains(named, path) }))
}

func (r *resolver) findDepthInRecording(directory string) error {
	recording, err := layout.Open(directory)
	switch {
	case errors.Is(err, layout.ErrNoFrames):
		return nil
	case err != nil:
		return err
	case len(recording.Frames) > 1 && recording.Independent:
		return fmt.Errorf("there is no depth map in %s, but in %d of its subdirectories; name one, or refine them all with chiaro batch", directory, len(recording.Frames))
	case len(recording.Frames) > 1:
		ambiguous := &AmbiguousError{Role: "depth"}
		for _, f := range recording.Frames {
			ambiguous.Candidates = append(ambiguous.Candidates, f.Depth)
		}
		return ambiguous
	case recording.Frames[0].Directory != "":
		if subdirectory := recording.Frames[0].Directory; subdirectory != directory {
			return r.complete([]string{subdirectory})
		}
		return nil
	}
	r.setFrame(recording, 0)
	r.spec.Depth = r.frame.Depth
	return r.frame.Err
}

// assignRasters fills the image, the mask and the truth.
func (r *resolver) assignRasters(files []string) error {
	masks, truths, others := classifyRasters(files)
	images := filter(others, func(path string) bool { return !isNamedDepth(path) || isNamed(path, imageNames) })
	images = prefer(images, func(path string) bool { return !isNamedDepth(path) })
	images = prefer(images, func(path string) bool { return isNamed(path, imageNames) })
	images = prefer(images, func(path string) bool { return !strings.HasSuffix(path, ".raw") })
	s := &r.spec
	if s.Image == "" && images != nil && !isNamed(images[0], imageNames) && r.depthFileHasImage() {
		images = nil
	}
	return cmp.Or(r.assign("image", &s.Image, images), r.assign("mask", &s.Mask, masks), r.assign("truth", &s.Truth, truths))
}

// assignDerivedMaps fills the albedo, the confidence and the normals. It is applied only to named files,
// since such maps in a directory may be another program's results, in any encoding.
func (r *resolver) assignDerivedMaps(files []string) error {
	matching := func(pattern func() *regexp.Regexp) []string {
		return filter(files, func(path string) bool { return format.HasRasterSuffix(path) && isNamed(path, pattern) })
	}
	s := &r.spec
	return cmp.Or(r.assign("albedo", &s.Albedo, matching(albedoNames)), r.assign("confidence", &s.Confidence, matching(confidenceNames)),
		r.assign("normals", &s.Normals, matching(normalNames)))
}

// readCameraFiles returns the cameras in the files that are named like calibrations or, if there are none,
// in the others. The error is that of a file that is meant to be a calibration but is malformed.
func (r *resolver) readCameraFiles(files []string) (cameras []cameraCandidate, malformed error) {
	number := frameNumber(r.spec.Depth)
	for _, namedLikeCamera := range []bool{true, false} {
		group := filter(files, func(path string) bool { return layout.IsNamedLikeCamera(path) == namedLikeCamera })
		for _, path := range prefer(group, func(path string) bool { return sameNumber(frameNumber(path), number) }) {
			found, err := readCameraFlag(r.reader, "camera", path)
			if namedLikeCamera || errors.Is(err, format.ErrMalformedCamera) {
				malformed = cmp.Or(malformed, err)
			}
			cameras = append(cameras, found...)
		}
		if cameras != nil {
			return cameras, nil
		}
	}
	return nil, malformed
}

// assignCameras fills the camera and the image's camera. Finding none is no error.
func (r *resolver) assignCameras(files []string) error {
	s := &r.spec
	if s.Camera != "" {
		return nil
	}
	cameras, err := r.readCameraFiles(files)
	if cameras == nil {
		return err
	}
	// Loading reports unreadable rasters.
	depth, _ := r.reader.ReadInfo(s.Depth, format.DecodeOptions{PreferDepth: true, Channel: s.DepthChannel})
	var image format.Info
	if isSet(s.Image) && len(cameras) > 1 {
		image, _ = r.reader.ReadInfo(s.Image, format.DecodeOptions{})
	}
	depthCamera, imageCamera, err := selectCameras(cameras, cameraTarget{*s, Size{depth.Width, depth.Height}, Size{image.Width, image.Height}, image.Channels >= 3})
	if err != nil {
		return err
	}
	if s.Camera = depthCamera.path; imageCamera != nil && imageCamera.path != depthCamera.path && s.ImageCamera == "" {
		s.ImageCamera = imageCamera.path
	}
	return nil
}
