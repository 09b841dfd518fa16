package model

import "slices"

// maxUndoSteps is the number of changes that can be undone.
const maxUndoSteps = 100

// NoMerge is the merge key of a change that is always an undo step of its own.
const NoMerge = ""

// undoStack holds the earlier and later values of an edited value. Its zero value is empty.
type undoStack[T any] struct {
	past, future []T
	mergeKey     string
}

// push records the value before a change, unless the previous change had the same mergeKey.
func (u *undoStack[T]) push(previous T, mergeKey string) {
	if mergeKey == NoMerge || mergeKey != u.mergeKey {
		u.past = append(u.past, previous)
		u.past = slices.Delete(u.past, 0, max(0, len(u.past)-maxUndoSteps))
	}
	u.future, u.mergeKey = nil, mergeKey
}

func (u *undoStack[T]) endMerge() { u.mergeKey = NoMerge }

func (u *undoStack[T]) undo(current T) (T, bool) { return u.transfer(&u.past, &u.future, current) }

func (u *undoStack[T]) redo(current T) (T, bool) { return u.transfer(&u.future, &u.past, current) }

// transfer pops from source and pushes current on destination.
func (u *undoStack[T]) transfer(source, destination *[]T, current T) (T, bool) {
	last := len(*source) - 1
	if last < 0 {
		return current, false
	}
	value := (*source)[last]
	*source, *destination, u.mergeKey = slices.Delete(*source, last, last+1), append(*destination, current), NoMerge
	return value, true
}
