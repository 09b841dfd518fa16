package sequence_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-compressions/lzfse"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
	"github.com/chiaro/chiaro/sfs/pose"
	"github.com/chiaro/chiaro/sfs/sequence"
	st "github.com/chiaro/chiaro/sfs/sequence/sequencetest"
)

var (
	reference     = st.TableFrames(3)
	camera        = reference[0].Frame.Camera
	width, height = reference[0].Frame.Depth.Width, reference[0].Frame.Depth.Height
	cameraText    = fmt.Sprintf("%v 0 %v\n0 %v %v\n0 0 1\n", camera.Fx, camera.Cx, camera.Fy, camera.Cy)
	frameNumbers  = []int{9, 10, 100} // out of order as text
)

// fixture collects the files of a recording of the reference frames.
type fixture struct {
	t         *testing.T
	directory string
	files     []export.File
	// transformText changes how text files are saved.
	transformText func(string) string
}

func (f *fixture) path(name string) string { return filepath.Join(f.directory, name) }

func (f *fixture) addText(name, text string) { f.addBytes(name, []byte(f.transformText(text))) }

func (f *fixture) addBytes(name string, content []byte) {
	f.files = append(f.files, export.BytesFile(f.path(name), content))
}

func (f *fixture) addFile(name string, write func(io.Writer) error) {
	f.files = append(f.files, export.File{Path: f.path(name), Write: write})
}

func (f *fixture) addImage(i int, name string) {
	file := st.ImageFile(f.path(name), reference[i].Frame.Image)
	if filepath.Ext(name) != ".jpg" {
		f.files = append(f.files, file)
		return
	}
	f.addFile(name, func(w io.Writer) error {
		var encoded bytes.Buffer
		err := file.Write(&encoded)
		decoded, decodeErr := png.Decode(&encoded)
		return errors.Join(err, decodeErr, jpeg.Encode(w, decoded, &jpeg.Options{Quality: 98}))
	})
}

func (f *fixture) addFrame(i int, depthName, imageName string, countsPerMetre float32) {
	f.files = append(f.files, st.DepthFile(f.path(depthName), reference[i].Frame.Depth, countsPerMetre))
	f.addImage(i, imageName)
}

// addConfidence adds a map of medium confidence, with the given stored value.
func (f *fixture) addConfidence(name string, value uint8) {
	f.addFile(name, func(w io.Writer) error {
		return format.WritePNG(w, width, height, bytes.Repeat([]byte{value}, width*height))
	})
}

func writeFixture(t *testing.T, fill func(*fixture)) string {
	f := fixture{t: t, directory: t.TempDir(), transformText: func(text string) string { return text }}
	fill(&f)
	st.WriteFiles(t, f.files...)
	return f.directory
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func join(separator string, values ...float64) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", separator)
}

func flattenMatrix(p pose.Pose) (values []float64) {
	for i, row := range p.R {
		values = append(append(values, row[:]...), p.T[i])
	}
	return append(values, 0, 0, 0, 1)
}

// flattenQuaternion returns tx, ty, tz, qx, qy, qz, qw.
func flattenQuaternion(p pose.Pose) []float64 {
	q := p.Quaternion()
	return append(p.T[:], q.Imag, q.Jmag, q.Kmag, q.Real)
}

func formatTUMPose(seconds float64, p pose.Pose) string {
	return fmt.Sprintf("%.4f %s\n", seconds, join(" ", flattenQuaternion(p)...))
}

func openGLPose(i int) pose.Pose {
	return reference[i].Pose.Mul(pose.FromRotationVector([3]float64{math.Pi, 0, 0}))
}

func encodeBinary[T any](value T) []byte { return must(binary.Append(nil, binary.LittleEndian, value)) }

func quantiseDepth(i int) (millimetres []uint16) {
	for _, z := range reference[i].Frame.Depth.Values {
		millimetres = append(millimetres, uint16(1000*z+0.5))
	}
	return millimetres
}

