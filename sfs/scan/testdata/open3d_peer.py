"""Fuses a 7-Scenes folder with Open3D's ScalableTSDFVolume, in voxels of 1 cm.

Usage: open3d_peer.py FOLDER [MESH]

Prints the seconds that integration takes a frame. With a mesh, it also prints the median distance
in metres from that mesh's vertices to Open3D's, and back.
"""

import glob
import sys
import time

import numpy as np
import open3d as o3d
from scipy.spatial import cKDTree

folder = sys.argv[1]
k = np.loadtxt(folder + "/camera-intrinsics.txt")
integration = o3d.pipelines.integration
volume = integration.ScalableTSDFVolume(0.01, 0.04, integration.TSDFVolumeColorType.RGB8)
seconds = []
for path in sorted(glob.glob(glob.escape(folder) + "/*.depth.png")):
    name = path.removesuffix("depth.png")
    depth = o3d.io.read_image(path)
    frame = o3d.geometry.RGBDImage.create_from_color_and_depth(
        o3d.io.read_image(name + "color.jpg"), depth, depth_trunc=10, convert_rgb_to_intensity=False
    )
    height, width = np.asarray(depth).shape
    camera = o3d.camera.PinholeCameraIntrinsic(width, height, k[0, 0], k[1, 1], k[0, 2], k[1, 2])
    to_camera = np.linalg.inv(np.loadtxt(name + "pose.txt"))
    start = time.perf_counter()
    volume.integrate(frame, camera, to_camera)
    seconds.append(time.perf_counter() - start)
print(np.mean(seconds))


def median_distance(a, b):
    """From a's vertices to the nearest of b's, which is never less than to b's surface."""
    return np.median(cKDTree(np.asarray(b.vertices)).query(np.asarray(a.vertices))[0])


if len(sys.argv) > 2:
    ours, theirs = o3d.io.read_triangle_mesh(sys.argv[2]), volume.extract_triangle_mesh()
    print(median_distance(ours, theirs), median_distance(theirs, ours))
