package manifest

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/json"
	"errors"
	"image/gif"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

// This file identifies outputs that have no manifest entry. Its names and signatures are those of
// format version 1 and do not follow later changes to the writers.

const legacyRunID = "legacy"

var (
	legacyDefaultNames = []string{"mesh.ply", "depth.npy", "normals.png", "albedo.png", "shading.png", "run.json"}
	legacyOptNames     = []string{"opt.SFSSolverParameters", "opt_targetIntensity.imagedump", "opt_targetDepth.imagedump", "opt_initialUnknown.imagedump", "opt_maskEdgeMap.imagedump"}

	// legacySignatures match the start of a file, by its extension.
	legacySignatures = map[string]func() *regexp.Regexp{
		".ply":  lazy.Regexp(`^ply\nformat .*\ncomment made by Chiaro\n`),
		".obj":  lazy.Regexp(`^# made by Chiaro\n`),
		".glb":  lazy.Regexp(`(?s)^glTF.*"generator":"made by Chiaro;`),
		".npy":  lazy.Regexp(`(?s)^.NUMPY.*'<f4'`),
		".png":  lazy.Regexp(`(?s)^.PNG.*IHDR.{8,21}IDATx\x01`),
		".json": lazy.Regexp(`^\{\n  "(version|width)": `),
		".csv":  lazy.Regexp(`^(frame,status,backend,stop_reason,|iteration,round,halvings,)`),
		".svg":  lazy.Regexp(`^<svg xmlns="http://www.w3.org/2000/svg" width="760" .* font-size="12">\n<rect `),
		".txt":  lazy.Regexp(`^# timestamp tx ty tz qx qy qz qw\n`),
	}
)

// readHeader returns the first bytes of a regular file, or nil.
func readHeader(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }() // it was only read
	header, _ := io.ReadAll(io.LimitReader(file, 512))
	return header
}

func hasLegacySignature(path string) bool {
	header, signature := readHeader(path), legacySignatures[filepath.Ext(path)]
	return header != nil && (signature == nil || signature().Match(header))
}

