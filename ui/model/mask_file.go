package model

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
)

// encodeMask returns a mask as an 8-bit PNG, or nil for a nil mask.
func encodeMask(mask *sfs.Map) ([]byte, error) {
	if mask == nil {
		return nil, nil
	}
	grey := make([]uint8, mask.Width*mask.Height)
	for i := range grey {
		if mask.Values[i] > 0 {
			grey[i] = 255
		}
	}
	var encoded bytes.Buffer
	err := format.WritePNG(&encoded, mask.Width, mask.Height, grey)
	return encoded.Bytes(), err
}

// decodeMask is the inverse of encodeMask. The PNG must have the size of depth.
func decodeMask(encoded []byte, depth *sfs.Map) (*sfs.Map, error) {
	config, err := png.DecodeConfig(bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	if config.Width != depth.Width || config.Height != depth.Height {
		return nil, fmt.Errorf("the mask is %dx%d, but the depth is %dx%d", config.Width, config.Height, depth.Width, depth.Height)
	}
	decoded, err := png.Decode(bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	mask := sfs.NewMap(depth.Width, depth.Height, 1)
	for i := range mask.Values {
		if color.GrayModel.Convert(decoded.At(i%mask.Width, i/mask.Width)) != (color.Gray{}) {
			mask.Values[i] = 1
		}
	}
	return mask, nil
}
