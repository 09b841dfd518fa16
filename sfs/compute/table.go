package compute

// Table maps [Buffer] handles to a device's allocations. The zero value is an empty table.
type Table[P comparable] struct {
	entries []P
}

// Add returns a handle for the entry, which must not be the zero value.
func (t *Table[P]) Add(entry P) Buffer {
	var none P
	for i, p := range t.entries {
		if p == none {
			t.entries[i] = entry
			return Buffer(i + 1)
		}
	}
	t.entries = append(t.entries, entry)
	return Buffer(len(t.entries))
}

// Get returns an entry, or the zero value for no buffer.
func (t *Table[P]) Get(b Buffer) (entry P) {
	if b != 0 {
		entry = t.entries[b-1]
	}
	return entry
}

// Remove returns an entry and frees its handle.
func (t *Table[P]) Remove(b Buffer) (entry P) {
	entry, t.entries[b-1] = t.entries[b-1], entry
	return entry
}

// Buffers lists the handles in use.
func (t *Table[P]) Buffers() (list []Buffer) {
	var none P
	for i, p := range t.entries {
		if p != none {
			list = append(list, Buffer(i+1))
		}
	}
	return list
}
