package format

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

// PIZ compresses a block in three steps: a lookup table that compacts the range of the 16-bit words, a
// Haar wavelet transform of each channel, and Huffman coding with run lengths.

var errPIZ = errors.New("a PIZ block cannot be decoded")

func decompressPIZ(compressed []byte, channels []exrChannel, width, height int) ([]byte, error) {
	const bitmapSize = 1 << 13
	if len(compressed) < 4 {
		return nil, errPIZ
	}
	first, last := int(binary.LittleEndian.Uint16(compressed)), int(binary.LittleEndian.Uint16(compressed[2:]))
	bitmap := max(last-first+1, 0)
	if last >= bitmapSize || len(compressed) < 8+bitmap {
		return nil, errPIZ
	}
	reverseTable := []uint16{0}
	for i, b := range compressed[4:][:bitmap] {
		for ; b != 0; b &= b - 1 {
			if word := 8*(first+i) + bits.TrailingZeros8(b); word != 0 {
				reverseTable = append(reverseTable, uint16(word))
			}
		}
	}

	perPixel := 0
	for _, c := range channels {
		perPixel += c.sample.size / 2
	}
	words := make([]uint16, width*height*perPixel)
	if err := decodeHuffman(words, compressed[8+bitmap:]); err != nil {
		return nil, err
	}

	data, start := make([]byte, 2*len(words)), 0
	for _, c := range channels {
		step := c.sample.size / 2
		plane := words[start*height:][:width*height*step]
		for half := range step {
			invertWavelet(plane[half:], width, height, step, len(reverseTable) > 1<<14)
		}
		for y := range height {
			line := data[2*(y*width*perPixel+start):]
			for x, word := range plane[y*width*step:][:width*step] {
				if int(word) >= len(reverseTable) {
					return nil, errPIZ
				}
				binary.LittleEndian.PutUint16(line[2*x:], reverseTable[word])
			}
		}
		start += width * step
	}
	return data, nil
}

// invertWavelet works in place on words that lie step apart. Words of more than 14 bits were
// transformed in modular arithmetic.
func invertWavelet(words []uint16, width, height, step int, modular bool) {
	pair := func(i, j int) {
		mean, difference := words[i], words[j]
		if modular {
			words[j] = mean - difference>>1
			words[i] = difference + words[j] - 1<<15
		} else {
			words[i] = mean + difference&1 + uint16(int16(difference)>>1)
			words[j] = words[i] - difference
		}
	}
	for gap := 1 << bits.Len(uint(min(width, height))) >> 2; gap >= 1; gap /= 2 {
		right, down := gap*step, gap*step*width
		for y := 0; y+gap <= height; y += 2 * gap {
			for x := 0; x+gap <= width; x += 2 * gap {
				i, wide, tall := (y*width+x)*step, x+2*gap <= width, y+2*gap <= height
				switch {
				case wide && tall:
					pair(i, i+down)
					pair(i+right, i+right+down)
					pair(i, i+right)
					pair(i+down, i+right+down)
				case tall:
					pair(i, i+down)
				case wide:
					pair(i, i+right)
				}
			}
		}
	}
}

// bitReader reads from the highest bit of each byte, and gives zeros past the end.
type bitReader struct {
	data     []byte
	position int // in bits
}

// peekBits returns the next n bits, for n up to 57.
func (r *bitReader) peekBits(n int) uint64 {
	var window [8]byte
	if i := r.position >> 3; i+8 <= len(r.data) {
		window = [8]byte(r.data[i:])
	} else if i < len(r.data) {
		copy(window[:], r.data[i:])
	}
	return binary.BigEndian.Uint64(window[:]) << (r.position & 7) >> (64 - n)
}

func (r *bitReader) readBits(n int) int {
	v := r.peekBits(n)
	r.position += n
	return int(v)
}

const (
	maxCodeLength = 58
	lookupBits    = 12
)

// huffmanCode is canonical, with the longest codes taking the lowest numbers.
type huffmanCode struct {
	symbols [maxCodeLength + 1][]int32 // by length
	first   [maxCodeLength + 1]uint64
	lookup  [1 << lookupBits]int32 // symbol<<6 | length, for the short codes
}

func readHuffmanCode(r *bitReader, lowest, highest int) (*huffmanCode, error) {
	h := new(huffmanCode)
	for symbol := lowest; symbol <= highest; symbol++ {
		switch length := r.readBits(6); {
		case length == 63:
			symbol += r.readBits(8) + 5
		case length > maxCodeLength:
			symbol += length - maxCodeLength
		case length > 0:
			h.symbols[length] = append(h.symbols[length], int32(symbol))
		}
	}
	for length, next := maxCodeLength, uint64(0); length > 0; length-- {
		h.first[length] = next
		if next += uint64(len(h.symbols[length])); next > 1<<length {
			return nil, errPIZ
		}
		next /= 2
	}
	for length := 1; length <= lookupBits; length++ {
		for i, symbol := range h.symbols[length] {
			entries := h.lookup[(int(h.first[length])+i)<<(lookupBits-length):][:1<<(lookupBits-length)]
			for k := range entries {
				entries[k] = symbol<<6 | int32(length)
			}
		}
	}
	return h, nil
}

// next returns the next symbol, or -1.
func (h *huffmanCode) next(r *bitReader) int {
	if entry := h.lookup[r.peekBits(lookupBits)]; entry != 0 {
		r.position += int(entry & 63)
		return int(entry >> 6)
	}
	for length := lookupBits + 1; length < maxCodeLength; length++ {
		if i := r.peekBits(length) - h.first[length]; i < uint64(len(h.symbols[length])) {
			r.position += length
			return int(h.symbols[length][i])
		}
	}
	return -1
}

func decodeHuffman(words []uint16, compressed []byte) error {
	if len(compressed) < 20 {
		return errPIZ
	}
	lowest, repeat := int32At(compressed, 0), int32At(compressed, 1) // the highest symbol repeats the last word
	if lowest < 0 || repeat > 1<<16 {
		return errPIZ
	}
	r := &bitReader{data: compressed[20:]}
	code, err := readHuffmanCode(r, lowest, repeat)
	if err != nil {
		return err
	}
	r.position = (r.position + 7) &^ 7
	end := r.position + int32At(compressed, 3)
	for i := 0; i < len(words); {
		switch symbol := code.next(r); symbol {
		case -1:
			return errPIZ
		case repeat:
			count := r.readBits(8)
			if i == 0 || i+count > len(words) || r.position > 8*len(r.data) {
				return errPIZ
			}
			for ; count > 0; count, i = count-1, i+1 {
				words[i] = words[i-1]
			}
		default:
			words[i], i = uint16(symbol), i+1
		}
	}
	if r.position != end {
		return errEXRLength
	}
	return nil
}
