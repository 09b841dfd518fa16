// Turns a layer into sRGB colours with the overlays on top. Holes are transparent, and colours
// are multiplied by their opacity.

uniform sampler2DArray values, sensed, mask;
uniform sampler2D colours;
uniform vec2 range;
uniform int edgeWidth;
out vec4 paint;

const vec3 edgeColour = vec3(0.0, 1.0, 0.75), maskColour = vec3(0.3, 0.05, 0.16);

float value(ivec2 p, int channel) { return texelFetch(values, ivec3(p, channel), 0).r; }

// Drivers may compile isnan away, so this looks at the bits.
bool finite(float v) { return (floatBitsToUint(v) & 0x7f800000u) != 0x7f800000u; }

vec4 layer(ivec2 p) {
#ifdef NEEDS_DEPTH
	if (!(depthAt(p) > 0.0)) return vec4(0.0);
#endif
#ifdef CLAY
	return vec4(clay, 1.0);
#else
	if (!finite(value(p, 0))) return vec4(0.0);
#ifdef DEPTHS
	if (value(p, 0) <= 0.0) return vec4(0.0);
#endif
#if defined(NORMALS)
	return vec4(vec3(value(p, 0), -value(p, 1), -value(p, 2)) * 0.5 + 0.5005, 1.0);
#elif defined(RGB)
	vec3 c = clamp((vec3(value(p, 0), value(p, 1), value(p, 2)) - range.x) / (range.y - range.x), 0.0, 1.0);
	return vec4(mix(12.92 * c, 1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, greaterThan(c, vec3(0.0031308))), 1.0);
#else
	float position = clamp((value(p, 0) - range.x) / (range.y - range.x), 0.0, 1.0);
	return texelFetch(colours, ivec2(position * 255.0 + 0.5, 0), 0);
#endif
#endif
}

float sensedAt(ivec2 p) { return texelFetch(sensed, ivec3(clamp(p, ivec2(0), textureSize(sensed, 0).xy - 1), 0), 0).r; }

// An edge is marked on its nearer side, so it is the outline of the object in front.
bool onEdge(ivec2 p) {
	float here = sensedAt(p);
	for (int side = 0; side < 4 && here > 0.0; side++) {
		ivec2 away = (side < 2 ? ivec2(1, 0) : ivec2(0, 1)) * (side % 2 * 2 - 1);
		float z = here;
		for (int i = 1; i <= edgeWidth; i++) {
			float next = sensedAt(p + i * away);
			if (!linked(z, next)) {
				if (next > z || next == 0.0) return true;
				break;
			}
			z = next;
		}
	}
	return false;
}

void main() {
	ivec2 p = ivec2(gl_FragCoord.xy);
	paint = layer(p);
#ifdef MASK
	ivec2 m = ivec2(gl_FragCoord.xy * vec2(textureSize(mask, 0).xy) / vec2(surfaceSize()));
	if (!(texelFetch(mask, ivec3(m, 0), 0).r > 0.0)) paint.rgb = mix(paint.rgb, maskColour * paint.a, 0.62);
#endif
#ifdef EDGES
	if (onEdge(p)) paint = vec4(edgeColour, 1.0);
#endif
}
