package compute

import "sync/atomic"

// DeviceImage is one float32 per pixel in a workspace. It is immutable once written. Retain and
// Release accept nil.
type DeviceImage struct {
	workspace  *Workspace
	buffer     Buffer
	dense      bool // it may hold values outside the active tiles
	references atomic.Int32
}

func (w *Workspace) newImage(dense bool) *DeviceImage {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.references++
	m := &DeviceImage{workspace: w, buffer: w.acquireBuffer(), dense: dense}
	m.references.Store(1)
	return m
}

// Workspace returns the image's workspace.
func (m *DeviceImage) Workspace() *Workspace { return m.workspace }

// Buffer returns the image's buffer, or none for a nil image.
func (m *DeviceImage) Buffer() Buffer {
	if m == nil {
		return 0
	}
	return m.buffer
}

// Retain adds a reference to the image, and returns it.
func (m *DeviceImage) Retain() *DeviceImage {
	if m != nil {
		m.references.Add(1)
	}
	return m
}

// Release drops a reference to the image.
func (m *DeviceImage) Release() {
	if m == nil || m.references.Add(-1) != 0 {
		return
	}
	w := m.workspace
	w.mu.Lock()
	defer w.mu.Unlock()
	w.releaseBuffer(m.buffer, !m.dense || w.isFull)
	m.buffer = 0
	w.dropReference()
}

// Read fills values with whole rows of the image: firstRow and every rowStep-th after it.
func (m *DeviceImage) Read(values []float32, firstRow, rowStep int) {
	m.workspace.WithDevice(func(d Device) error { return d.Read(m.buffer, values, firstRow, rowStep) })
}

// Values returns a copy of the image on the host.
func (m *DeviceImage) Values() []float32 {
	values := make([]float32, m.workspace.Width*m.workspace.Height)
	m.Read(values, 0, 1)
	return values
}

// ListBuffers returns the buffer of each image.
func ListBuffers(images []*DeviceImage) []Buffer {
	list := make([]Buffer, len(images), max(len(images), MaxBuffers))
	for i, m := range images {
		list[i] = m.Buffer()
	}
	return list
}
