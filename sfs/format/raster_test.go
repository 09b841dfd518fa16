package format

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/testkit"
)

// readSamples returns the files in testdata/formats: one 40x18 scene as ../input/testdata/write_formats.py saves
// it, and a picture of that size from ImageMagick.
func readSamples(t testing.TB, pattern string) map[string][]byte {
	paths, _ := filepath.Glob(filepath.Join("../../testdata/formats", pattern))
	files := map[string][]byte{}
	for _, path := range paths {
		if data, err := os.ReadFile(path); err == nil {
			files[filepath.Base(path)] = data
		}
	}
	if len(files) == 0 {
		t.Fatalf("no sample is called %s", pattern)
	}
	return files
}

func decodeBytes(data []byte, name string) (*Raster, error) {
	decoder, err := openBytes(data, name)
	if err != nil {
		return nil, err
	}
	return decoder.decodeRaster()
}

func openBytes(data []byte, name string) (rasterDecoder, error) {
	return openRaster(rasterSource{newSection(data), DecodeOptions{PreferDepth: true}, name, new(Reader)})
}

func TestSamplesDecodeToTheSameDepth(t *testing.T) {
	files := readSamples(t, "*.*")
	expected, err := decodeBytes(files["scene.npy"], "")
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range files {
		got, err := decodeBytes(data, name)
		if err != nil || !got.Pixels.SameSize(expected.Pixels) {
			t.Fatalf("%s: %v", name, err)
		}
		unit := map[string]float32{"m": 1, "half": 1, "mm": 0.001, "fraction": 65.535}[name[:strings.IndexAny(name, ".-")]]
		for i, z := range expected.Pixels.Values {
			if v := max(got.Pixels.Values[i], 0); unit > 0 && z > 0 && !(math.Abs(float64(v*unit-z)) < 0.00051) {
				t.Fatalf("%s: pixel %d is %v, not %v", name, i, v, z)
			}
		}
	}
}

func TestTruncatedFilesAreRejected(t *testing.T) {
	directory := t.TempDir()
	for name, data := range readSamples(t, "*.*") {
		for _, length := range []int{0, 9, 30, len(data) / 2, len(data) * 9 / 10} {
			path := testkit.File(t, directory, name, data[:length])
			_, err := ReadRaster(path, DecodeOptions{PreferDepth: true})
			if err == nil || !strings.HasPrefix(err.Error(), path) || !containsAny(err.Error(), "truncated", "is empty") {
				t.Errorf("%d bytes of %s: %v", length, name, err)
			}
		}
	}
}

// withHeaderSize returns a sample whose header claims another size.
func withHeaderSize(name string, data []byte, width, height int) []byte {
	data = slices.Clone(data)
	switch filepath.Ext(name) {
	case ".png":
		binary.BigEndian.PutUint64(data[16:], uint64(width)<<32|uint64(height))
		binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	case ".jpg":
		at := max(bytes.Index(data, []byte("\xff\xc0")), bytes.Index(data, []byte("\xff\xc2")))
		binary.BigEndian.PutUint32(data[at+5:], uint32(height<<16|width))
	case ".pgm", ".pfm":
		return bytes.Replace(data, []byte("40 18"), fmt.Appendf(nil, "%d %d", width, height), 1)
	case ".npy":
		return bytes.Replace(data, []byte("(18, 40), }      "), fmt.Appendf(nil, "%-17s", fmt.Sprintf("(%d, %d), }", height, width)), 1)
	case ".imagedump":
		copy(data, encodeInt32s(width, height))
	case ".exr":
		return bytes.ReplaceAll(data, encodeInt32s(0, 0, 39, 17), encodeInt32s(0, 0, width-1, height-1))
	case ".tiff":
		var order binary.AppendByteOrder = binary.LittleEndian
		if data[0] == 'M' {
			order = binary.BigEndian
		}
		for tag, sides := range map[uint16][2]int{tagWidth: {40, width}, tagHeight: {18, height}} {
			entry := order.AppendUint32(order.AppendUint16(order.AppendUint16(nil, tag), 3), 1)
			data = bytes.Replace(data, order.AppendUint16(slices.Clone(entry), uint16(sides[0])), order.AppendUint16(entry, uint16(sides[1])), 1)
		}
	}
	return data
}

