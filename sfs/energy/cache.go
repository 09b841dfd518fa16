package energy

import (
	"sync"

	"github.com/chiaro/chiaro/sfs/compute"
)

// cacheEntry is one named value of a frame's cache.
type cacheEntry[K comparable, V any] struct {
	mutex   sync.Mutex
	isBuilt bool
	key     K
	value   V
	images  ImageSet
}

func (e *cacheEntry[K, V]) Release() { e.images.Release() }

type releaser interface{ Release() }

// Cached returns the value that is stored with the inputs under a name, calling build if there is
// none or if it was built for another key. The value's device images survive changes of weights,
// parameters and minimiser; build's other images are released. Put each parameter that build reads
// into the key.
//
// A change of key releases the old value, so only stages may use more than one key for a name.
func Cached[K comparable, V any](in *Inputs, name string, key K, build func(*compute.Scope) V) V {
	stored, _ := in.cache.LoadOrStore(name, new(cacheEntry[K, V]))
	entry := stored.(*cacheEntry[K, V])
	entry.mutex.Lock()
	defer entry.mutex.Unlock()
	if !entry.isBuilt || entry.key != key {
		entry.images.Release()
		scope := in.Scope()
		defer scope.Close()
		entry.isBuilt, entry.key, entry.value = true, key, build(scope)
		entry.images = RetainImages(entry.value)
	}
	return entry.value
}
