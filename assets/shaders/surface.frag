// Colours and lights one point of a mesh or an image. Normals come from a texture, so a coarse
// mesh keeps all the detail.

uniform sampler2D paint, normals;
uniform vec3 lamp, halfway, eye; // in the surface's frame; the lamp's length is its strength
uniform vec3 ground;             // what shows through holes
uniform float relief;            // how much the light changes the colours, from 0 to 1
uniform float stride;
uniform vec2 texels, magnified;
in vec2 place;
#ifdef WIRE
in vec2 pixel;
flat in vec2 corner;
#endif
out vec4 colour;

float brightness(vec3 n) {
	float sheen = max(dot(n, halfway), 0.0);
	sheen *= sheen; sheen *= sheen; sheen *= sheen; sheen *= sheen;
	// A weak light from the eye keeps the shape readable where the lamp does not reach.
	float light = 0.1 + 0.15 * abs(dot(n, eye)) + max(dot(n, lamp), 0.0) + 0.12 * sheen;
	return light * inversesqrt(1.0 + 0.45 * light * light * light);
}

void main() {
	vec2 at = place;
#ifdef SQUARES
	// Enlarged pixels stay squares, blended over one picture pixel where they meet.
	vec2 p = place * texels, seam = floor(p + 0.5);
	at = (seam + clamp((p - seam) * magnified, -0.5, 0.5)) / texels;
#endif
#ifdef CLAY
	vec4 c = vec4(clay, 1.0);
#else
	vec4 c = texture(paint, at);
#endif
#ifdef LIT
	vec3 n = texture(normals, at).xyz - 0.5;
	c.rgb *= mix(1.0, brightness(n * inversesqrt(dot(n, n) + 1e-9)), relief);
#endif
	c.rgb += (1.0 - c.a) * ground;
#ifdef MESH
	if (!gl_FrontFacing) c.rgb *= vec3(0.4, 0.43, 0.52);
#endif
#ifdef WIRE
	vec2 leg = abs(pixel - corner) / stride;
	vec3 weights = vec3(leg, 1.0 - leg.x - leg.y), width = fwidth(weights);
	vec3 away = weights / max(width, 1e-9);
	// Where faces are smaller than their lines, the lines grow faint and the shape stays readable.
	float ink = mix(0.8, 0.3, smoothstep(0.1, 0.6, max(width.x, width.y)));
	c.rgb = mix(c.rgb, vec3(0.03, 0.08, 0.16), ink * (1.0 - smoothstep(0.2, 1.1, min(away.x, min(away.y, away.z)))));
#endif
	colour = vec4(c.rgb, 1.0);
}
