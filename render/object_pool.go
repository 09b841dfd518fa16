package render

import (
	"image"
	"slices"
)

// storageSpec describes the memory of a texture or buffer. Objects with equal specs are interchangeable.
type storageSpec struct {
	format int32
	size   image.Point
	planes int
}

// objectPool holds the objects last evicted from the cache. During playback each frame needs new
// objects of the same sizes, and the driver is slow to allocate them.
type objectPool []object

const maxPooledObjects = 8

func (s *objectPool) put(o object) {
	if o.storageSpec == (storageSpec{}) {
		o.delete()
		return
	}
	if *s = append(*s, o); len(*s) > maxPooledObjects {
		(*s)[0].delete()
		*s = slices.Delete(*s, 0, 1)
	}
}

// take returns an object with the given storage, whose content is stale.
func (s *objectPool) take(expected storageSpec) (o object, ok bool) {
	i := slices.IndexFunc(*s, func(o object) bool { return o.storageSpec == expected })
	if i < 0 {
		return o, false
	}
	o = (*s)[i]
	*s = slices.Delete(*s, i, i+1)
	return o, true
}

func (s *objectPool) clear() {
	for _, o := range *s {
		o.delete()
	}
	*s = nil
}
