package format

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"maps"
	"slices"
	"strings"
)

const exrSignature = "\x76\x2f\x31\x01"

// Flags in an EXR file's version field.
const (
	exrDeep      = 0x800
	exrMultiPart = 0x1000
)

var errEXRHeader = errors.New("its EXR header is corrupt")

type exrChannel struct {
	name   string
	sample sampleType
}

// exrPart is the header of one image in an EXR file.
type exrPart struct {
	channels      []exrChannel
	compression   byte
	data, display image.Rectangle
	tile          image.Point // zero for scan lines
	chunks        int64       // stated in files with several parts only
}

// readEXRHeaders returns the parts, and where the first part's table of chunks starts.
func readEXRHeaders(file *io.SectionReader) (parts []exrPart, multiPart bool, table int64, err error) {
	header, err := readAt(file, 4, 4)
	if err != nil {
		return nil, false, 0, err
	}
	flags := binary.LittleEndian.Uint32(header)
	if flags&exrDeep != 0 {
		return nil, false, 0, errors.New("it is a deep EXR; save a flat one")
	}
	multiPart = flags&exrMultiPart != 0
	section := io.NewSectionReader(file, 8, min(file.Size()-8, 1<<24))
	r := bufio.NewReader(section)
	for len(parts) < 1024 {
		part, err := readEXRPart(r)
		if err != nil {
			return nil, false, 0, err
		}
		if part.channels != nil {
			parts = append(parts, part)
		}
		if part.channels == nil || !multiPart {
			break
		}
	}
	if parts == nil {
		return nil, false, 0, errEXRHeader
	}
	read, err := section.Seek(0, io.SeekCurrent)
	return parts, multiPart, 8 + read - int64(r.Buffered()), err
}

func readEXRPart(r *bufio.Reader) (p exrPart, err error) {
	for {
		name, err := r.ReadString(0)
		if err != nil || name == "\x00" {
			return p, err
		}
		if _, err := r.ReadString(0); err != nil { // the attribute's type follows from its name
			return p, err
		}
		var size uint32
		if err := binary.Read(r, binary.LittleEndian, &size); err != nil {
			return p, err
		}
		var value bytes.Buffer
		if _, err := io.CopyN(&value, r, int64(size)); err != nil {
			return p, err
		}
		if err := p.set(name[:len(name)-1], value.Bytes()); err != nil {
			return p, err
		}
	}
}

// int32At returns the i-th little-endian int32 of b.
func int32At(b []byte, i int) int { return int(int32(binary.LittleEndian.Uint32(b[4*i:]))) }

func (p *exrPart) set(name string, value []byte) error {
	if len(value) < map[string]int{"compression": 1, "dataWindow": 16, "displayWindow": 16, "tiles": 9, "chunkCount": 4}[name] {
		return errEXRHeader
	}
	box := func() image.Rectangle {
		return image.Rectangle{Min: image.Pt(int32At(value, 0), int32At(value, 1)), Max: image.Pt(int32At(value, 2)+1, int32At(value, 3)+1)}
	}
	switch name {
	case "channels":
		return p.setChannels(value)
	case "compression":
		p.compression = value[0]
	case "dataWindow":
		p.data = box()
	case "displayWindow":
		p.display = box()
	case "tiles":
		if p.tile = image.Pt(int32At(value, 0), int32At(value, 1)); p.tile.X < 1 || p.tile.Y < 1 {
			return errEXRHeader
		}
	case "chunkCount":
		p.chunks = int64(int32At(value, 0))
	}
	return nil
}

func (p *exrPart) setChannels(list []byte) error {
	for len(list) > 1 {
		name, rest, _ := bytes.Cut(list, []byte{0})
		if len(rest) < 16 || len(p.channels) >= 1024 {
			return errEXRHeader
		}
		sample, known := map[int]sampleType{0: {kind: 'u', size: 4}, 1: {kind: 'f', size: 2}, 2: float32Sample}[int32At(rest, 0)]
		if !known {
			return errEXRHeader
		}
		if int32At(rest, 2) != 1 || int32At(rest, 3) != 1 {
			return fmt.Errorf("its channel %.40q is subsampled; save the EXR as RGB", name)
		}
		p.channels, list = append(p.channels, exrChannel{string(name), sample}), rest[16:]
	}
	return nil
}

// find returns the index of the channel with the given name, or -1.
func (p *exrPart) find(name string) int {
	return slices.IndexFunc(p.channels, func(c exrChannel) bool { return c.name == name })
}

// selectEXRChannels returns the part and the channels in it that options select. The red, green
// and blue of a layer count as one choice, named like "ViewLayer.Combined.RGB".
func selectEXRChannels(parts []exrPart, options DecodeOptions) (part int, channels []int, name string, err error) {
	type choice struct {
		part     int
		channels []int
	}
	var names []string
	choices := map[string]choice{}
	for i, p := range parts {
		for k, c := range p.channels {
			choices[c.name] = choice{i, []int{k}}
			layer := c.name[:strings.LastIndexByte(c.name, '.')+1]
			rgb := []int{p.find(layer + "R"), p.find(layer + "G"), p.find(layer + "B")}
			switch {
			case c.name == options.Channel || c.name != layer+"A" && (slices.Contains(rgb, -1) || !slices.Contains(rgb, k)):
				names = append(names, c.name)
			case k == rgb[0]:
				names, choices[layer+"RGB"] = append(names, layer+"RGB"), choice{i, rgb}
			}
		}
	}
	is := func(words ...string) func(string) bool {
		return func(name string) bool { return slices.Contains(words, name) }
	}
	has := func(word string) func(string) bool {
		return func(name string) bool { return strings.Contains(name, word) }
	}
	rules := []func(string) bool{is("rgb"), has("combined.rgb"), is("y", "v"), has(".rgb")}
	if options.PreferDepth {
		rules = []func(string) bool{has("depth.z"), has("depth"), is("z"), is("v", "y"), is("rgb")}
	}
	if len(names) == 0 { // only alpha
		names = slices.Sorted(maps.Keys(choices))
	}
	if name, err = selectChannel("channel", names, options, rules...); err != nil {
		return 0, nil, "", err
	}
	part, channels = choices[name].part, choices[name].channels
	alpha := parts[part].find(name[:strings.LastIndexByte(name, '.')+1] + "A")
	if alpha >= 0 && !options.PreferDepth && !slices.Contains(channels, alpha) {
		channels = append(channels, alpha)
	}
	return part, channels, name, nil
}