func fillTUM(f *fixture) {
	depths, images, poses := "# depth maps\n", "# colour\n\n", "# poses\n"
	for i := range reference {
		seconds := 1305031102.16 + float64(i)/30
		f.addFrame(i, fmt.Sprintf("depth/%f.png", seconds), fmt.Sprintf("rgb/a %d.png", i), 5000)
		depths += fmt.Sprintf("%f depth\\%[1]f.png\n", seconds)
		images += fmt.Sprintf("%f\trgb/a %d.png\n", seconds+0.012, i)
		poses += formatTUMPose(seconds-0.009, pose.Identity()) + formatTUMPose(seconds+0.001, *reference[i].Pose)
	}
	f.addText("depth.txt", depths)
	f.addText("rgb.txt", images)
	f.addText("groundtruth.txt", poses)
	f.addText("camera.txt", cameraText)
}

func fillScanNet(f *fixture) {
	for i, n := range frameNumbers {
		f.addFrame(i, fmt.Sprintf("depth/%d.png", n), fmt.Sprintf("color/%d.png", n), 1000)
		f.addText(fmt.Sprintf("pose/%d.txt", n), st.FormatMatrix(*reference[i].Pose))
	}
	f.addText("intrinsic/intrinsic_depth.txt", cameraText)
	f.addText("intrinsic/intrinsic_color.txt", cameraText)
	f.addText("intrinsic/extrinsic_depth.txt", st.FormatMatrix(pose.Identity()))
	f.addText("depth/._9.png", "AppleDouble")
}

func fillBOP(f *fixture) {
	var cameras []string
	for i, n := range frameNumbers {
		f.addFrame(i, fmt.Sprintf("depth/%06d.png", n), fmt.Sprintf("rgb/%06d.png", n), 10000)
		f.addText(fmt.Sprintf("mask/%06d_000000.png", n), "of one object")
		w := reference[i].Pose.Inverse()
		cameras = append(cameras, fmt.Sprintf(`"%d": {"cam_K": [%v,0,%v,0,%v,%v,0,0,1], "depth_scale": 0.1, "cam_R_w2c": [%s], "cam_t_w2c": [%v,%v,%v]}`,
			n, camera.Fx, camera.Cx, camera.Fy, camera.Cy, join(",", slices.Concat(w.R[0][:], w.R[1][:], w.R[2][:])...), 1000*w.T[0], 1000*w.T[1], 1000*w.T[2]))
	}
	f.addText("scene_camera.json", "{"+strings.Join(cameras, ",\n")+"}")
}

// fillRedwood names the directories and the trajectory with a prefix.
func fillRedwood(prefix, trajectoryName string) func(*fixture) {
	return func(f *fixture) {
		log := ""
		for i, n := range frameNumbers {
			f.addFrame(i, fmt.Sprintf("%sdepth/%05d.png", prefix, n), fmt.Sprintf("%scolor/%05d.png", prefix, n), 1000)
			log += fmt.Sprintf("%d\t%d\t%d\n%s", i, i, i+1, st.FormatMatrix(*reference[i].Pose))
		}
		f.addText(trajectoryName, log)
		f.addText("recorder.log", "started\n")
		f.addText("intrinsic.txt", cameraText)
	}
}

func formatRecord3DMetadata() string {
	var poses []string
	for i := range reference {
		v := flattenQuaternion(openGLPose(i))
		poses = append(poses, "["+join(",", append(v[3:], v[:3]...)...)+"]")
	}
	c := camera.Scaled(2, 2)
	return fmt.Sprintf(`{"w": %d, "h": %d, "K": [%v,0,0,0,%v,0,%v,%v,1],`+"\n"+`"poses": [%s]}`, 2*width, 2*height, c.Fx, c.Fy, c.Cx, c.Cy, strings.Join(poses, ",\n"))
}

