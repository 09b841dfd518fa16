package sfs

import (
	"slices"
	"sync"

	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
)

// layerCacheBytes bounds the computed layers that one frame keeps, across all its snapshots. At
// 640x480 that is every layer of two snapshots, so that a probe recomputes nothing.
const layerCacheBytes = 96 << 20

// layerCache holds the layers that were computed last, oldest first.
type layerCache struct {
	sync.Mutex
	entries []cachedLayer
}

type cachedLayer struct {
	snapshot *Snapshot
	name     string
	channels energy.ImageSet
}

// getLayerCache returns the cache that all snapshots of the same inputs share.
func (s *Snapshot) getLayerCache() *layerCache {
	return energy.Cached(s.config.Inputs, "layers", 0, func(*compute.Scope) *layerCache { return new(layerCache) })
}

// retainLayer returns the channels of a layer, which the caller releases.
func (s *Snapshot) retainLayer(l *Layer) energy.ImageSet {
	cache := s.getLayerCache()
	cache.Lock()
	defer cache.Unlock()
	for _, e := range cache.entries {
		if e.snapshot == s && e.name == l.Name {
			return energy.RetainImages(e.channels)
		}
	}
	scope := s.config.Inputs.Scope()
	defer scope.Close()
	channels := s.computeLayer(scope, l)
	cache.entries = append(cache.entries, cachedLayer{s, l.Name, energy.RetainImages(channels)})
	var bytes int64
	for i, e := range slices.Backward(cache.entries) {
		if bytes += int64(len(e.channels)) * scope.ImageBytes(); bytes > layerCacheBytes && i < len(cache.entries)-1 {
			e.channels.Release()
			cache.entries = slices.Delete(cache.entries, i, i+1)
		}
	}
	return energy.RetainImages(channels)
}

// evictLayers drops the snapshot's layers from the cache.
func (s *Snapshot) evictLayers() {
	cache := s.getLayerCache()
	cache.Lock()
	defer cache.Unlock()
	cache.entries = slices.DeleteFunc(cache.entries, func(e cachedLayer) bool {
		if e.snapshot == s {
			e.channels.Release()
		}
		return e.snapshot == s
	})
}
