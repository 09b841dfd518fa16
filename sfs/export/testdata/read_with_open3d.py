"""Prints what Open3D finds in each mesh or point file, as one line of JSON.

The colour is that of the vertex farthest up and to the left.
"""

import json
import sys

import numpy as np
import open3d as o3d

for path in sys.argv[1:]:
    if "points" in path:
        shape = o3d.io.read_point_cloud(path)
        points, normals, colours, faces = shape.points, shape.normals, shape.colors, []
    else:
        shape = o3d.io.read_triangle_mesh(path)
        points, normals, colours, faces = shape.vertices, shape.vertex_normals, shape.vertex_colors, shape.triangles
    points, normals, corners = np.asarray(points), np.asarray(normals), np.asarray(points)[np.asarray(faces, int).reshape(-1, 3)]
    windings = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    print(
        "found",
        json.dumps(
            dict(
                Vertices=len(np.unique(points, axis=0)),
                Faces=len(faces),
                Low=list(points.min(0)),
                High=list(points.max(0)),
                BackFacing=int(((windings * corners[:, 0]).sum(1) >= 0).sum() + ((normals * points).sum(1) >= 0).sum()),
                Colour=list(colours[np.argmax(points[:, 1] - points[:, 0])]),
            )
        ),
    )