func TestWrongSizesInHeadersAreRejectedWithoutAllocating(t *testing.T) {
	for name, data := range readSamples(t, "*.*") {
		for size, cause := range map[[2]int]string{{8000, 8000}: "header is wrong", {60000, 60000}: "limit of 67 megapixels", {40, 0}: ""} {
			modified := withHeaderSize(name, data, size[0], size[1])
			if bytes.Equal(modified, data) { // the header is compressed
				continue
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := decodeBytes(modified, name)
			runtime.ReadMemStats(&after)
			if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), cause) || used > 1<<20 {
				t.Errorf("%s as %v took %d bytes and gave: %v", name, size, used, err)
			}
		}
		for _, size := range [][2]int{{40, 90}, {200, 18}} {
			if modified := withHeaderSize(name, data, size[0], size[1]); !bytes.Equal(modified, data) {
				if _, err := decodeBytes(modified, name); err == nil {
					t.Errorf("%s was read as %v", name, size)
				}
			}
		}
	}
}

func TestEncodersRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := sfs.NewMap(rapid.IntRange(1, 40).Draw(t, "width"), rapid.IntRange(1, 40).Draw(t, "height"), rapid.SampledFrom([]int{1, 3}).Draw(t, "channels"))
		step, bits8, bits16 := rapid.IntRange(0, 9999).Draw(t, "step"), make([][]uint8, m.Channels), make([][]uint16, m.Channels)
		for i := range m.Values {
			c, v := i/(m.Width*m.Height), uint16(i*i*step)
			m.Values[i], bits8[c], bits16[c] = float32(v), append(bits8[c], uint8(v)), append(bits16[c], v)
		}
		for name, write := range map[string]func(io.Writer, *sfs.Map) error{
			"a.npy": WriteNPY, "a.pfm": WritePFM, "a.exr": WriteEXR, "a.imagedump": WriteImagedump,
			"8.png":  func(w io.Writer, _ *sfs.Map) error { return WritePNG(w, m.Width, m.Height, bits8...) },
			"16.png": func(w io.Writer, _ *sfs.Map) error { return WritePNG(w, m.Width, m.Height, bits16...) },
		} {
			if name == "a.exr" && m.Channels > 1 {
				continue
			}
			var file bytes.Buffer
			if err := write(&file, m); err != nil {
				t.Fatal(err)
			}
			got, err := decodeBytes(file.Bytes(), name)
			if err != nil || !got.Pixels.SameSize(m) || !slices.EqualFunc(got.Pixels.Values, m.Values, func(a, b float32) bool {
				return a == b || name == "8.png" && a == float32(uint8(int(b)))
			}) {
				t.Fatalf("%s came back changed: %v", name, err)
			}
		}
	})
}

func TestSRGBRoundTrip(t *testing.T) {
	for code := range 256 {
		var got [1]uint8
		if ToSRGB(got[:], []float32{2 * float32(FromSRGB(float64(code)/255))}, 2); int(got[0]) != code {
			t.Errorf("%d came back as %d", code, got[0])
		}
	}
	if grey := FromSRGB(0.5); math.Abs(grey-0.21404) > 1e-5 {
		t.Errorf("mid grey is %v", grey)
	}
}

func TestRasterBeyondAvailableMemoryIsRejected(t *testing.T) {
	info := Info{Width: 8192, Height: 8192, Channels: 1}
	if err := info.validateMemory(500 << 20); err == nil || !strings.Contains(err.Error(), "768 MB of memory, and 500 MB") || info.validateMemory(1<<30) != nil {
		t.Errorf("got %v", err)
	}
}
