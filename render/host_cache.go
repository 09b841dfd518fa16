package render

import (
	"sync"
	"weak"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
)

// hostCache holds the data that is needed on the host: sparse samples of layers for their legends,
// and depth maps for picking.
type hostCache struct {
	samples syncCache[chart.Values]
	depths  syncCache[*sfs.Map]
}

const hostBudget = 8 << 20

type hostKey struct {
	snapshot weak.Pointer[sfs.Snapshot]
	layer    *sfs.Layer
}

// syncCache is a cache that is safe for concurrent use.
type syncCache[V any] struct {
	mutex sync.Mutex
	cache cache[hostKey, V]
}

// get returns the value for a layer. On a miss, load returns the value and its size in floats.
func (h *syncCache[V]) get(snapshot *sfs.Snapshot, layer *sfs.Layer, load func() (V, int, error)) (V, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	key := hostKey{weak.Make(snapshot), layer}
	value, ok := h.cache.get(key)
	if !ok {
		var floats int
		var err error
		if value, floats, err = load(); err != nil {
			return value, err
		}
		h.cache.put(key, value, 4*int64(floats))
	}
	h.cache.endGeneration(hostBudget, func(V) {})
	return value, nil
}

func (h *hostCache) layerTexture(snapshot *sfs.Snapshot, layer *sfs.Layer) (chart.Values, error) {
	return h.samples.get(snapshot, layer, func() (chart.Values, int, error) {
		sample, err := snapshot.Sample(layer, chart.SampleStep(snapshot.Width, snapshot.Height))
		if err != nil {
			return nil, 0, err
		}
		return chart.NewValues(layer, sample), len(sample.Values), nil
	})
}

func (h *hostCache) depth(snapshot *sfs.Snapshot, layer *sfs.Layer) (*sfs.Map, error) {
	return h.depths.get(snapshot, layer, func() (*sfs.Map, int, error) {
		depth, err := snapshot.Read(layer)
		return depth, snapshot.Width * snapshot.Height, err
	})
}
