package format

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// unsupportedFormats lists the containers that are identified but not read, with the way to export
// their frames.
var unsupportedFormats = []struct {
	name, signature string
	extensions      []string
	advice          string
}{
	{"a ROS bag", "#ROSBAG", []string{".bag"},
		"export PNG frames with image_view's extract_images, or a RealSense recording with rs-convert -i FILE -r PREFIX -p PREFIX"},
	{"a ROS 2 bag", "\x89MCAP", []string{".mcap", ".db3"}, "play it with ros2 bag play, and save PNG frames with image_view's image_saver"},
	{"an HDF5 file", "\x89HDF", []string{".h5", ".hdf5", ".hdf"}, "save its arrays as NPY with h5py and numpy.save"},
	{"a MATLAB file", "MATLAB ", []string{".mat"}, "save its arrays as NPY with scipy.io.loadmat or h5py, and numpy.save"},
	{"an MKV recording", "\x1a\x45\xdf\xa3", []string{".mkv"},
		"export PNG frames with Open3D's azure_kinect_mkv_reader.py, or with ffmpeg -i FILE -map 0:1 depth/%06d.png"},
	{"a ZED recording", "", []string{".svo", ".svo2"}, "export the left images and 16-bit depth with the ZED SDK's SVO export sample"},
	{"a ScanNet .sens stream", "", []string{".sens"}, "export its frames with ScanNet's SensReader"},
	{"an OpenNI recording", "", []string{".oni"}, "export its frames as 16-bit PNG with an OpenNI tool"},
	{"a HEIF image", "", []string{".heic", ".heif"}, "convert it, and its depth, with heif-convert"},
}

// CheckSupported returns an error that names the format and the way to export from it if the extension
// of path is that of a known container that is not read.
func CheckSupported(path string) error { return annotateError(path, checkSupported(path, nil)) }

func checkSupported(path string, header []byte) error {
	for _, f := range unsupportedFormats {
		if f.signature != "" && bytes.HasPrefix(header, []byte(f.signature)) || slices.Contains(f.extensions, strings.ToLower(filepath.Ext(path))) {
			return fmt.Errorf("it is %s, which Chiaro does not read; %s", f.name, f.advice)
		}
	}
	return nil
}
