package format

import (
	"fmt"

	"github.com/chiaro/chiaro/sfs"
)

// The size of the largest raster that is read.
const (
	MaxPixels = 1 << 26
	MaxSide   = sfs.MaxSide
)

// validateSize rejects a raster that is empty or exceeds the limits.
func (i Info) validateSize() error {
	switch {
	case i.Width < 1 || i.Height < 1:
		return fmt.Errorf("its header gives the size %dx%d, which has no pixels", i.Width, i.Height)
	case i.Width > MaxSide || i.Height > MaxSide || int64(i.Width)*int64(i.Height) > MaxPixels:
		return fmt.Errorf("its size %dx%d exceeds the limit of %d megapixels and %d pixels per side",
			i.Width, i.Height, MaxPixels/1_000_000, MaxSide)
	case i.Channels < 1 || i.Channels > 4:
		return fmt.Errorf("it has %d channels, expected 1 to 4", i.Channels)
	}
	return nil
}

// validateMemory rejects a raster whose decoding and conversion would exceed availableBytes.
func (i Info) validateMemory(availableBytes int64) error {
	const bytesPerSample = 3 * 4 // the decoder's buffer, the float32 map and one transformed copy
	if required := bytesPerSample * int64(i.Width) * int64(i.Height) * int64(i.Channels); required > availableBytes {
		return fmt.Errorf("decoding its %dx%d pixels needs about %d MB of memory, and %d MB are available; raise the limit or reduce the file",
			i.Width, i.Height, required>>20, availableBytes>>20)
	}
	return nil
}

// deflateRatio is the highest compression ratio of deflate.
const deflateRatio = 1032

// validatePayloadSize is validateSize, and also rejects a raster whose pixels need more than
// payloadBytes at the compression ratio maxRatio.
func (i Info) validatePayloadSize(payloadBytes, maxRatio int64) error {
	if err := i.validateSize(); err != nil {
		return err
	}
	if int64(i.Width)*int64(i.Height)*int64(i.Channels*i.Bits)/8/maxRatio > payloadBytes {
		return i.errTooShort()
	}
	return nil
}

func (i Info) errTooShort() error {
	return fmt.Errorf("it holds fewer pixels than the %dx%d in its header: the file is truncated or the header is wrong", i.Width, i.Height)
}

func (i Info) errTooLong() error {
	return fmt.Errorf("it holds more pixels than the %dx%d in its header: the header is wrong", i.Width, i.Height)
}

// validateExactSize is validateSize, and also requires uncompressed pixels to fill payloadBytes. A
// trailing line ending is allowed.
func (i Info) validateExactSize(payloadBytes int64) error {
	if err := i.validatePayloadSize(payloadBytes, 1); err != nil {
		return err
	}
	if payloadBytes > int64(i.Width)*int64(i.Height)*int64(i.Channels*i.Bits/8)+2 {
		return i.errTooLong()
	}
	return nil
}