func fillStrayScanner(f *fixture) {
	odometry := "timestamp, frame, x, y, z, qx, qy, qz, qw, fx, fy, cx, cy\n"
	for i := range reference {
		f.addFrame(i, fmt.Sprintf("depth/%06d.png", i), fmt.Sprintf("rgb/%06d.png", i), 1000)
		f.addConfidence(fmt.Sprintf("confidence/%06d.png", i), 1)
		c := camera.Scaled(7.5, 7.5)
		odometry += fmt.Sprintf("%g, %06d, %s\n", 70+float64(i)/60, i, join(", ", append(flattenQuaternion(*reference[i].Pose), c.Fx, c.Fy, c.Cx, c.Cy)...))
	}
	f.addText("odometry.csv", odometry)
	f.addText("camera_matrix.csv", "999, 0, 64\n0, 999, 48\n0, 0, 1\n") // of the last frame
}

func fillCOLMAP(binaryModel bool) func(*fixture) {
	return func(f *fixture) {
		intrinsics := [4]float64{camera.Fx, camera.Fy, camera.Cx + 0.5, camera.Cy + 0.5}
		text, data := "# images\n", encodeBinary(uint64(len(reference)))
		for i := range slices.Backward(reference) {
			name, v := fmt.Sprintf("IMG_%d.png", frameNumbers[i]), flattenQuaternion(reference[i].Pose.Inverse())
			v = slices.Concat(v[6:], v[3:6], v[:3])
			f.addImage(i, "images/"+name)
			f.addBytes("stereo/depth_maps/"+name+".geometric.bin", append(fmt.Appendf(nil, "%d&%d&1&", width, height), encodeBinary(reference[i].Frame.Depth.Values)...))
			f.addText("stereo/depth_maps/"+name+".photometric.bin", "not preferred")
			text += fmt.Sprintf("%d %s 4 %s\n1.5 2.5 -1\n", i+1, join(" ", v...), name)
			data = slices.Concat(data, encodeBinary(uint32(i+1)), encodeBinary(v), encodeBinary(uint32(4)), []byte(name+"\x00"), encodeBinary([4]uint64{1}))
		}
		if binaryModel {
			f.addBytes("sparse/images.bin", data)
			f.addBytes("sparse/cameras.bin", slices.Concat(encodeBinary([]uint32{1, 0, 4, 1, uint32(width), 0, uint32(height), 0}), encodeBinary(intrinsics)))
		} else {
			f.addText("sparse/images.txt", text)
			f.addText("sparse/cameras.txt", fmt.Sprintf("4 PINHOLE %d %d %s\n", width, height, join(" ", intrinsics[:]...)))
		}
	}
}

// zipFixture packs the files that fill adds into one archive.
func zipFixture(name string, fill func(*fixture)) func(*fixture) {
	return func(f *fixture) {
		fill(f)
		members := f.files
		f.files = nil
		f.addFile(name, func(w io.Writer) error {
			archive := zip.NewWriter(w)
			for _, file := range members {
				if err := file.Write(must(archive.Create(filepath.ToSlash(must(filepath.Rel(f.directory, file.Path)))))); err != nil {
					return err
				}
			}
			return archive.Close()
		})
	}
}

func fillPolycam(f *fixture) {
	for i, n := range frameNumbers {
		f.addFrame(i, fmt.Sprintf("scan/keyframes/depth/%d.png", n), fmt.Sprintf("scan/keyframes/corrected_images/%d.jpg", n), 1000)
		f.addConfidence(fmt.Sprintf("scan/keyframes/confidence/%d.png", n), 127)
		text := fmt.Sprintf(`{"fx": %v, "fy": %v, "cx": %v, "cy": %v, "width": %d, "height": %d`, camera.Fx, camera.Fy, camera.Cx, camera.Cy, width, height)
		for k, v := range flattenMatrix(openGLPose(i))[:12] {
			text += fmt.Sprintf(",\n\"t_%d%d\": %v", k/4, k%4, v)
		}
		f.addText(fmt.Sprintf("scan/keyframes/corrected_cameras/%d.json", n), text+"}")
		f.addText(fmt.Sprintf("scan/keyframes/cameras/%d.json", n), "not preferred")
	}
	f.addImage(0, "scan/thumbnail.jpg")
}

