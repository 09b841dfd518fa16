package voxel

// Key is a block's coordinates in the grid, in blocks.
type Key [3]int32

// Entry is one bucket of a Table.
type Entry struct {
	Key Key
	// SlotNumber is the block's slot plus one, and 0 in a free entry.
	SlotNumber int32
}

// Table assigns slots to blocks in insertion order. It is a hash table with linear probing, which a
// device can search in a copy of its entries. The zero value is empty.
type Table struct {
	Entries []Entry // a power of two of them, at most half in use
	Keys    []Key   // by slot
}

// Index returns where in Entries the key is, or else the free entry where it would go.
// The table must not be empty.
func (t *Table) Index(k Key) int {
	mask := uint32(len(t.Entries) - 1)
	h := uint32(k[0])*0x9e3779b1 + uint32(k[1])*0x85ebca77 + uint32(k[2])*0xc2b2ae3d
	for i := (h ^ h>>15) & mask; ; i = (i + 1) & mask {
		if e := &t.Entries[i]; e.SlotNumber == 0 || e.Key[0] == k[0] && e.Key[1] == k[1] && e.Key[2] == k[2] {
			return int(i)
		}
	}
}

// Slot returns the key's slot, or -1.
func (t *Table) Slot(k Key) int {
	if len(t.Keys) == 0 {
		return -1
	}
	return int(t.Entries[t.Index(k)].SlotNumber) - 1
}

// Add gives the key a slot, unless it has one.
func (t *Table) Add(k Key) {
	if 2*len(t.Keys) >= len(t.Entries) {
		t.Entries = make([]Entry, max(2*len(t.Entries), 256))
		for slot, old := range t.Keys {
			t.Entries[t.Index(old)] = Entry{old, int32(slot + 1)}
		}
	}
	if e := &t.Entries[t.Index(k)]; e.SlotNumber == 0 {
		t.Keys = append(t.Keys, k)
		*e = Entry{k, int32(len(t.Keys))}
	}
}

// Clear empties the table and keeps its memory.
func (t *Table) Clear() {
	clear(t.Entries)
	t.Keys = t.Keys[:0]
}
