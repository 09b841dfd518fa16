// Packs a surface's normals, from differences that never cross a depth step.

uniform sampler2DArray given;
out vec4 packedNormal;

vec3 tangent(ivec2 p, float z, ivec2 along) {
	ivec2 a = max(p - along, 0), b = min(p + along, surfaceSize() - 1);
	float za = depthAt(a), zb = depthAt(b);
	if (!linked(z, za)) { a = p; za = z; }
	if (!linked(z, zb)) { b = p; zb = z; }
	if (a == b) return vec3(along, 0.0);
	return point(vec2(b), zb / z) - point(vec2(a), za / z);
}

void main() {
	ivec2 p = ivec2(gl_FragCoord.xy);
	float z = depthAt(p);
#ifdef GIVEN
	vec3 n = vec3(texelFetch(given, ivec3(p, 0), 0).r, texelFetch(given, ivec3(p, 1), 0).r, texelFetch(given, ivec3(p, 2), 0).r);
#else
	vec3 n = normalize(cross(tangent(p, z, ivec2(0, 1)), tangent(p, z, ivec2(1, 0))));
#endif
	// A hole is the zero vector, which adds nothing when neighbours are averaged.
	packedNormal = vec4(z > 0.0 ? 0.5 * n + 0.5 : vec3(0.5), 1.0);
}
