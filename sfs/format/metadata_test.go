package format

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"math"
	"slices"
	"testing"

	"github.com/klauspost/compress/zlib"

	"github.com/chiaro/chiaro/sfs"
)

type pngChunk struct {
	chunkType string
	data      []byte
}

// encodePNGWithChunks returns a 16-bit PNG with the chunks after its header.
func encodePNGWithChunks(t testing.TB, chunks ...pngChunk) []byte {
	var plain, inserted bytes.Buffer
	err := WritePNG(&plain, 1, 1, []uint16{30000})
	for _, chunk := range chunks {
		if err == nil {
			_, err = pngChunkWriter{&inserted, chunk.chunkType}.Write(chunk.data)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	const headerLength = 33
	return slices.Insert(plain.Bytes(), headerLength, inserted.Bytes()...)
}

func newGammaChunk(gamma uint32) pngChunk {
	return pngChunk{"gAMA", binary.BigEndian.AppendUint32(nil, gamma)}
}

// newICCChunk returns a profile with one tone curve, whose fields after the type are 32-bit words.
func newICCChunk(curveType string, words ...uint32) pngChunk {
	profile := slices.Concat(make([]byte, 128), []byte("\x00\x00\x00\x01kTRC\x00\x00\x00\x90\x00\x00\x00\x20"+curveType+"\x00\x00\x00\x00"))
	for _, word := range words {
		profile = binary.BigEndian.AppendUint32(profile, word)
	}
	data := bytes.NewBufferString("profile\x00\x00")
	compressor := zlib.NewWriter(data)
	_, _ = compressor.Write(profile) // writing to a buffer cannot fail
	_ = compressor.Close()
	return pngChunk{"iCCP", data.Bytes()}
}

var srgbProfile = newICCChunk("para", 3<<16, 157286, 62119, 3417, 5072, 2651)

func TestPNGTransferFollowsChunkPrecedence(t *testing.T) {
	srgb, linear := pngChunk{"sRGB", []byte{0}}, newGammaChunk(100000)
	for name, c := range map[string]struct {
		chunks   []pngChunk
		expected Transfer
	}{
		"none":                  {nil, ""},
		"gAMA after sRGB":       {[]pngChunk{srgb, linear}, SRGB},
		"gAMA of 1/1.8":         {[]pngChunk{newGammaChunk(55556)}, "gamma 1.8"},
		"gAMA of 1/2.2":         {[]pngChunk{newGammaChunk(45455)}, SRGB},
		"iCCP over gAMA":        {[]pngChunk{srgbProfile, linear}, SRGB},
		"linear iCCP":           {[]pngChunk{newICCChunk("curv", 0), srgb}, Linear},
		"iCCP with an exponent": {[]pngChunk{newICCChunk("curv", 1, 461<<16)}, "gamma 1.8"},
		"corrupt iCCP":          {[]pngChunk{{"iCCP", []byte("x\x00\x00y")}, linear}, Linear},
		"cICP":                  {[]pngChunk{{"cICP", []byte{1, 13, 0, 1}}}, SRGB},
		"cICP over iCCP":        {[]pngChunk{srgbProfile, {"cICP", []byte{1, 8, 0, 1}}}, Linear},
	} {
		if raster, err := decodeBytes(encodePNGWithChunks(t, c.chunks...), ""); err != nil || raster.Transfer != c.expected {
			t.Errorf("%s: got %+v, %v; expected %q", name, raster, err, c.expected)
		}
	}
	if actual := Transfer("gamma 1.8").Decoder()(0.5); math.Abs(actual-0.28717) > 1e-5 || cicpTransfer(16).Decoder() != nil {
		t.Errorf("gamma 1.8 decodes 0.5 to %g, or PQ has a decoder", actual)
	}
}

// exifRotate180 is a big-endian TIFF header and one directory with orientation 3.
const exifRotate180 = "MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x03\x00\x00\x00\x00\x00\x00"

func TestOrientationTagIsRead(t *testing.T) {
	plain := readSamples(t, "image.jpg")["image.jpg"]
	for name, data := range map[string][]byte{
		"PNG":  encodePNGWithChunks(t, pngChunk{"eXIf", []byte(exifRotate180)}),
		"JPEG": slices.Insert(plain, 2, []byte("\xff\xe1\x00\x22Exif\x00\x00"+exifRotate180)...),
	} {
		if raster, err := decodeBytes(data, ""); err != nil || raster.Orientation != 3 {
			t.Errorf("%s: got %+v, %v", name, raster, err)
		}
	}
}

func TestOrientationsMatchTheEXIFSpecification(t *testing.T) {
	stored := &sfs.Map{Width: 3, Height: 2, Channels: 1, Values: []float32{1, 2, 3, 4, 5, 6}}
	for orientation, expected := range map[Orientation][]float32{
		1: {1, 2, 3, 4, 5, 6}, 2: {3, 2, 1, 6, 5, 4}, 3: {6, 5, 4, 3, 2, 1}, 4: {4, 5, 6, 1, 2, 3},
		5: {1, 4, 2, 5, 3, 6}, 6: {4, 1, 5, 2, 6, 3}, 7: {6, 3, 5, 2, 4, 1}, 8: {3, 6, 2, 5, 1, 4},
	} {
		if actual := orientation.Apply(stored); !slices.Equal(actual.Values, expected) || (actual.Width == 2) != (orientation >= 5) {
			t.Errorf("orientation %d gave %+v", orientation, actual)
		}
	}
}

func TestMotionJPEGUsesStandardHuffmanTables(t *testing.T) {
	bounds := image.Rect(0, 0, 24, 16)
	grey, colour := image.NewGray(bounds), image.NewRGBA(bounds)
	for i := range colour.Pix {
		colour.Pix[i], grey.Pix[i/4] = uint8(i*7), uint8(i*3)
	}
	for _, source := range []image.Image{grey, colour} {
		var encoded bytes.Buffer
		if err := jpeg.Encode(&encoded, source, nil); err != nil {
			t.Fatal(err)
		}
		data := encoded.Bytes()
		start := bytes.Index(data, []byte{0xff, 0xc4})
		stripped := slices.Delete(slices.Clone(data), start, start+2+int(binary.BigEndian.Uint16(data[start+2:])))
		expected, _ := decodeBytes(data, "")
		if actual, err := decodeBytes(stripped, ""); err != nil || !slices.Equal(actual.Pixels.Values, expected.Pixels.Values) {
			t.Errorf("%T without Huffman tables: %v", source, err)
		}
	}
}