func readJSON[T any](path string, value *T) bool {
	if !hasLegacySignature(path) {
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(content, value) == nil
}

// listLegacyResult returns the files of a result that refine, batch or fuse wrote without a manifest.
func (m *Manifest) listLegacyResult() []string {
	var names []string
	for _, list := range []func() (anchor string, names []string){m.listRunOutputs, m.listBatchOutputs, m.listFusionOutputs} {
		anchor, listed := list()
		anchorInfo, err := os.Stat(anchor)
		if err != nil {
			continue
		}
		for _, name := range listed {
			// A result's files are written together, so a much newer one has been edited.
			path := filepath.Join(m.directory, name)
			info, err := os.Stat(path)
			if err == nil && info.ModTime().Sub(anchorInfo.ModTime()) < time.Minute && filepath.Base(name) == name &&
				m.entries[name] == nil && !slices.Contains(names, name) && hasLegacySignature(path) {
				names = append(names, name)
			}
		}
	}
	return names
}

// AdoptLegacyResult gives a result without a manifest its entries, so that it stays recognisable once
// the record that identifies it is removed.
func AdoptLegacyResult(directory string) error {
	var entries []Entry
	for _, name := range Read(directory).legacyNames() {
		path := filepath.Join(directory, name)
		info, statErr := os.Stat(path)
		checksum, err := computeChecksum(path)
		if err := errors.Join(statErr, err); err != nil {
			return err
		}
		entries = append(entries, Entry{name, info.Size(), checksum, legacyRunID})
	}
	if entries == nil {
		return nil
	}
	return Append(directory, entries)
}

// listRunOutputs returns the outputs that the export options in run.json select.
func (m *Manifest) listRunOutputs() (anchor string, names []string) {
	var run struct {
		Input  map[string]string
		Export *struct{ Only, Also []string }
	}
	anchor = filepath.Join(m.directory, "run.json")
	if m.entries["run.json"] != nil || !readJSON(anchor, &run) || run.Export == nil {
		return "", nil
	}
	names = slices.Concat([]string{"run.json"}, run.Export.Only, run.Export.Also)
	if len(run.Export.Only) == 0 {
		names = append(names, legacyDefaultNames...)
	}
	if slices.Contains(names, "opt") {
		names = append(names, legacyOptNames...)
	}
	// A run.json that was exported alone can lie beside its inputs, which may have an output's name.
	besideInputs := true
	for _, role := range []string{"depth", "image"} {
		_, err := os.Stat(filepath.Join(m.directory, filepath.Base(run.Input[role])))
		besideInputs = besideInputs && err == nil
	}
	for _, path := range run.Input {
		names = slices.DeleteFunc(names, func(name string) bool { return besideInputs && name == filepath.Base(path) })
	}
	return anchor, names
}

// listBatchOutputs returns the outputs in a batch's record of this directory. Such a record also
// lists the user's files that have an output's name, so it counts only if it covers the directory.
func (m *Manifest) listBatchOutputs() (anchor string, names []string) {
	var record struct {
		Version int
		Outputs map[string]int64
	}
	directory, err := filepath.Abs(m.directory)
	anchor = filepath.Join(filepath.Dir(directory), ".records", filepath.Base(directory)+".json")
	if err != nil || !readJSON(anchor, &record) || record.Version != 1 {
		return "", nil
	}
	entries, _ := os.ReadDir(directory) // an unreadable directory has no outputs
	for _, entry := range entries {
		size, listed := record.Outputs[entry.Name()]
		if !listed && !strings.HasPrefix(entry.Name(), ".") {
			return "", nil
		}
		if info, err := entry.Info(); err != nil || info.Size() != size {
			delete(record.Outputs, entry.Name())
		}
	}
	return anchor, slices.Sorted(maps.Keys(record.Outputs))
}

// listFusionOutputs returns the outputs of fuse, if mesh.ply is a fused model.
func (m *Manifest) listFusionOutputs() (anchor string, names []string) {
	anchor = filepath.Join(m.directory, "mesh.ply")
	if m.entries["mesh.ply"] != nil || !bytes.Contains(readHeader(anchor), []byte("\ncomment frame: the world of the camera poses\n")) {
		return "", nil
	}
	return anchor, []string{"mesh.ply", "points.ply", "mesh.obj", "mesh.glb", "trajectory.txt"}
}

// isLegacyStandalone reports whether the file's header alone shows that Chiaro wrote it.
func (m *Manifest) isLegacyStandalone(name string) bool {
	return slices.Contains([]string{".ply", ".obj", ".glb", ".csv", ".svg"}, filepath.Ext(name)) && hasLegacySignature(filepath.Join(m.directory, name))
}

// IsLegacyRendering reports whether path is a PNG or GIF that chiaro render wrote without a manifest.
// It goes by the encoder's fingerprint, which does not tell an output from a generated input.
func IsLegacyRendering(path string) bool {
	if readHeader(path) == nil || Read(filepath.Dir(path)).entries[filepath.Base(path)] != nil {
		return false
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
		content, err := os.ReadFile(path)
		return err == nil && hasRendererPNGEncoding(content)
	case ".gif":
		content, _ := os.ReadFile(path) // decoding fails without it
		animation, err := gif.DecodeAll(bytes.NewReader(content))
		return err == nil && len(animation.Delay) > 1 && animation.Delay[0] == 60 && animation.Delay[len(animation.Delay)-1] == 120
	}
	return false
}

// hasRendererPNGEncoding reports whether content is an 8-bit RGB PNG with no ancillary chunks, the
// fastest zlib level, the Sub filter in every row, and a first IDAT larger than libpng's 8,192 bytes.
func hasRendererPNGEncoding(content []byte) bool {
	const firstIDAT = 33
	order := binary.BigEndian
	if len(content) < firstIDAT+10 || string(content[24:29]) != "\x08\x02\x00\x00\x00" ||
		string(content[firstIDAT+4:firstIDAT+10]) != "IDATx\x01" || order.Uint32(content[firstIDAT:]) <= 8192 {
		return false
	}
	var chunks []io.Reader
	for rest := content[firstIDAT:]; len(rest) >= 12 && string(rest[4:8]) == "IDAT"; {
		length := int(min(int64(order.Uint32(rest)), int64(len(rest)-12)))
		chunks, rest = append(chunks, bytes.NewReader(rest[8:8+length])), rest[12+length:]
	}
	inflated, err := zlib.NewReader(io.MultiReader(chunks...))
	if err != nil {
		return false
	}
	rows := bufio.NewReader(inflated)
	for range order.Uint32(content[20:]) {
		filter, _ := rows.ReadByte() // 0 at the end of the data
		if _, err := rows.Discard(3 * int(order.Uint32(content[16:]))); err != nil || filter != 1 {
			return false
		}
	}
	return true
}
