package energy

import (
	"reflect"

	"github.com/chiaro/chiaro/sfs/compute"
)

// ImageSet owns one reference to each of its device images.
type ImageSet []*compute.DeviceImage

// RetainImages adds a reference to every device image in a value: in its fields, arrays, slices,
// maps and interfaces, at any depth. It follows no other pointer.
func RetainImages[T any](value T) (set ImageSet) {
	set.collect(reflect.ValueOf(value))
	return set
}

func (set *ImageSet) collect(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if v.Type() == reflect.TypeFor[*compute.DeviceImage]() && !v.IsNil() {
			// Value.Interface refuses unexported fields.
			*set = append(*set, (*compute.DeviceImage)(v.UnsafePointer()).Retain())
		}
	case reflect.Interface:
		set.collect(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			set.collect(v.Field(i))
		}
	case reflect.Array, reflect.Slice:
		if isNumber := v.Type().Elem().Kind() <= reflect.Complex128; !isNumber {
			for i := range v.Len() {
				set.collect(v.Index(i))
			}
		}
	case reflect.Map:
		for _, element := range v.Seq2() {
			set.collect(element)
		}
	}
}

// Release drops the set's references.
func (set ImageSet) Release() {
	for _, image := range set {
		image.Release()
	}
}
