package format

import "math"

// applyCameraInfo interprets the fields of ROS's sensor_msgs/CameraInfo that follow K and D. It returns
// the raw camera and, if that differs, the rectified one.
//
// K and D describe raw images and P rectified ones, all at the full calibrated size. roi selects a window
// of that size; binning then only scales, as the loader does for any resolution.
func (s *keyScope) applyCameraInfo(raw Calibration) ([]Calibration, error) {
	cameras := []Calibration{raw}
	if projection := s.numbers(sequenceNode(s.find("p", "projection_matrix"))); len(projection) == 12 && projection[0] != 0 {
		rectified := raw
		rectified.Distortion = Distortion{}
		if err := rectified.setMatrix(projection); err != nil {
			return nil, err
		}
		rotation := s.numbers(sequenceNode(s.find("r", "rectification_matrix")))
		switch {
		case len(rotation) == 9 && rotation[0] != 0 && math.Abs(rotation[1])+math.Abs(rotation[2])+math.Abs(rotation[5]) > 1e-6:
			cameras[0] = rectified // R belongs to a stereo pair, whose depth exists only in the rectified frame
		case rectified != raw:
			cameras[0].Variant, rectified.Variant = RawVariant, RectifiedVariant
			cameras = append(cameras, rectified)
		}
	}
	if node := s.find("roi"); node != nil {
		roi, err := newKeyScope(node, nil)
		if err != nil {
			return nil, err
		}
		width, height := s.number(roi.find("width")), s.number(roi.find("height"))
		for i := 0; i < len(cameras) && width > 0 && height > 0; i++ {
			cameras[i].Cx -= s.number(roi.find("x_offset"))
			cameras[i].Cy -= s.number(roi.find("y_offset"))
			if err := cameras[i].setSize(width, height); err != nil {
				return nil, err
			}
		}
	}
	return cameras, s.err
}
