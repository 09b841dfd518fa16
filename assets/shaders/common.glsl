// Put in front of every shader. Row 0 of each texture and target is the picture's top row.

uniform vec4 camera; // fx, fy, cx, cy
uniform sampler2DArray depth;

const vec3 clay = vec3(0.93, 0.89, 0.82);

ivec2 surfaceSize() { return textureSize(depth, 0).xy; }

// Beyond the border, the border's depth continues.
float depthAt(ivec2 p) { return texelFetch(depth, ivec3(clamp(p, ivec2(0), surfaceSize() - 1), 0), 0).r; }

vec3 point(vec2 p, float z) { return vec3((p - camera.zw) / camera.xy * z, z); }

// The same rule as sfs.Camera.Linked.
bool linked(float a, float b) {
	return a > 0.0 && b > 0.0 && abs(a - b) * min(camera.x, camera.y) < STEP_SLOPE * min(a, b);
}
