package ir

import "fmt"

// Fused is a program whose passes can run interleaved, row by row. Its passes are expanded, and the
// Index of a load or a store selects one of Images.
type Fused struct {
	Passes []Pass
	Images []Image
}

// Image is either a buffer of the caller, or an intermediate that one pass writes and later ones read.
type Image struct {
	// Buffer is the index of the caller's buffer, or None for an intermediate.
	Buffer int
	// Writer is the index of the pass that stores the image, or None for an input.
	Writer int
}

// None is the index of no buffer or pass.
const None = -1

// Fuse gives each value that passes from one pass to another its own intermediate image. It fails unless
// a buffer that is both read and overwritten is so only in the last pass, at offset 0.
func (p *Program) Fuse() (*Fused, error) {
	f := &Fused{}
	addImage := func(buffer, writer int) int {
		f.Images = append(f.Images, Image{buffer, writer})
		return len(f.Images) - 1
	}
	lastReaders := map[int]int{} // by buffer
	for level, pass := range p.Passes {
		for _, i := range pass {
			if i.Op == Load {
				lastReaders[i.Index] = level
			}
		}
	}
	sources, isShared := map[int]int{}, map[int]bool{} // by buffer; shared inputs are read at other pixels
	for level, pass := range p.Passes {
		pass = pass.Expand()
		for k := range pass {
			i := &pass[k]
			if i.Op != Load && i.Op != Store {
				continue
			}
			buffer := i.Index
			source, hasSource := sources[buffer]
			switch {
			case i.Op == Load:
				if !hasSource {
					source = addImage(buffer, None)
				}
				i.Index, sources[buffer] = source, source
				isShared[buffer] = isShared[buffer] || level < len(p.Passes)-1 || [4]int{i.DX, i.DY, i.StridedX, i.StridedY} != [4]int{}
			case buffer >= p.FirstScratch:
				i.Index = addImage(None, level)
				sources[buffer] = i.Index
			case hasSource && isShared[buffer]:
				return nil, fmt.Errorf("pass %d overwrites buffer %d, which is read at an offset or before the last pass", level, buffer)
			case hasSource:
				i.Index, f.Images[source].Writer = source, level
			default:
				if i.Index = addImage(buffer, level); lastReaders[buffer] > level {
					sources[buffer] = addImage(None, level)
					pass = append(pass, Instruction{Op: Store, Operands: i.Operands, Index: sources[buffer]})
				}
			}
		}
		f.Passes = append(f.Passes, pass)
	}
	return f, nil
}
