package format

import (
	"bufio"
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/jpeg"
	"io"
	"sync"

	"github.com/chiaro/chiaro/sfs"
)

func openJPEG(source rasterSource) (rasterDecoder, error) {
	r := source.SectionReader
	rewind := func() *bufio.Reader { return bufio.NewReaderSize(io.NewSectionReader(r, 0, r.Size()), 1<<16) }
	config, err := jpeg.DecodeConfig(rewind())
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return rasterDecoder{}, errTruncated
	} else if err != nil {
		return rasterDecoder{}, corruptionError("JPEG", err)
	}
	info := uint8Sample.info("JPEG", config.Width, config.Height, 3)
	if config.ColorModel == color.GrayModel {
		info.Channels = 1
	}
	info.Orientation = readJPEGOrientation(rewind())
	// A block of 64 pixels takes at least one bit.
	if err := info.validatePayloadSize(r.Size(), 64*8*int64(info.Channels)); err != nil {
		return rasterDecoder{}, err
	}
	return rasterDecoder{info, func() (*sfs.Map, error) {
		if err := walkJPEG(rewind(), func(byte, []byte) bool { return true }); err != nil {
			return nil, err
		}
		decoded, err := jpeg.Decode(io.MultiReader(bytes.NewReader(jpegPreamble()), io.NewSectionReader(r, 2, r.Size()-2)))
		if err != nil {
			return nil, corruptionError("JPEG", err)
		}
		return fromImage(decoded), nil
	}}, nil
}

// jpegPreamble returns the start-of-image marker and the standard Huffman tables (ITU-T T.81, K.3),
// which Motion JPEG frames omit. A file's own tables override them. The segment is taken from the
// output of image/jpeg, which always uses those tables.
var jpegPreamble = sync.OnceValue(func() []byte {
	var encoded bytes.Buffer
	_ = jpeg.Encode(&encoded, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // writing to a buffer cannot fail
	segment := encoded.Bytes()[bytes.Index(encoded.Bytes(), []byte{0xff, 0xc4}):]
	return append([]byte{0xff, 0xd8}, segment[:2+int(segment[2])<<8+int(segment[3])]...)
})

// readJPEGOrientation reads the first EXIF segment before the pixels.
func readJPEGOrientation(r *bufio.Reader) (orientation Orientation) {
	const application1, startOfScan = 0xe1, 0xda
	_ = walkJPEG(r, func(marker byte, payload []byte) bool { // decoding reports the error
		exif, isEXIF := bytes.CutPrefix(payload, []byte("Exif\x00\x00"))
		if marker != application1 || !isEXIF {
			return marker != startOfScan
		}
		orientation = readEXIFOrientation(io.NewSectionReader(bytes.NewReader(exif), 0, int64(len(exif))))
		return false
	})
	return orientation
}

// walkJPEG follows the markers to the end of the image, so that a truncated file is detected without decoding it.
// It skips segments, which may hold a thumbnail with an end of its own, and stops at one for which visit returns
// false. The reader's buffer must hold 64 KiB.
func walkJPEG(r *bufio.Reader, visit func(marker byte, payload []byte) bool) error {
	const endOfImage = 0xd9
	for {
		if _, err := r.ReadSlice(0xff); errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if err != nil {
			return err
		}
		next, err := r.Peek(3)
		switch {
		case len(next) > 0 && next[0] == endOfImage:
			return nil
		case err != nil:
			return err
		case next[0] < 0xc0 || next[0] == 0xff || next[0] >= 0xd0 && next[0] < endOfImage:
			continue // stuffing, padding, or a marker without a length
		}
		segment, err := r.Peek(1 + int(next[1])<<8 + int(next[2]))
		if err != nil || !visit(segment[0], segment[min(3, len(segment)):]) {
			return err
		}
		_, _ = r.Discard(len(segment)) // it is buffered
	}
}
