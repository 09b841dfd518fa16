package format

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	"gopkg.in/ini.v1"

	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

var (
	iniSection = lazy.Regexp(`^\[\pL[^\[\],]*\]\s*(?:[#;].*)?$`)
	iniPair    = lazy.Regexp(`^[\pL_][\w. -]*=`)
	// continuedList matches a bracketed list that spans lines, which only YAML can parse.
	continuedList = lazy.Regexp(`=[ \t]*\[[^\n]*[^\]\s][ \t]*\n`)
)

// isINI reports whether the first statement is a section heading or "key = value".
func isINI(text string) bool {
	for _, line := range contentLines(cStyleComment().ReplaceAllString(text, "")) {
		if line[0] != ';' {
			return (iniSection().MatchString(line) || iniPair().MatchString(line)) && !continuedList().MatchString(text)
		}
	}
	return false
}

// parseINI returns the file with lower-case keys.
func parseINI(text string) (*ini.File, error) {
	options := ini.LoadOptions{InsensitiveKeys: true, AllowShadows: true, SpaceBeforeInlineComment: true, AllowBooleanKeys: true, IgnoreContinuation: true}
	text = bareKey().ReplaceAllString(cStyleComment().ReplaceAllString(text, ""), "$1=$2")
	file, err := ini.LoadSources(options, []byte(text))
	if err != nil {
		return nil, fmt.Errorf("it appears to be INI, but is malformed: %.100s", strings.TrimSpace(err.Error()))
	}
	return file, nil
}

// iniNumbers returns the numbers of a key, which must exist.
func iniNumbers(section *ini.Section, keys ...string) (values []float64, err error) {
	for _, key := range keys {
		parsed, err := ParseNumbers(section.Key(key).Value())
		if err != nil || parsed == nil {
			return nil, fmt.Errorf("%q is missing or not numeric", key)
		}
		values = append(values, parsed...)
	}
	return values, nil
}

// iniToYAML returns a mapping of the keys outside sections, with a nested mapping for each section.
func iniToYAML(file *ini.File) *yaml.Node {
	scalar := func(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }
	root := &yaml.Node{Kind: yaml.MappingNode}
	for _, section := range file.Sections() {
		mapping := root
		if section.Name() != ini.DefaultSection {
			mapping = &yaml.Node{Kind: yaml.MappingNode}
			root.Content = append(root.Content, scalar(section.Name()), mapping)
		}
		for _, key := range section.Keys() {
			for _, value := range key.ValueWithShadows() {
				node := scalar(value)
				if len(splitFields(value)) > 2 || strings.HasPrefix(value, "[") {
					node = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{node}}
				}
				mapping.Content = append(mapping.Content, scalar(key.Name()), node)
			}
		}
	}
	return root
}
