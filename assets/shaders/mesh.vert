// Lifts the pixel whose number is the vertex's to its point in space.

uniform mat4 toClip;
out vec2 place; // in the surface, from 0 to 1
#ifdef WIRE
out vec2 pixel;
flat out vec2 corner; // the face's right angle
#endif

void main() {
	ivec2 size = surfaceSize(), p = ivec2(gl_VertexID % size.x, gl_VertexID / size.x);
	place = (vec2(p) + 0.5) / vec2(size);
#ifdef WIRE
	pixel = corner = vec2(p);
#endif
	gl_Position = toClip * vec4(point(vec2(p), texelFetch(depth, ivec3(p, 0), 0).r), 1.0);
}
