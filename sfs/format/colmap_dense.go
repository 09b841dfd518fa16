package format

import (
	"errors"
	"io"
	"strconv"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

var colmapArrayHeader = lazy.Regexp(`^(\d{1,9})&(\d{1,9})&(\d{1,9})&`)

// openCOLMAPArray opens a dense depth or normal map: "width&height&channels&", then planar float32.
func openCOLMAPArray(source rasterSource) (rasterDecoder, error) {
	header, err := readAt(source.SectionReader, 0, min(source.Size(), 32))
	if err != nil {
		return rasterDecoder{}, err
	}
	match := colmapArrayHeader().FindStringSubmatch(string(header))
	if match == nil {
		return rasterDecoder{}, errors.New("its COLMAP header is truncated or corrupt")
	}
	var size [3]int
	for i := range size {
		size[i], _ = strconv.Atoi(match[i+1]) // at most nine digits
	}
	info := float32Sample.info("COLMAP", size[0], size[1], size[2])
	payload := io.NewSectionReader(source, int64(len(match[0])), source.Size()-int64(len(match[0])))
	return rasterDecoder{info, func() (*sfs.Map, error) {
		m, err := readRows(payload, Info{Width: info.Width, Height: info.Height * info.Channels, Channels: 1}, float32Sample)
		if err == nil {
			m.Height, m.Channels = info.Height, info.Channels
		}
		return m, err
	}}, info.validateExactSize(payload.Size())
}
