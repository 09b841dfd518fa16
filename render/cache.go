package render

import (
	"cmp"
	"maps"
	"slices"
)

// cache is a least-recently-used cache with a budget in bytes. Accesses are grouped in generations,
// and eviction happens only at the end of one. The zero cache is empty.
type cache[K comparable, V any] struct {
	entries    map[K]*entry[V]
	generation int
	bytes      int64
}

type entry[V any] struct {
	value      V
	bytes      int64
	generation int
}

func (c *cache[K, V]) get(key K) (value V, ok bool) {
	e, ok := c.entries[key]
	if !ok {
		return value, false
	}
	e.generation = c.generation
	return e.value, true
}

// put adds a value under a key that the cache does not hold.
func (c *cache[K, V]) put(key K, value V, bytes int64) {
	if c.entries == nil {
		c.entries = map[K]*entry[V]{}
	}
	c.entries[key] = &entry[V]{value, bytes, c.generation}
	c.bytes += bytes
}

// maxEntries bounds the number of entries, including the objects in the pool.
const maxEntries = 256

// generationsPerFrame is the number of generations in which a window is drawn: one for each pane.
const generationsPerFrame = 4

// endGeneration evicts the oldest entries until the rest fits the budget. The budget is raised to
// generationsPerFrame times the bytes that this generation used.
func (c *cache[K, V]) endGeneration(budget int64, evict func(V)) {
	used := c.bytesUsedSince(c.generation)
	c.generation++
	c.evictTo(max(budget, generationsPerFrame*used), evict)
}

// retainLastFrame evicts the entries that the last generationsPerFrame generations did not use.
func (c *cache[K, V]) retainLastFrame(evict func(V)) {
	c.evictTo(c.bytesUsedSince(c.generation-generationsPerFrame), evict)
}

func (c *cache[K, V]) bytesUsedSince(generation int) (bytes int64) {
	for _, e := range c.entries {
		if e.generation >= generation {
			bytes += e.bytes
		}
	}
	return bytes
}

// evictTo evicts the oldest entries until the rest fits the budget.
func (c *cache[K, V]) evictTo(budget int64, evict func(V)) {
	over := func() bool { return c.bytes > budget || len(c.entries) > maxEntries-maxPooledObjects }
	if !over() {
		return
	}
	byAge := func(a, b K) int { return cmp.Compare(c.entries[a].generation, c.entries[b].generation) }
	for _, key := range slices.SortedFunc(maps.Keys(c.entries), byAge) {
		if !over() {
			return
		}
		evict(c.entries[key].value)
		c.bytes -= c.entries[key].bytes
		delete(c.entries, key)
	}
}
