package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-gl/gl/v3.3-core/gl"

	"github.com/chiaro/chiaro/assets"
	"github.com/chiaro/chiaro/sfs"
)

// program is a linked pair of shaders. Its methods apply while it is in use.
type program struct {
	name      uint32
	locations map[string]int32
}

// features lists the macros that select a variant of a program. Variants, unlike branches on
// uniforms, cost a software renderer nothing.
type features []string

func (f features) with(macro string, on bool) features {
	if on {
		return append(f, macro)
	}
	return f
}

// samplers lists the shaders' textures in the order of their units. Each has a unit of its own,
// since GL refuses to draw when samplers of two types share one.
var samplers = []string{"depth", "values", "given", "sensed", "mask", "colours", "paint", "normals"}

// useProgram binds a program, and builds it at its first use. Without a fragment shader, the vertex
// shader's faces are captured by transform feedback.
func (p *glState) useProgram(vertex, fragment string, f features) *program {
	key := strings.Join(append([]string{vertex, fragment}, f...), " ")
	prog, ok := p.programs[key]
	if !ok {
		prog = &program{gl.CreateProgram(), map[string]int32{}}
		if err := prog.build(vertex, fragment, f); err != nil {
			p.fail(fmt.Errorf("the graphics driver cannot build the shaders %q: %w", key, err))
			gl.DeleteProgram(prog.name)
			return prog
		}
		p.programs[key] = prog
	}
	gl.UseProgram(prog.name)
	return prog
}

func (prog *program) build(vertex, fragment string, f features) error {
	if err := prog.attachShader(gl.VERTEX_SHADER, vertex, f); err != nil {
		return err
	}
	if fragment == "" {
		names, free := gl.Strs("first\x00", "second\x00")
		defer free()
		gl.TransformFeedbackVaryings(prog.name, 2, names, gl.INTERLEAVED_ATTRIBS)
	} else if err := prog.attachShader(gl.FRAGMENT_SHADER, fragment, f); err != nil {
		return err
	}
	gl.LinkProgram(prog.name)
	if err := checkStatus(prog.name, gl.LINK_STATUS, gl.GetProgramiv, gl.GetProgramInfoLog); err != nil {
		return err
	}
	gl.UseProgram(prog.name)
	for unit, name := range samplers {
		prog.setInt(name, unit)
	}
	return nil
}

// shaderSource returns the whole text of a shader's variant.
func shaderSource(file string, f features) (string, error) {
	text := fmt.Sprintf("#version 330 core\n#define STEP_SLOPE float(%v)\n", sfs.StepSlope)
	for _, macro := range f {
		text += "#define " + macro + "\n"
	}
	for _, name := range []string{"common.glsl", file} {
		part, err := assets.Shaders.ReadFile("shaders/" + name)
		if err != nil {
			return "", err
		}
		text += string(part)
	}
	return text, nil
}

func (prog *program) attachShader(kind uint32, file string, f features) error {
	text, err := shaderSource(file, f)
	if err != nil {
		return err
	}
	sources, free := gl.Strs(text + "\x00")
	defer free()
	shader := gl.CreateShader(kind)
	defer gl.DeleteShader(shader) // deletion is deferred while it is attached
	gl.ShaderSource(shader, 1, sources, nil)
	gl.CompileShader(shader)
	gl.AttachShader(prog.name, shader)
	return checkStatus(shader, gl.COMPILE_STATUS, gl.GetShaderiv, gl.GetShaderInfoLog)
}

// checkStatus returns the info log as an error if compiling or linking failed.
func checkStatus(name, step uint32, get func(uint32, uint32, *int32), log func(uint32, int32, *int32, *uint8)) error {
	var ok, length int32
	if get(name, step, &ok); ok == gl.TRUE {
		return nil
	}
	text := make([]byte, 1024)
	log(name, int32(len(text)), &length, &text[0])
	return errors.New(strings.TrimSpace(string(text[:length])))
}

// location returns a uniform's location. GL ignores those that a variant does not use.
func (prog *program) location(name string) int32 {
	l, ok := prog.locations[name]
	if !ok {
		l = gl.GetUniformLocation(prog.name, gl.Str(name+"\x00"))
		prog.locations[name] = l
	}
	return l
}

func (prog *program) setInt(name string, v int) { gl.Uniform1i(prog.location(name), int32(v)) }

// set stores a float, a vector or, by rows, a mat4.
func (prog *program) set(name string, values ...float64) {
	var v [16]float32
	for i, value := range values {
		v[i] = float32(value)
	}
	if len(values) == len(v) {
		gl.UniformMatrix4fv(prog.location(name), 1, true, &v[0])
		return
	}
	[]func(int32, int32, *float32){gl.Uniform1fv, gl.Uniform2fv, gl.Uniform3fv, gl.Uniform4fv}[len(values)-1](prog.location(name), 1, &v[0])
}

// bindSampler gives a sampler its texture, and leaves its unit active.
func bindSampler(sampler string, target, texture uint32) {
	gl.ActiveTexture(gl.TEXTURE0 + uint32(slices.Index(samplers, sampler)))
	gl.BindTexture(target, texture)
}
