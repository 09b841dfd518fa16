package format

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

// allFinite reports whether all values are finite and far from overflowing a float32.
func allFinite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !(math.Abs(v) <= 1e12) })
}

var (
	// decimalCommas matches a row whose commas can only be decimal marks: 525,0;0;319,5
	decimalCommas = lazy.Regexp(`^(?:[\s;]*"?[-+]?\d+(?:,\d+)?(?:[eE][-+]?\d+)?"?[\s;]+){2,}$`)
	sizeWord      = lazy.Regexp(`^\s*(\d+) ?[xX×] ?(\d+)\s*$`)
	comment       = lazy.Regexp(`(?:#|//|%).*`)
	label         = lazy.Regexp(`^\s*(?:[\pL_][\pL\d_ ]*[:=])?\s*(?:(?:\w+\.)?(?:array|tensor|matrix)\()?`)
)

// splitFields splits a row at spaces, commas, semicolons, quotes and brackets, and a size at its "x".
func splitFields(line string) []string {
	if size := sizeWord().FindStringSubmatch(line); size != nil {
		return size[1:]
	}
	if line = strings.ReplaceAll(line, "−", "-"); strings.Contains(line, ",") && decimalCommas().MatchString(line+" ") {
		line = strings.ReplaceAll(line, ",", ".")
	}
	return strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;|"'[]()`+"\x1a\ufeff", r) })
}

// ParseNumbers reads a row of finite numbers that are separated by spaces, commas or semicolons.
func ParseNumbers(line string) ([]float64, error) {
	var values []float64
	for _, word := range splitFields(line) {
		v, err := strconv.ParseFloat(word, 64)
		if err != nil || !allFinite(v) {
			return nil, fmt.Errorf("%.20q is not a finite number", word)
		}
		values = append(values, v)
	}
	return values, nil
}

// isTitle distinguishes a line of text from a malformed row of numbers.
func isTitle(line string) bool {
	all := splitFields(line)
	numbers := 0
	for _, word := range all {
		if strings.ContainsAny(word[:1], "0123456789+-.") {
			numbers++
		}
	}
	return 2*numbers <= len(all) && !unicode.IsDigit([]rune(all[0])[0])
}

// table is rows of numbers, and the words of the last line before them.
type table struct {
	heading []string
	rows    [][]float64
}

// parseTable skips comments, blank lines, labels such as "K =", and titles above the first row.
func parseTable(text string) (t table, err error) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		line = label().ReplaceAllString(comment().ReplaceAllString(line, ""), "")
		values, err := ParseNumbers(line)
		switch {
		case err != nil && t.rows == nil && isTitle(line):
			t.heading = splitFields(strings.ToLower(line))
		case err != nil:
			return t, fmt.Errorf("line %d: %w", number, err)
		case values != nil:
			t.rows = append(t.rows, values)
		}
	}
	return t, nil
}
