// Gives the pixel numbers of the two triangles of one grid cell, with the right angle last.
// A triangle whose sides would cross a depth step or a hole is left empty.

uniform int stride;
flat out uvec3 first, second;

// Follows a side pixel by pixel, so that a coarse mesh tears where the fine one does.
bool whole(ivec2 from, ivec2 to) {
	ivec2 along = sign(to - from);
	float z = depthAt(from);
	for (int i = 1; i <= stride; i++) {
		float next = depthAt(min(from + i * along, to));
		if (!linked(z, next)) return false;
		z = next;
	}
	return true;
}

void main() {
	ivec2 size = surfaceSize();
	int columns = (size.x - 2) / stride + 1;
	ivec2 a = stride * ivec2(gl_VertexID % columns, gl_VertexID / columns), d = min(a + stride, size - 1);
	ivec2 b = ivec2(d.x, a.y), c = ivec2(a.x, d.y);
	bool top = whole(a, b), left = whole(a, c), right = whole(b, d), bottom = whole(c, d);
	uvec4 n = uvec4(ivec4(a.y, b.y, c.y, d.y) * size.x + ivec4(a.x, b.x, c.x, d.x));

	first = second = n.xxx;
	if (top && left) first = n.yzx;
	else if (top && right && !bottom) first = n.wxy;
	if (bottom && right) second = n.zyw;
	else if (bottom && left && !top) second = n.xwz;
}
