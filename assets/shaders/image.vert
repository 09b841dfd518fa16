// The four corners of a layer that is shown as an image.

uniform vec4 box;   // left, top, right and bottom in clip space
uniform vec4 shown; // the same in the surface, from 0 to 1
out vec2 place;

void main() {
	vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
	place = mix(shown.xy, shown.zw, corner);
	gl_Position = vec4(mix(box.xy, box.zw, corner), 0.0, 1.0);
}
