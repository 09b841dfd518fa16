package export

import (
	"context"
	"io"
	"runtime"
	"slices"

	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// recordSpan is the number of records that one task encodes.
const recordSpan = 8192

// writeSpans writes count records in order. appendSpan encodes those in [begin, end); its calls run on all
// cores, while earlier spans are being written.
func writeSpans(w io.Writer, count int, appendSpan func(dst []byte, begin, end int) []byte) error {
	buffers := make([][]byte, runtime.GOMAXPROCS(0)+1)
	for encoded := range parallel.Ordered(context.Background(), parallel.Count(count, recordSpan), len(buffers)-1, func(_ context.Context, span int) []byte {
		buffer := &buffers[span%len(buffers)]
		*buffer = appendSpan((*buffer)[:0], span*recordSpan, min((span+1)*recordSpan, count))
		return *buffer
	}) {
		if _, err := w.Write(encoded); err != nil {
			return err
		}
	}
	return nil
}

// writeRecords is [writeSpans] for records of any length, which appendRecord encodes one at a time.
func writeRecords(w io.Writer, count int, appendRecord func(dst []byte, i int) []byte) error {
	return writeSpans(w, count, func(dst []byte, begin, end int) []byte {
		for i := begin; i < end; i++ {
			dst = appendRecord(dst, i)
		}
		return dst
	})
}

// writeFixedRecords is [writeSpans] for records of recordSize bytes, which fill writes from the record first on.
func writeFixedRecords(w io.Writer, count, recordSize int, fill func(dst []byte, first int)) error {
	return writeSpans(w, count, func(dst []byte, begin, end int) []byte {
		dst = slices.Grow(dst, (end-begin)*recordSize)[:(end-begin)*recordSize]
		fill(dst, begin)
		return dst
	})
}
