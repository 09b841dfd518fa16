"""Saves one scene in every depth format, unit and invalid marker, with writers that are not ours.

usage: write_formats.py FOLDER WIDTH HEIGHT
A file's name starts with what it stores: mm, tum or d405 counts, half floats, or metres. scene.npy is
the reference. Needs numpy and PIL, and the tools of OpenEXR, libtiff and netpbm.
"""

import os
import struct
import subprocess
import sys
import zlib

import numpy as np
from PIL import Image

os.chdir(sys.argv[1])
width, height = int(sys.argv[2]), int(sys.argv[3])
row, column = np.indices((height, width))
noise = np.random.default_rng(1).random((height, width))
z = (0.8 + 0.3 * column / width + 0.1 * np.sin(row / 5) + 0.002 * noise * (row > 3)).astype("f4")
hole = (abs(column - width // 3) < 4) & (abs(row - height // 4) < 3)
scene = np.where(hole, 0, z).astype("f4")
mm = np.round(scene * 1000).astype("u2")


def run(command):
    subprocess.run(command, shell=True, check=True, capture_output=True)


def zips(line):
    data = np.frombuffer(line, "u1")
    differences = np.diff(np.concatenate([data[::2], data[1::2]]), prepend=128) + 128
    return min(line, zlib.compress(differences.astype("u1").tobytes()), key=len)


def exr(name, channels, display=None, zipped=False):
    """A file for OpenEXR's tools to write again. They do not offer ZIPS, so that is done here."""

    def attribute(key, kind, value):
        return f"{key}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value

    channels = sorted(channels.items())
    listed = b"".join(key.encode() + struct.pack("<x4i", a.itemsize // 2, 0, 1, 1) for key, a in channels) + b"\0"
    left, top = display or (0, 0)
    rows, columns = channels[0][1].shape
    head = (
        struct.pack("<2i", 20000630, 2)
        + b"".join(
            [
                attribute("channels", "chlist", listed),
                attribute("compression", "compression", bytes([2 * zipped])),
                attribute("dataWindow", "box2i", struct.pack("<4i", left, top, left + columns - 1, top + rows - 1)),
                attribute("displayWindow", "box2i", struct.pack("<4i", 0, 0, width - 1, height - 1)),
                attribute("lineOrder", "lineOrder", b"\0"),
                attribute("pixelAspectRatio", "float", struct.pack("<f", 1)),
                attribute("screenWindowCenter", "v2f", bytes(8)),
                attribute("screenWindowWidth", "float", struct.pack("<f", 1)),
            ]
        )
        + b"\0"
    )
    lines = [b"".join(a[y].tobytes() for _, a in channels) for y in range(rows)]
    lines = [zips(line) if zipped else line for line in lines]
    offsets = np.cumsum([len(head) + 8 * rows] + [8 + len(line) for line in lines[:-1]], dtype="<u8")
    with open(name, "wb") as f:
        f.write(head + offsets.tobytes() + b"".join(struct.pack("<2i", top + y, len(line)) + line for y, line in enumerate(lines)))


Image.fromarray((noise * 255).astype("u1")).save("image.png")
np.save("scene.npy", scene)

for name, marker in dict(negative=-1, nan=np.nan, inf=np.inf, minus_inf=-np.inf, huge=1e10, saturated=65535, scaled=65.535).items():
    np.save(f"m-{name}.npy", np.where(hole, marker, z).astype("f4"))
np.save("m-double.npy", scene.astype("f8"))
np.save("m-big-endian.npy", scene.astype(">f4"))
np.save("m-fortran.npy", np.asfortranarray(scene))
np.save("m-column.npy", scene[:, :, None])
np.save("m-fortran-rgb.npy", np.asfortranarray(np.dstack([scene] * 3)))
np.save("m-batch.npy", scene[None, None])
np.save("half.npy", scene.astype("f2"))
np.save("mm.npy", mm)
np.save("mm-signed.npy", np.where(hole, -1, mm.astype("i4")))
np.save("mm-float.npy", mm.astype("f4"))
with open("m-version3.npy", "wb") as f:
    np.lib.format.write_array(f, scene, version=(3, 0))
np.savez("m.npz", scene)
np.savez_compressed("m-several.npz", K=np.eye(3), rgb=noise, depth=scene, label=np.array(["a"]))
with open("m.imagedump", "wb") as f:
    f.write(np.array([width, height, 1, 0], "<i4").tobytes() + np.where(hole, -np.inf, z).astype("<f4").tobytes())

for name, counts in dict(mm=mm, tum=np.round(scene * 5000), d405=np.round(scene * 10000)).items():
    counts.astype(">u2").tofile("raw")
    run(f"rawtopgm -bpp 2 -maxval 65535 {width} {height} raw > {name}.pgm && pamtopng {name}.pgm > {name}.png")
np.where(hole, 65535, mm).astype(">u2").tofile("raw")
run(f"rawtopgm -bpp 2 -maxval 65535 {width} {height} raw | pamtopng > mm-saturated.png")
mm.astype(">u2").tofile("raw")
run(f"rawtopgm -bpp 2 -maxval 4095 {width} {height} raw > mm-maxval.pgm")
run("pamtopnm -plain mm.pgm > mm-plain.pgm")
run("pamtopng -interlace -gamma 0.45 mm.pgm > mm-interlaced-gamma.png")
run("pamstack -tupletype RGB mm.pgm mm.pgm mm.pgm | pamtopng > mm-rgb.png")
for order in "big", "little":  # the tool divides by the largest value, so a count is 1/65535
    run(f"pamtopfm -endian {order} mm.pgm > fraction-{order}.pfm")

mm.tofile("raw")
run(f"raw2tiff -M -w {width} -l {height} -d short -c none raw mm.tiff")
run("cp mm.tiff mm-white-is-zero.tiff && tiffset -s 262 0 mm-white-is-zero.tiff")
scene.tofile("raw")
run(f"raw2tiff -M -w {width} -l {height} -d float -c none raw m.tiff")
scene.astype("f8").tofile("raw")
run(f"raw2tiff -M -w {width} -l {height} -d double -c none raw m-double.tiff")
for name, options in dict(
    lzw="-c lzw -r 7", predicted="-c lzw:2 -B", zip="-c zip:2 -8", packbits="-c packbits", zstd="-c zstd", tiled="-c zip -t -w 16 -l 32"
).items():
    for base in "mm", "m":
        run(f"tiffcp {options} {base}.tiff {base}-{name}.tiff")
run("tiffcp -c zip:3 m.tiff m-float-predictor.tiff")

half = scene.astype("f2")
exr("m-z.exr", {"Z": np.where(hole, 1e10, z).astype("f4"), "R": half * 0, "G": half * 0, "B": half * 0})
exr("m-v.exr", {"V": scene})
exr("half-y.exr", {"Y": np.where(hole, 65504, z).astype("f2")})
exr("half-rgb.exr", {"R": half, "G": half, "B": half, "A": half * 0 + 1})
exr("m-blender.exr", {"ViewLayer.Depth.Z": scene, "ViewLayer.Normal.Z": z, **{"ViewLayer.Combined." + c: half for c in "RGBA"}})
exr("m-overscan.exr", {"Z": np.pad(scene, 3, constant_values=5)}, display=(-3, -3))
exr("other", {"Q": noise.astype("f2")})
for compression in "none", "rle", "zip", "piz":
    for base in "m-z", "half-y", "half-rgb":
        run(f"exrmultiview -z {compression} left {base}.exr right other {base}-{compression}.exr")
    run(f"exrmaketiled -m -t 48 24 -z {compression} m-v.exr m-tiled-{compression}.exr")
exr("m-zips.exr", {"Z": scene}, zipped=True)
run("exrmultiview left m-zips.exr right other m-zips-read-by-openexr.exr")
run("exrmultipart -combine -i other::a m-z-piz.exr::b -o m-parts.exr")
os.remove("raw")
os.remove("other")
