package format

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-compressions/lzfse"
	"github.com/klauspost/compress/zip"

	"github.com/chiaro/chiaro/sfs/internal/testkit"
)

// encodeRecord3D returns a 48x64 ramp as an LZFSE stream.
func encodeRecord3D(t testing.TB) []byte {
	var raw []byte
	for i := range 48 * 64 {
		raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(1+float32(i%48)/64))
	}
	compressed, err := lzfse.Compress(raw)
	if err != nil {
		t.Fatal(err)
	}
	return compressed
}

// encodeZIP returns an archive with one stored member, whose header declares unpackedSize.
func encodeZIP(t testing.TB, name string, content []byte, unpackedSize uint64) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	member, err := archive.CreateRaw(&zip.FileHeader{Name: name, CompressedSize64: uint64(len(content)), UncompressedSize64: unpackedSize})
	if err == nil {
		_, err = member.Write(content)
	}
	if err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestHeaderlessRasters(t *testing.T) {
	directory := t.TempDir()
	testkit.File(t, directory, "a_Depth_metadata.csv", "Format,Z16\nResolution x,2\nResolution y,1\n")
	testkit.File(t, directory, "b_Depth_metadata_17.50.txt", "Stream: Depth\nFormat: Z16\nResolution x: 2\nResolution y: 1\n")
	for name, c := range map[string]struct {
		content  string
		width    int
		expected float32 // the second value
	}{
		"a_Depth.raw":         {"P5\xe8\x03", 2, 1000}, // starts like a PGM
		"b_Depth_17.50.raw":   {"\x00\x00\xe8\x03", 2, 1000},
		"a.jpg.geometric.bin": {"2&1&1&\x00\x00\x80\x3f\x00\x00\x00\x40", 2, 2},
		"0.depth":             {string(encodeRecord3D(t)), 48, 1 + 1.0/64},
	} {
		path := testkit.File(t, directory, name, c.content)
		if raster, err := ReadRaster(path, DecodeOptions{}); err != nil || raster.Width != c.width || raster.Pixels.Values[1] != c.expected {
			t.Errorf("%s: got %+v, %v", name, raster, err)
		}
		testkit.File(t, directory, name, c.content[:len(c.content)-2])
		if _, err := ReadRaster(path, DecodeOptions{}); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), "truncated") {
			t.Errorf("%s without its end gave %v", name, err)
		}
	}
}

func TestOversizedAndTruncatedArchivesAreRejectedWithoutAllocating(t *testing.T) {
	directory, depth := t.TempDir(), encodeRecord3D(t)
	oversized := slices.Clone(depth)
	binary.LittleEndian.PutUint32(oversized[4:], 1<<31)
	valid := encodeZIP(t, "0.depth", depth, uint64(len(depth)))
	for name, c := range map[string]struct {
		content []byte
		cause   string
	}{
		"member.r3d":      {encodeZIP(t, "0.depth", depth, 1<<31), "unpacks to 2048 MB, which exceeds the limit"},
		"stream.r3d":      {encodeZIP(t, "0.depth", oversized, uint64(len(depth))), "unpacks to more than the limit"},
		"understated.zip": {encodeZIP(t, "0.depth", depth, 10), "corrupt"},
		"truncated.r3d":   {valid[:len(valid)/2], "truncated"},
	} {
		path := filepath.Join(testkit.File(t, directory, name, c.content), "0.depth")
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := ReadRaster(path, DecodeOptions{})
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), c.cause) || !strings.HasPrefix(err.Error(), path) || allocated > 1<<20 {
			t.Errorf("%s allocated %d bytes and gave %v", name, allocated, err)
		}
	}
}

func TestUnsupportedContainersAreNamed(t *testing.T) {
	directory := t.TempDir()
	for name, c := range map[string][2]string{
		"a.bag": {"#ROSBAG V2.0\n", "a ROS bag"}, "depth.png": {"\x89HDF\r\n\x1a\n", "an HDF5 file"},
		"a.mkv": {"\x1a\x45\xdf\xa3", "an MKV recording"}, "a.svo": {"data", "a ZED recording"},
	} {
		_, err := ReadRaster(testkit.File(t, directory, name, c[0]), DecodeOptions{})
		if err == nil || !strings.Contains(err.Error(), name+": it is "+c[1]+", which Chiaro does not read; ") {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

// Frame n has the grey level 3n. Its timestamps are irregular and its packets are reordered.
func TestVideoFramesAreAddressedByIndex(t *testing.T) {
	testkit.Need(t, "ffmpeg")
	directory := t.TempDir()
	var frames []byte
	for n := range 70 {
		frames = append(frames, bytes.Repeat([]byte{byte(3 * n)}, 32*32)...)
	}
	path := filepath.Join(directory, "rgb.mp4")
	testkit.Run(t, "ffmpeg", "-v", "error", "-f", "rawvideo", "-pix_fmt", "gray", "-s", "32x32", "-i", testkit.File(t, directory, "frames", frames),
		"-vf", "setpts=N+floor(N/5)*3", "-fps_mode", "passthrough", "-c:v", "mpeg4", "-q:v", "1", "-bf", "2", "-g", "12", path)
	reader := new(Reader)
	for _, n := range []int{69, 0, 31, 32, 33, 64, 5} {
		if raster, err := reader.ReadRaster(VideoFramePath(path, n), DecodeOptions{}); err != nil || math.Abs(float64(raster.Pixels.Values[0])-float64(3*n)) > 1.4 {
			t.Errorf("frame %d: %v", n, err)
		}
	}
	truncated := testkit.File(t, directory, "truncated.mp4", "\x00\x00\x00\x1cftypisom")
	for path, cause := range map[string]string{VideoFramePath(path, 70): "only 70 frames", path: "name a frame", VideoFramePath(truncated, 0): "truncated or corrupt"} {
		if _, err := reader.ReadRaster(path, DecodeOptions{}); !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("%s gave %v, expected %q", path, err, cause)
		}
	}
	t.Setenv("PATH", "")
	if _, err := ReadRaster(VideoFramePath(path, 0), DecodeOptions{}); !strings.Contains(fmt.Sprint(err), "requires ffmpeg") {
		t.Errorf("without ffmpeg: %v", err)
	}
}