var layouts = map[string]struct {
	fill                    func(*fixture)
	entry                   string // what the user opens, within the fixture
	firstName               string
	hasPoses, hasConfidence bool
}{
	"TUM":                {fill: fillTUM, firstName: "1305031102.160000", hasPoses: true},
	"ScanNet":            {fill: fillScanNet, firstName: "9", hasPoses: true},
	"BOP":                {fill: fillBOP, firstName: "000009", hasPoses: true},
	"Redwood":            {fill: fillRedwood("", "odometry.log"), firstName: "00009", hasPoses: true},
	"Redwood, augmented": {fill: fillRedwood("livingroom1-", "livingroom1-traj.txt"), firstName: "00009", hasPoses: true},
	"COLMAP, text":       {fill: fillCOLMAP(false), firstName: "IMG_9", hasPoses: true},
	"COLMAP, binary":     {fill: fillCOLMAP(true), firstName: "IMG_9", hasPoses: true},
	"Stray Scanner":      {fill: fillStrayScanner, firstName: "000000", hasPoses: true, hasConfidence: true},
	"Polycam":            {fill: fillPolycam, entry: "scan", firstName: "9", hasPoses: true, hasConfidence: true},
	"Polycam, zipped":    {fill: zipFixture("scan.zip", fillPolycam), entry: "scan.zip", firstName: "9", hasPoses: true, hasConfidence: true},
	"Record3D, r3d": {fill: zipFixture("scan.r3d", func(f *fixture) {
		for i := range reference {
			f.addImage(i, fmt.Sprintf("rgbd/%d.jpg", i))
			f.addBytes(fmt.Sprintf("rgbd/%d.depth", i), must(lzfse.Compress(encodeBinary(reference[i].Frame.Depth.Values))))
			f.addBytes(fmt.Sprintf("rgbd/%d.conf", i), must(lzfse.Compress(bytes.Repeat([]byte{1}, width*height))))
		}
		f.addText("metadata", formatRecord3DMetadata())
	}), entry: "scan.r3d", firstName: "0", hasPoses: true, hasConfidence: true},
	"Record3D, EXR": {fill: func(f *fixture) {
		for i := range reference {
			f.addImage(i, fmt.Sprintf("rgb/%d.jpg", i))
			f.addFile(fmt.Sprintf("depth/%d.exr", i), func(w io.Writer) error { return format.WriteEXR(w, reference[i].Frame.Depth) })
		}
		f.addText("metadata.json", formatRecord3DMetadata())
	}, firstName: "0", hasPoses: true},
	"3D Scanner App": {fill: func(f *fixture) {
		for i, n := range frameNumbers {
			f.addFrame(i, fmt.Sprintf("depth_%05d.png", n), fmt.Sprintf("frame_%05d.jpg", n), 1000)
			f.addConfidence(fmt.Sprintf("conf_%05d.png", n), 1)
			f.addText(fmt.Sprintf("frame_%05d.json", n), fmt.Sprintf(`{"intrinsics": [%v,0,%v,0,%v,%v,0,0,1],`+"\n"+`"cameraPoseARFrame": [%s]}`,
				camera.Fx, camera.Cx, camera.Fy, camera.Cy, join(",", flattenMatrix(openGLPose(i))...)))
		}
	}, firstName: "00009", hasPoses: true, hasConfidence: true},
	"ARKitScenes": {fill: func(f *fixture) {
		trajectory := ""
		for i := range reference {
			seconds, w := 50+float64(i)/10, reference[i].Pose.Inverse()
			name := fmt.Sprintf("41_%.3f.png", seconds)
			f.addFrame(i, "41_frames/lowres_depth/"+name, "41_frames/lowres_wide/"+name, 1000)
			f.addConfidence("41_frames/confidence/"+name, 1)
			f.addText(fmt.Sprintf("41_frames/lowres_wide_intrinsics/41_%.3f.pincam", seconds-0.001), fmt.Sprintln(width, height, camera.Fx, camera.Fy, camera.Cx, camera.Cy))
			q := w.Quaternion()
			gain := w.RotationAngle() / math.Sqrt(1-q.Real*q.Real)
			trajectory += join(" ", seconds, gain*q.Imag, gain*q.Jmag, gain*q.Kmag, w.T[0], w.T[1], w.T[2]) + "\n"
		}
		f.addText("41_frames/lowres_wide.traj", trajectory)
	}, firstName: "41_50.000", hasPoses: true, hasConfidence: true},
	"nerfstudio": {fill: func(f *fixture) {
		var frames []string
		for i := range slices.Backward(reference) {
			f.addFrame(i, fmt.Sprintf("maps/d%d.png", i), fmt.Sprintf("photos/p%d.png", i), 1000)
			frames = append(frames, fmt.Sprintf(`{"file_path": "./photos/p%d.png", "depth_file_path": "maps/d%[1]d.png", "transform_matrix": [[%s]]}`, i, join(",", flattenMatrix(openGLPose(i))...)))
		}
		f.addText("transforms.json", fmt.Sprintf(`{"fl_x": %v, "fl_y": %v, "cx": %v, "cy": %v, "w": %d, "h": %d, "frames": [%s]}`,
			camera.Fx, camera.Fy, camera.Cx+0.5, camera.Cy+0.5, width, height, strings.Join(frames, ",\n")))
	}, firstName: "d0", hasPoses: true},
	"Replica": {fill: func(f *fixture) {
		lines := slices.Repeat([]string{join(" ", flattenMatrix(pose.Identity())...)}, 101)
		for i, n := range frameNumbers {
			f.addFrame(i, fmt.Sprintf("room0/results/depth%06d.png", n), fmt.Sprintf("room0/results/frame%06d.jpg", n), 6553.5)
			lines[n] = join(" ", flattenMatrix(*reference[i].Pose)...)
		}
		f.addText("room0/traj.txt", strings.Join(lines, "\n"))
		f.addText("cam_params.json", fmt.Sprintf(`{"camera": {"fx": %v, "fy": %v, "cx": %v, "cy": %v, "scale": 6553.5}}`, camera.Fx, camera.Fy, camera.Cx, camera.Cy))
	}, entry: "room0", firstName: "000009", hasPoses: true},
	"3DMatch": {fill: func(f *fixture) {
		for i, n := range frameNumbers {
			f.addFrame(i, fmt.Sprintf("seq-01/frame-%06d.depth.png", n), fmt.Sprintf("seq-01/frame-%06d.color.png", n), 1000)
			f.addText(fmt.Sprintf("seq-01/frame-%06d.pose.txt", n), st.FormatMatrix(*reference[i].Pose))
		}
		f.addText("camera-intrinsics.txt", cameraText)
	}, firstName: "frame-000009", hasPoses: true},
	"ScanNet, _info.txt": {fill: func(f *fixture) {
		for i, n := range frameNumbers {
			f.addFrame(i, fmt.Sprintf("frame-%06d.depth.png", n), fmt.Sprintf("frame-%06d.color.jpg", n), 4000)
		}
		f.addText("_info.txt", fmt.Sprintf("m_depthWidth = %d\nm_depthHeight = %d\nm_depthShift = 4000\nm_calibrationDepthIntrinsic = %v 0 %v 0 0 %v %v 0 0 0 1 0 0 0 0 1\n",
			width, height, camera.Fx, camera.Cx, camera.Fy, camera.Cy))
	}, firstName: "frame-000009"},
	"ICL-NUIM": {fill: func(f *fixture) {
		trajectory := ""
		for i, n := range frameNumbers {
			f.addFrame(i, fmt.Sprintf("depth/%d.png", n), fmt.Sprintf("rgb/%d.png", n), 5000)
			trajectory += fmt.Sprintln(n, join(" ", flattenQuaternion(*reference[i].Pose)...))
		}
		f.addText("livingRoom1.gt.freiburg", trajectory)
		f.addText("camera.txt", cameraText)
	}, firstName: "9", hasPoses: true},
	"SUN RGB-D": {fill: func(f *fixture) {
		for i := range reference {
			rotated := quantiseDepth(i)
			for k, v := range rotated {
				rotated[k] = bits.RotateLeft16(v, 3)
			}
			f.addFile(fmt.Sprintf("scene%d/depth/0000103.png", i), func(w io.Writer) error { return format.WritePNG(w, width, height, rotated) })
			f.addImage(i, fmt.Sprintf("scene%d/image/0000103.jpg", i))
			f.addText(fmt.Sprintf("scene%d/extrinsics/2015.txt", i), "1 0 0 0\n0 1 0 0\n0 0 1 0\n")
			f.addText(fmt.Sprintf("scene%d/intrinsics.txt", i), cameraText)
		}
	}, firstName: "scene0"},
	"RealSense Viewer": {fill: func(f *fixture) {
		for i, n := range frameNumbers {
			f.addBytes(fmt.Sprintf("shot%d_Depth.raw", n), encodeBinary(quantiseDepth(i)))
			f.addImage(i, fmt.Sprintf("shot%d_Depth.png", n))
			f.addImage(i, fmt.Sprintf("shot%d_Color.png", n))
			f.addText(fmt.Sprintf("shot%d_Depth_metadata.csv", n),
				fmt.Sprintf("Format,Z16\nResolution x,%d\nResolution y,%d\nFx,%v\nFy,%v\nPPx,%v\nPPy,%v\n", width, height, camera.Fx, camera.Fy, camera.Cx, camera.Cy))
		}
	}, firstName: "shot9"},
	"prefixed names, poses without times": {fill: func(f *fixture) {
		trajectory := ""
		for i, n := range frameNumbers {
			f.addFrame(i, fmt.Sprintf("depth/sync_depth_%d.png", n), fmt.Sprintf("rgb/rgb_%d.jpg", n), 1000)
			trajectory += join(" ", flattenQuaternion(*reference[i].Pose)...) + "\n"
		}
		f.addText("pose.txt", trajectory)
		f.addText("camera.txt", cameraText)
	}, firstName: "sync__9", hasPoses: true},
	"numbered frames, poses with times": {fill: func(f *fixture) {
		trajectory := ""
		for i := range reference {
			f.addFrame(i, fmt.Sprintf("aligned_depth_%d.png", i), fmt.Sprintf("left_%d.png", i), 1000)
			trajectory += formatTUMPose(float64(i)/2, *reference[i].Pose)
		}
		f.addText("CameraTrajectory.txt", trajectory)
		f.addText("camera.txt", cameraText)
	}, firstName: "aligned__0", hasPoses: true},
	"Redwood scans": {fill: func(f *fixture) {
		for i := range reference {
			f.addFrame(i, fmt.Sprintf("depth/%07d-%012d.png", i+1, 33000*i), fmt.Sprintf("rgb/%07d-%012d.png", i+2, 33000*i+4000), 1000)
		}
		f.addText("camera.txt", cameraText)
	}, firstName: "0000001-000000000000"},
	"named by role": {fill: func(f *fixture) {
		for i, n := range frameNumbers {
			f.addFrame(i, fmt.Sprintf("Depth_Image_%d.png", n), fmt.Sprintf("rgb_%04d.png", n), 1000)
			f.addText(fmt.Sprintf("camera_%d.txt", n), cameraText)
		}
	}, firstName: "9"},
	"a directory each": {fill: func(f *fixture) {
		for i, n := range frameNumbers {
			f.addFrame(i, fmt.Sprintf("case %d/depth.png", n), fmt.Sprintf("case %d/image.png", n), 1000)
			f.addText(fmt.Sprintf("case %d/camera.txt", n), cameraText)
		}
		f.addText("notes/todo.txt", "")
	}, firstName: "case 9"},
}

