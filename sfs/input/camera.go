package input

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/pose"
)

const (
	// defaultFocal is the Kinect's focal length as a fraction of the longer side: 525 pixels at 640.
	defaultFocal = 525.0 / 640
	// maxPixelAspect is the largest ratio of fx and fy that counts as square pixels.
	maxPixelAspect = 1.15
	// A principal point within centredOffset of the centre fits a size; one beyond offCentreOffset does not.
	centredOffset, offCentreOffset = 0.1, 0.15
)

// loadCameras resolves the depth's camera and the image's, once their sizes are known.
func (l *loader) loadCameras() error {
	s, r := l.Spec, &l.Report
	target := cameraTarget{s, r.Depth.Size, r.Image.Size, l.imageHasColour}
	if r.Image.Format != "" {
		target.imageSize = l.imageSize
	}
	var imageCamera *cameraCandidate
	var err error
	switch published := l.source.recording.Defaults.Camera; {
	case isSet(s.Camera):
		var cameras []cameraCandidate
		var depthCamera cameraCandidate
		if cameras, err = readCameraFlag(l.source.reader, "camera", s.Camera); err != nil {
			return err
		}
		if depthCamera, imageCamera, err = selectCameras(cameras, target); err != nil {
			return err
		}
		err = l.setCamera(depthCamera)
	case s.Camera == "" && l.source.frame.CalibrationFile != "":
		err = l.setCamera(cameraCandidate{l.source.frame.Calibration, l.source.frame.CalibrationFile})
	case s.Camera == "" && published.Fx != 0:
		err = l.setCamera(cameraCandidate{Calibration: published})
		r.Camera.Source, r.Camera.Reason = Assumed, "no camera file, so the published camera of "+l.source.recording.Layout
	case s.CameraSize != "":
		return fmt.Errorf("--camera-size %s describes a camera, but there is none; give --camera", s.CameraSize)
	default:
		size := r.Depth.Size
		focal := defaultFocal * float64(max(size.Width, size.Height))
		l.camera.Camera = sfs.Camera{Fx: focal, Fy: focal, Cx: float64(size.Width-1) / 2, Cy: float64(size.Height-1) / 2}
		r.Camera = ResolvedValue[sfs.Camera]{l.camera.Camera, Assumed, fmt.Sprintf("no camera file, so a usual %.0f° view", 360/math.Pi*math.Atan(0.5/defaultFocal))}
	}
	if err != nil {
		return err
	}
	if r.Image.Format == "" || s.ImageCamera == None {
		imageCamera = nil
	} else if isSet(s.ImageCamera) {
		cameras, err := readCameraFlag(l.source.reader, "image-camera", s.ImageCamera)
		if err != nil {
			return err
		}
		c, err := selectImageCamera(cameras, target)
		if err != nil {
			return err
		}
		imageCamera = &c
	}
	return l.setColourCamera(imageCamera)
}

// setCamera makes c the depth's camera, at the depth's size.
func (l *loader) setCamera(c cameraCandidate) error {
	r := &l.Report
	depth := r.Depth.Size
	c = c.denormalise(depth)
	calibratedSize, err := l.findCalibratedSize(c)
	if err != nil {
		return err
	}
	if r.Mirrored = [2]bool{c.Fx < 0, c.Fy < 0}; r.Mirrored != [2]bool{} {
		r.addNote("The camera has a negative focal length, which only reverses an axis; its magnitude is used.")
	}
	l.camera = c.rescale(calibratedSize, depth)

	r.Camera = ResolvedValue[sfs.Camera]{Value: l.camera.Camera, Source: FromUser}
	var reasons []string
	if c.path != "" {
		r.Camera.Source, reasons = FromFile, []string{filepath.Base(c.String())}
	}
	if calibratedSize != depth {
		reasons = append(reasons, "rescaled from "+calibratedSize.String())
	}
	if r.Distortion = c.Distortion; c.Distortion != (format.Distortion{}) {
		reasons = append(reasons, "distortion removed")
	}
	r.Camera.Reason = strings.Join(reasons, ", ")
	return l.checkPixelAspect(c, calibratedSize)
}

// findCalibratedSize returns the resolution that a camera was made for.
func (l *loader) findCalibratedSize(c cameraCandidate) (Size, error) {
	r, depth := &l.Report, l.Report.Depth.Size
	if text := l.Spec.CameraSize; text != "" {
		v, err := format.ParseNumbers(text)
		if err != nil || len(v) != 2 || min(v[0], v[1]) < 1 {
			return Size{}, fmt.Errorf("--camera-size must be like 640x480, not %q", text)
		}
		return Size{int(v[0]), int(v[1])}, nil
	}
	if c.size() != (Size{}) || measureCentreOffset(c.Camera, depth) <= offCentreOffset {
		return cmp.Or(c.size(), depth), nil
	}
	if measureCentreOffset(c.Camera, l.imageSize) < centredOffset {
		r.addNote("The camera's centre fits the image and not the depth, so it is taken to be for %s; see --camera-size.", l.imageSize)
		return l.imageSize, nil
	}
	// Depth is usually reduced by an integer or half-integer factor, such as ARKit's 7.5.
	if factor := math.Round(2*(c.Cx+c.Cy+1)/float64(depth.Width+depth.Height)*2) / 2; factor >= 2 {
		size := Size{int(factor * float64(depth.Width)), int(factor * float64(depth.Height))}
		if measureCentreOffset(c.Camera, size) < 0.025 {
			r.addNote("The camera's centre fits %g times the depth's size, so it is taken to be for %s; see --camera-size.", factor, size)
			return size, nil
		}
	}
	r.addNote("The camera's centre is far from that of the %s depth. If it was made for another resolution, give --camera-size.", depth)
	return depth, nil
}

