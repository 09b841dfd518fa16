"""Packs the Python package and the built Go files into a wheel, and prints its path.

usage: build_wheel.py BUILD_DIRECTORY VERSION OUTPUT_DIRECTORY

BUILD_DIRECTORY holds libchiaro.so, bin/chiaro and THIRD_PARTY_NOTICES.txt.
"""

import base64
import hashlib
import re
import sys
import sysconfig
import zipfile
from pathlib import Path

SOURCE_DIRECTORY = Path(__file__).parent / "chiaro"
BUILT_FILES = ("libchiaro.so", "bin/chiaro", "THIRD_PARTY_NOTICES.txt")


def convert_version(description: str) -> str:
    """Converts the output of git describe, such as v1.2-3-gabcdef, to a PEP 440 version."""
    match = re.fullmatch(r"v?(\d+(?:\.\d+)+)(?:-(.*))?", description)
    release, local = match.groups("") if match else ("0", description)
    local = ".".join(re.findall(r"[a-z0-9]+", local.lower()))
    return f"{release}+{local}" if local else release


def build_wheel(build_directory: Path, version: str, output_directory: Path) -> Path:
    tag, metadata = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform()), f"chiaro-{version}.dist-info"
    files = {f"chiaro/{path.name}": path.read_bytes() for path in sorted(SOURCE_DIRECTORY.glob("*.*"))}
    files |= {f"chiaro/{name}": (build_directory / name).read_bytes() for name in BUILT_FILES}
    files[f"{metadata}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: chiaro\nVersion: {version}\nSummary: Refines a depth map with the shading in an image\n"
        "Requires-Python: >=3.11\nRequires-Dist: numpy>=1.24\n"
    ).encode()
    files[f"{metadata}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: build_wheel.py\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    files[f"{metadata}/entry_points.txt"] = b"[console_scripts]\nchiaro = chiaro.__main__:main\n"
    record = "".join(
        f"{name},sha256={base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b'=').decode()},{len(content)}\n"
        for name, content in files.items()
    )
    files[f"{metadata}/RECORD"] = f"{record}{metadata}/RECORD,,\n".encode()

    output_directory.mkdir(parents=True, exist_ok=True)
    path = output_directory / f"chiaro-{version}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # with a fixed date, so that builds repeat
            entry.external_attr = (0o100755 if name == "chiaro/bin/chiaro" else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path


if __name__ == "__main__":
    print(build_wheel(Path(sys.argv[1]), convert_version(sys.argv[2]), Path(sys.argv[3])))
