package input

import (
	"fmt"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

// BindSeparator separates the NAME=FILE entries of Spec.Bind.
const BindSeparator = ";"

// bindingStart matches the start of an entry. A separator that no name follows belongs to a path.
var bindingStart = lazy.Regexp(`(?:^|` + BindSeparator + `)\s*([A-Za-z_]\w*)=`)

// binding gives the file for an input that the user's terms declare.
type binding struct{ name, path string }

func parseBindings(text string) (bindings []binding, err error) {
	matches := bindingStart().FindAllStringSubmatchIndex(text, -1)
	if text != "" && (matches == nil || matches[0][0] > 0) {
		return nil, fmt.Errorf("--bind must be NAME=FILE, not %q", text)
	}
	seen := map[string]bool{}
	for i, match := range matches {
		end := len(text)
		if i+1 < len(matches) {
			end = matches[i+1][0]
		}
		b := binding{text[match[2]:match[3]], text[match[1]:end]}
		if b.path == "" || seen[b.name] {
			return nil, fmt.Errorf("--bind needs exactly one file for %s", b.name)
		}
		bindings, seen[b.name] = append(bindings, b), true
	}
	return bindings, nil
}

// MapBindings returns the spec with convert applied to the path of each entry of Bind.
func (s Spec) MapBindings(convert func(name, path string) string) Spec {
	bindings, err := parseBindings(s.Bind)
	if err != nil { // which Load reports
		return s
	}
	var entries []string
	for _, b := range bindings {
		entries = append(entries, b.name+"="+convert(b.name, b.path))
	}
	s.Bind = strings.Join(entries, BindSeparator)
	return s
}

// convertBinding returns floats as stored and integers scaled to [0, 1], without a transfer function.
func (l *loader) convertBinding(raster *format.Raster) (*sfs.Map, error) {
	m := raster.Pixels
	for i := range m.Values {
		m.Values[i] /= raster.FullScale
	}
	return l.alignMask(m), nil
}