// checkPixelAspect questions a camera whose pixels are far from square in both the depth and the image.
// They may be square in only one, if a depth was stretched to cover the image's view.
func (l *loader) checkPixelAspect(original cameraCandidate, calibratedSize Size) error {
	depth, c := l.Report.Depth.Size, l.camera.Camera
	switch {
	case measurePixelAspect(c) <= maxPixelAspect || measurePixelAspect(depth.resize(c, l.imageSize)) <= maxPixelAspect:
	case measurePixelAspect(original.Camera) > maxPixelAspect || l.Spec.CameraSize != "":
		l.Report.addNote("The camera's fx %.6g and fy %.6g differ by %.0f%%, but sensors have nearly square pixels; check for a mistyped value.",
			c.Fx, c.Fy, 100*(measurePixelAspect(c)-1))
	default:
		scale := max(float64(depth.Width)/float64(calibratedSize.Width), float64(depth.Height)/float64(calibratedSize.Height))
		crop := original.Scaled(scale, scale)
		crop.Cx -= (scale*float64(calibratedSize.Width) - float64(depth.Width)) / 2
		crop.Cy -= (scale*float64(calibratedSize.Height) - float64(depth.Height)) / 2
		return fmt.Errorf("the camera in %s was made for %s, which has another aspect ratio than the %s depth: rescaling gives fx %.0f and fy %.0f. "+
			"Give the camera of that resolution; for a central crop it is --camera %.6g,%.6g,%.6g,%.6g. If the depth is stretched, give --camera-size %s",
			original.path, calibratedSize, depth, c.Fx, c.Fy, crop.Fx, crop.Fy, crop.Cx, crop.Cy, calibratedSize)
	}
	return nil
}

// measurePixelAspect returns the ratio of the larger focal length to the smaller.
func measurePixelAspect(c sfs.Camera) float64 { return max(math.Abs(c.Fx/c.Fy), math.Abs(c.Fy/c.Fx)) }

// measureCentreOffset returns the principal point's distance from the centre, as a fraction of the side.
func measureCentreOffset(c sfs.Camera, s Size) float64 {
	return max(math.Abs((c.Cx+0.5)/float64(s.Width)-0.5), math.Abs((c.Cy+0.5)/float64(s.Height)-0.5))
}

// denormalise returns the camera in the pixels of size, if it is given in fractions of the image size.
func (c cameraCandidate) denormalise(size Size) cameraCandidate {
	if width, height := float64(size.Width), float64(size.Height); c.Normalised {
		c.Camera = sfs.Camera{Fx: c.Fx * width, Fy: cmp.Or(c.Fy*height, c.Fx*width), Cx: c.Cx*width - 0.5, Cy: c.Cy*height - 0.5}
		c.Width, c.Height, c.Normalised = size.Width, size.Height, false
	}
	return c
}

// rescale returns the camera for another size, with positive focal lengths.
func (c cameraCandidate) rescale(from, to Size) format.Calibration {
	if c.Fx < 0 {
		c.Fx, c.Distortion.K[3], c.Distortion.Skew = -c.Fx, -c.Distortion.K[3], -c.Distortion.Skew
	}
	if c.Fy < 0 {
		c.Fy, c.Distortion.K[2], c.Distortion.Skew = -c.Fy, -c.Distortion.K[2], -c.Distortion.Skew
	}
	c.Camera = from.resize(c.Camera, to)
	c.DisparityOffset *= float64(to.Width) / float64(from.Width)
	c.Width, c.Height = to.Width, to.Height
	return c.Calibration
}

// setColourCamera decides whether the image needs registering. imageCamera may be nil.
func (l *loader) setColourCamera(imageCamera *cameraCandidate) (err error) {
	r := &l.Report
	depth, image := r.Depth.Size, l.imageSize
	if r.Image.Format == "" {
		return nil
	}
	shared := cameraCandidate{Calibration: l.camera}.rescale(depth, image)
	c := &colourCamera{shared, pose.Identity()}
	if imageCamera != nil {
		own := imageCamera.denormalise(image)
		c.Calibration = own.rescale(cmp.Or(own.size(), image), image)
	}
	const registered = "The image is registered to the depth by %s; what it cannot see is left out of the shading term."
	switch {
	case isSet(l.Spec.ImagePose):
		if c.pose, err = l.source.reader.ReadPose(l.Spec.ImagePose); err != nil {
			return err
		}
		const maxBaseline = 2 // metres
		if baseline := c.pose.TranslationNorm(); baseline > maxBaseline {
			c.pose.T = [3]float64{c.pose.T[0] / 1000, c.pose.T[1] / 1000, c.pose.T[2] / 1000}
			r.addNote("The colour camera's distance of %.4g from the depth camera is taken to be in millimetres.", baseline)
		}
		r.addNote(registered, "its pose")
	case imageCamera == nil:
		if !image.sameAspect(depth) {
			r.addNote("The %s image has another aspect ratio than the %s depth, and is taken to cover the same view. If it does not, give --image-camera.", image, depth)
		}
		return nil
	case c.FromDepth != pose.Pose{} && l.Spec.ImagePose != None:
		c.pose = c.FromDepth
		r.addNote(registered, "the extrinsics in "+filepath.Base(imageCamera.path))
	case c.Distortion == shared.Distortion && sameView(image.resize(c.Camera, depth), l.camera.Camera, depth):
		return nil
	default:
		r.addNote("The image is registered to the depth by its own camera, which is taken to be at the same position; see --image-pose.")
	}
	l.colour = c
	return nil
}
