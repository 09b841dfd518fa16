package format

import (
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/lazy"
	"github.com/chiaro/chiaro/sfs/memory"
)

// Info is the content of a raster's header.
type Info struct {
	Format        string
	Width, Height int
	// Channels is 1 for grey, 2 for grey and alpha, 3 for RGB and 4 for RGBA.
	Channels int
	Bits     int
	Float    bool
	// FullScale is the stored value of full intensity.
	FullScale float32
	// Transfer is the transfer function that the file declares, if any.
	Transfer Transfer
	// Orientation is the EXIF or TIFF orientation tag, or 0 if there is none.
	Orientation Orientation
	// Channel names the channel or array that was selected in a file with several.
	Channel string
}

// Raster is an image or a depth map with its stored values.
type Raster struct {
	Info
	Pixels *sfs.Map
}

// DecodeOptions selects among the channels or arrays of a file.
type DecodeOptions struct {
	PreferDepth bool   // prefer names of depth to names of colour
	Channel     string // the exact name to select
}

// rasterDecoder is a validated header, and the function that decodes the pixels.
type rasterDecoder struct {
	Info
	decode func() (*sfs.Map, error)
}

// rasterSource is an open raster file.
type rasterSource struct {
	*io.SectionReader
	DecodeOptions
	// path and reader locate the sidecar of a format without a header.
	path   string
	reader *Reader
}

// rasterFormat is selected by its signature or, if it has none, by its suffix.
type rasterFormat struct {
	signature func() *regexp.Regexp // matched against the first bytes as Latin-1
	suffixes  []string
	open      func(rasterSource) (rasterDecoder, error)
}

// rasterFormats lists every raster decoder.
var rasterFormats = []rasterFormat{
	{lazy.Regexp(`^\x89PNG\r\n\x1a\n`), []string{".png"}, openPNG},
	{lazy.Regexp(`^\xff\xd8\xff`), []string{".jpg", ".jpeg"}, openJPEG},
	{lazy.Regexp(`^(?:II[*+]\x00|MM\x00[*+])`), []string{".tif", ".tiff"}, openTIFF},
	{lazy.Regexp(`^v/1\x01`), []string{".exr"}, openEXR},
	{lazy.Regexp(`^P[fF]`), []string{".pfm"}, openPFM},
	{lazy.Regexp(`^P[2356]`), []string{".pgm", ".ppm", ".pnm"}, openPNM},
	{lazy.Regexp(`^\x93NUMPY`), []string{".npy"}, openNPY},
	{lazy.Regexp(`^PK\x03\x04`), []string{".npz"}, openNPZ},
	{lazy.Regexp(`^bvx[-12n]`), []string{".depth"}, openRecord3D},
	{lazy.Regexp(`^\d+&\d`), []string{".geometric.bin", ".photometric.bin"}, openCOLMAPArray},
	{nil, []string{".imagedump"}, openImagedump},
	{nil, []string{".raw"}, openRealSenseRaw},
}

const unlimitedBytes = math.MaxInt64

func (f rasterFormat) hasSuffix(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return slices.ContainsFunc(f.suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// HasRasterSuffix reports whether path ends like a file that [ReadRaster] reads.
func HasRasterSuffix(path string) bool {
	return slices.ContainsFunc(rasterFormats, func(f rasterFormat) bool { return f.hasSuffix(path) })
}

// RasterExtensions lists the usual extensions of the files that [ReadRaster] reads.
func RasterExtensions() (extensions []string) {
	for _, f := range rasterFormats {
		for _, suffix := range f.suffixes {
			extensions = append(extensions, filepath.Ext(suffix))
		}
	}
	return slices.Compact(extensions)
}

// ReadRaster reads an image or a depth map in any supported format.
func ReadRaster(path string, options DecodeOptions) (*Raster, error) {
	return new(Reader).ReadRaster(path, options)
}

// ReadRaster reads an image or a depth map in any supported format.
func (r *Reader) ReadRaster(path string, options DecodeOptions) (*Raster, error) {
	return withDecoder(r, path, options, rasterDecoder.decodeRaster)
}

// ReadInfo reads only the header of a raster.
func (r *Reader) ReadInfo(path string, options DecodeOptions) (Info, error) {
	return withDecoder(r, path, options, func(d rasterDecoder) (Info, error) { return d.Info, nil })
}

// withDecoder calls use while the raster is open.
func withDecoder[T any](r *Reader, path string, options DecodeOptions, use func(rasterDecoder) (T, error)) (value T, err error) {
	if videoPath, fragment := SplitFragment(path); isVideo(videoPath) {
		decoder, err := r.openVideoFrame(videoPath, fragment)
		if err == nil {
			value, err = use(decoder)
		}
		return value, annotateError(videoPath, err)
	}
	return readFile(r, path, unlimitedBytes, func(file *io.SectionReader) (T, error) {
		decoder, err := openRaster(rasterSource{file, options, path, r})
		if err != nil {
			return value, err
		}
		return use(decoder)
	})
}

func (d rasterDecoder) decodeRaster() (*Raster, error) {
	if err := d.validateMemory(memory.Available()); err != nil {
		return nil, err
	}
	pixels, err := d.decode()
	if err != nil {
		return nil, err
	}
	d.Channels = pixels.Channels
	return &Raster{d.Info, pixels}, nil
}

func openRaster(source rasterSource) (rasterDecoder, error) {
	header, err := readAt(source.SectionReader, 0, min(source.Size(), 8))
	if err != nil {
		return rasterDecoder{}, err
	}
	var latin1 strings.Builder
	for _, b := range header {
		latin1.WriteRune(rune(b))
	}
	// The first pixels of a headerless file may equal a short signature, so suffixes come first.
	index := slices.IndexFunc(rasterFormats, func(f rasterFormat) bool { return f.signature == nil && f.hasSuffix(source.path) })
	if index < 0 {
		index = slices.IndexFunc(rasterFormats, func(f rasterFormat) bool { return f.signature != nil && f.signature().MatchString(latin1.String()) })
	}
	if index < 0 {
		if err := checkSupported(source.path, header); err != nil {
			return rasterDecoder{}, err
		}
		return rasterDecoder{}, errors.New("it is not a PNG, JPEG, TIFF, EXR, PFM, PGM, PPM, NPY or NPZ file, or another supported raster")
	}
	decoder, err := rasterFormats[index].open(source)
	if err == nil && source.Channel != "" && decoder.Channel == "" {
		err = fmt.Errorf("a %s file has no named channels, so channel %q does not exist", decoder.Format, source.Channel)
	}
	return decoder, err
}

// selectChannel returns options.Channel, or the only name, or the only name accepted by the first rule
// that accepts any. Rules receive names in lower case.
func selectChannel(noun string, names []string, options DecodeOptions, rules ...func(string) bool) (string, error) {
	if options.Channel != "" {
		if !slices.Contains(names, options.Channel) {
			return "", fmt.Errorf("it has no %s %q, only %.40q", noun, options.Channel, names)
		}
		return options.Channel, nil
	}
	for _, rule := range rules {
		if matches := slices.DeleteFunc(slices.Clone(names), func(n string) bool { return !rule(strings.ToLower(n)) }); len(matches) > 0 {
			names = matches
			break
		}
	}
	if len(names) == 1 {
		return names[0], nil
	}
	if options.PreferDepth {
		return "", fmt.Errorf("any %s of %.40q could be the depth; name one with --depth-channel", noun, names)
	}
	return "", fmt.Errorf("any %s of %.40q could be the image; save it in a separate file", noun, names)
}