func mustOpen(t *testing.T, spec input.Spec) *sequence.Sequence {
	t.Helper()
	s, err := sequence.Open(spec)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// expectReferenceFrame compares depth to within quantisation, and the image to within JPEG's error.
func expectReferenceFrame(t *testing.T, actual *input.Loaded, i int) {
	t.Helper()
	expected, c := reference[i].Frame, actual.Frame.Camera
	if math.Abs(c.Fx-camera.Fx)+math.Abs(c.Fy-camera.Fy)+math.Abs(c.Cx-camera.Cx)+math.Abs(c.Cy-camera.Cy) > 1e-9 {
		t.Fatalf("frame %d has another camera:\n%s", i, actual.Report)
	}
	imageError := 0.0
	for p, z := range expected.Depth.Values {
		if math.Abs(float64(actual.Frame.Depth.Values[p]-z)) > 6e-4 {
			t.Fatalf("frame %d differs at pixel %d:\n%s", i, p, actual.Report)
		}
		imageError += math.Abs(float64(actual.Frame.Image.Plane(1)[p]-expected.Image.Plane(1)[p])) / float64(width*height)
	}
	if !(imageError < 0.003) {
		t.Fatalf("the image of frame %d differs by %g:\n%s", i, imageError, actual.Report)
	}
}

func TestLayoutsYieldTheSameFrames(t *testing.T) {
	for name, layout := range layouts {
		for variant, transform := range map[string]func(string) string{
			"clean":                     func(text string) string { return text },
			"BOM, CRLF and blank lines": func(text string) string { return "\ufeff\r\n" + strings.ReplaceAll(text, "\n", "\r\n\r\n") },
		} {
			t.Run(name+"/"+variant, func(t *testing.T) {
				directory := writeFixture(t, func(f *fixture) { f.transformText = transform; layout.fill(f) })
				s := mustOpen(t, input.Spec{Folder: filepath.Join(directory, layout.entry)})
				if s.Len() != len(reference) || s.Entries[0].Name != layout.firstName || s.HasPoses() != layout.hasPoses {
					t.Fatalf("got %v, the first called %q; notes: %q", s, s.Entries[0].Name, s.Notes)
				}
				for i := range reference {
					frame, err := s.Load(t.Context(), i)
					if err != nil {
						t.Fatal(err)
					}
					expectReferenceFrame(t, frame.Loaded, i)
					if m := frame.Frame.Confidence; (m != nil) != layout.hasConfidence || m != nil && math.Abs(float64(m.Values[0])-0.5) > 0.01 {
						t.Errorf("frame %d has another confidence:\n%s", i, frame.Report)
					}
					if layout.hasPoses {
						if d := frame.Pose.Inverse().Mul(*reference[i].Pose); d.TranslationNorm()+d.RotationAngle() > 1e-7 {
							t.Errorf("frame %d has the pose %v", i, frame.Pose)
						}
					}
					if i == 1 {
						expectSameOnEveryPath(t, s, frame, i)
					}
				}
			})
		}
	}
}

// expectSameOnEveryPath loads a frame as refine, the window and --settings do.
func expectSameOnEveryPath(t *testing.T, s *sequence.Sequence, frame *sequence.Frame, i int) {
	t.Helper()
	specs := []input.Spec{frame.Spec, {Depth: frame.Spec.Depth}}
	if !s.Independent {
		specs = append(specs, input.Spec{Folder: s.Directory, Depth: frame.Spec.Depth}, must(input.Recognise(frame.Spec.Image, frame.Spec.Depth)))
	}
	for _, spec := range specs {
		loaded, err := input.Load(t.Context(), spec)
		if err != nil {
			t.Fatalf("%v: %v", spec.Args(), err)
		}
		if expectReferenceFrame(t, loaded, i); loaded.Spec != frame.Spec || !slices.Equal(loaded.Dependencies, s.Dependencies(i)) {
			t.Errorf("%v resolves to\n%v %v, expected\n%v %v", spec.Args(), loaded.Spec.Args(), loaded.Dependencies, frame.Spec.Args(), s.Dependencies(i))
		}
	}
	for _, path := range slices.Concat(s.Dependencies(i), s.PoseFiles()) {
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}
}

func TestStrayScannerVideoSuppliesImages(t *testing.T) {
	testkit.Need(t, "ffmpeg")
	directory := writeFixture(t, fillStrayScanner)
	images := filepath.Join(directory, "rgb")
	testkit.Run(t, "ffmpeg", "-v", "error", "-i", filepath.Join(images, "%06d.png"), "-c:v", "png", "-f", "mov", filepath.Join(directory, "rgb.mp4"))
	if err := os.RemoveAll(images); err != nil {
		t.Fatal(err)
	}
	s := mustOpen(t, input.Spec{Folder: directory})
	frame := must(s.Load(t.Context(), 2))
	expectReferenceFrame(t, frame.Loaded, 2)
	expectSameOnEveryPath(t, s, frame, 2)

	t.Setenv("PATH", "")
	if err := mustOpen(t, input.Spec{Folder: directory}).Validate(t.Context()); !strings.Contains(fmt.Sprint(err), "requires ffmpeg") {
		t.Errorf("without ffmpeg: %v", err)
	}
	if frame, err := mustOpen(t, input.Spec{Folder: directory, Image: input.None}).Load(t.Context(), 0); err != nil || math.Abs(frame.Frame.Camera.Fx-camera.Fx) > 1e-9 {
		t.Errorf("without images: %+v, %v", frame, err)
	}
}

func TestPublishedCamerasAreAssumed(t *testing.T) {
	for name, c := range map[string]struct {
		depthName, otherName string
		marker               uint16
		expected             sfs.Camera
	}{
		"7-Scenes by its poses":  {"frame-000000.depth.png", "frame-000000.pose.txt", 0, sfs.Camera{Fx: 585, Fy: 585, Cx: 320, Cy: 240}},
		"7-Scenes by its marker": {"frame-000000.depth.png", "notes.md", 65535, sfs.Camera{Fx: 585, Fy: 585, Cx: 320, Cy: 240}},
		"only named like it":     {"frame-000000.depth.png", "notes.md", 0, sfs.Camera{Fx: 525, Fy: 525, Cx: 319.5, Cy: 239.5}},
		"ICL-NUIM":               {"depth/1.png", "office.gt.freiburg", 0, sfs.Camera{Fx: 481.2, Fy: 480, Cx: 319.5, Cy: 239.5}},
		"NYU":                    {"sync_depth_00000.png", "notes.md", 0, sfs.Camera{Fx: 518.8579, Fy: 519.46961, Cx: 325.58245, Cy: 253.73617}},
	} {
		directory := writeFixture(t, func(f *fixture) {
			f.addFile(c.depthName, func(w io.Writer) error {
				return format.WritePNG(w, 640, 480, append(slices.Repeat([]uint16{1000}, 640*480-1), c.marker))
			})
			f.addText(c.otherName, "1 0 0 0 0 0 0 1\n")
		})
		single := must(input.Load(t.Context(), input.Spec{Folder: directory}))
		for _, r := range []input.Report{single.Report, must(mustOpen(t, input.Spec{Folder: directory}).Load(t.Context(), 0)).Report} {
			if r.Camera.Value != c.expected || r.Camera.Source != input.Assumed {
				t.Errorf("%s: got\n%s", name, r)
			}
		}
	}
}

func TestDepthProUsesThePhotographs(t *testing.T) {
	directory := writeFixture(t, func(f *fixture) {
		for i, name := range []string{"IMG_1", "IMG_2"} {
			f.addImage(i, name+".jpg")
			f.addImage(2, "out/"+name+".jpg")
			f.addFile("out/"+name+".npz", func(w io.Writer) error {
				archive := zip.NewWriter(w)
				return errors.Join(format.WriteNPY(must(archive.Create("depth.npy")), reference[i].Frame.Depth), archive.Close())
			})
		}
	})
	s := mustOpen(t, input.Spec{Folder: directory, Camera: fmt.Sprint(camera.Fx, camera.Fy, camera.Cx, camera.Cy)})
	expectReferenceFrame(t, must(s.Load(t.Context(), 1)).Loaded, 1)
	if outputs := mustOpen(t, input.Spec{Folder: filepath.Join(directory, "out")}); outputs.Len() != 2 {
		t.Errorf("the output directory has %v", outputs)
	}
}
