"""Tests of the installed wheel. make test-python runs them."""

import contextlib
import json
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import chiaro
import numpy as np
from frames import generate_frame

DEPTH, IMAGE, CAMERA, TRUTH = generate_frame(96, 72)
CAMERA_FLAG = "--camera=" + ",".join(map(str, CAMERA))


def run_program(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, "-m", "chiaro", *arguments], capture_output=True, text=True, check=False)


def exit_with_refine_error() -> None:
    try:
        chiaro.refine(DEPTH, IMAGE, CAMERA)
    except chiaro.Error as error:
        os._exit(3 if "spawn" in str(error) else 1)


class WheelTest(unittest.TestCase):
    def setUp(self) -> None:
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))
        for name, array in {"depth": DEPTH, "truth": TRUTH}.items():
            np.save(name, array)
        Path("image.ppm").write_bytes(b"P6 96 72 255\n" + IMAGE.tobytes())

    def refine_with_program(self, *flags: str) -> bytes:
        process = run_program("refine", "--depth=depth.npy", "--image=image.ppm", CAMERA_FLAG, "--out=result", *flags)
        self.assertEqual(process.returncode, 0, process.stderr)
        return bytes(np.load("result/depth.npy").tobytes())

    def test_depth_equals_command_line_bit_for_bit(self) -> None:
        expected = self.refine_with_program()
        matrix = np.array([[CAMERA[0], 0, CAMERA[2]], [0, CAMERA[1], CAMERA[3]], [0, 0, 1]])
        variants: list[tuple[Any, Any, Any]] = [
            (DEPTH, IMAGE, CAMERA),
            (np.asfortranarray(DEPTH, ">f8"), np.repeat(IMAGE, 2, axis=1)[:, ::2], matrix),
            (Path("depth.npy"), np.moveaxis(IMAGE, -1, 0), [np.float64(value) for value in CAMERA]),
        ]
        for depth, image, camera in variants:
            self.assertEqual(chiaro.refine(depth, image, camera=camera).depth.tobytes(), expected)

    def test_settings_and_integer_depth_equal_command_line(self) -> None:
        counts, mask = np.round(DEPTH * 5000).astype(np.uint16), np.indices(DEPTH.shape)[1] > 20
        np.save("depth", counts)
        np.save("mask", mask)
        expected = self.refine_with_program("--depth-unit=0.0002", "--mask=mask.npy", "--preset=statue", "--parameter=fit-weight=2")
        result = chiaro.refine(counts, IMAGE, CAMERA, depth_unit=0.0002, mask=mask, preset="statue", parameters={"fit-weight": 2})
        self.assertEqual(result.depth.tobytes(), expected)
        self.assertFalse(result.depth[:, :20].any())

    def test_terms_with_bound_array_equal_command_line(self) -> None:
        Path("pull.terms").write_text("input goal\nparameter gain = 1 in [0, 1000]\nresidual pull = gain * (depth - goal)\n")
        expected = self.refine_with_program("--terms=pull.terms", "--bind=goal=truth.npy", "--parameter=gain=500")
        result = chiaro.refine(DEPTH, IMAGE, CAMERA, terms="pull.terms", bind={"goal": TRUTH}, parameters={"gain": 500})
        self.assertEqual(result.depth.tobytes(), expected)
        self.assertIn("pull-residual", result.layer_names)

    def test_steps_layers_and_records(self) -> None:
        whole = chiaro.refine(DEPTH, IMAGE, CAMERA, iterations=6, truth=TRUTH)
        with chiaro.Solver(DEPTH, IMAGE, CAMERA, iterations=6, truth=TRUTH) as solver:
            self.assertTrue(solver.step(2))
            early = solver.snapshot()
            while solver.step():
                pass
            self.assertEqual(solver.snapshot().depth.tobytes(), whole.depth.tobytes())
        self.assertEqual((early.records, len(whole.records), whole.camera), (whole.records[:3], 7, CAMERA))
        self.assertLess(whole.records[-1]["error"]["normal_degrees"], whole.records[0]["error"]["normal_degrees"])
        whole.save("saved", also=[f"{name}.npy" for name in whole.layer_names])
        for name in whole.layer_names:
            np.testing.assert_array_equal(whole.layer(name), np.load(f"saved/{name}.npy"), strict=True)
        self.assertEqual(early.layer("normals").shape, (72, 96, 3))

    def test_evaluate_equals_command_line(self) -> None:
        scores = chiaro.evaluate(TRUTH, {"-a=b": DEPTH, "truth": "truth.npy"}, CAMERA, align="scale")
        process = run_program("evaluate", "--json", "--truth=truth.npy", CAMERA_FLAG, "--align=scale", "depth.npy")
        self.assertEqual({"name": "depth", **scores["-a=b"]}, json.loads(process.stdout)[0])
        self.assertEqual(scores["truth"]["normal_mean_degrees"], 0)

    def test_invalid_arrays_raise(self) -> None:
        invalid: list[Any] = [
            DEPTH.ravel(),
            DEPTH[:0],
            np.float32(1),
            np.ones((5, 6, 7)),
            np.ones((2, 2, 2, 2, 2)),
            DEPTH.astype(complex),
            DEPTH.astype(object),
            DEPTH.astype(str),
            np.zeros((4, 4), "f4,f4"),
            np.zeros((4, 4), "M8[s]"),
        ]
        for array in invalid:
            with self.subTest(shape=array.shape, dtype=array.dtype):
                self.assertRaisesRegex(chiaro.Error, "depth array", chiaro.refine, array, IMAGE, CAMERA)
                self.assertRaisesRegex(chiaro.Error, "image array", chiaro.refine, DEPTH, array, CAMERA)
                self.assertRaises(ValueError, chiaro.evaluate, TRUTH, {"mine": array}, CAMERA)

    def test_errors_have_command_line_messages(self) -> None:
        for name, value in {"shading-weight": "-1", "energy": "best", "camera": "1,2", "mask": "absent.png"}.items():
            keywords: dict[str, Any] = {"camera": CAMERA, name.replace("-", "_"): value}
            with self.assertRaises(chiaro.Error) as caught:
                chiaro.refine(DEPTH, IMAGE, **keywords)
            flags = ["--depth=depth.npy", "--image=image.ppm", "--out=result", f"--{name}={value}"]
            self.assertIn(f"chiaro: {caught.exception}", run_program("refine", *flags).stderr)
        self.assertRaisesRegex(chiaro.Error, "unknown flag: --shading", chiaro.refine, DEPTH, IMAGE, shading=1)
        self.assertRaisesRegex(chiaro.Error, "absent.png", chiaro.show, DEPTH, "absent.png", preset="absent.png")
        result = chiaro.refine(DEPTH, IMAGE, CAMERA, iterations=0)
        self.assertRaisesRegex(chiaro.Error, "choose from input", result.layer, "truth")
        result.close()
        self.assertRaisesRegex(chiaro.Error, "closed", result.layer, "depth")

    def test_threads_give_equal_results(self) -> None:
        with ThreadPoolExecutor(4) as pool:
            depths = set(pool.map(lambda _: chiaro.refine(DEPTH, IMAGE, CAMERA, iterations=8).depth.tobytes(), range(8)))
        self.assertEqual(len(depths), 1)

    def test_forked_child_raises(self) -> None:
        chiaro.refine(DEPTH, IMAGE, CAMERA, iterations=0)
        child = multiprocessing.get_context("fork").Process(target=exit_with_refine_error, daemon=True)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            child.start()
        child.join(60)
        self.assertEqual(child.exitcode, 3)

    def test_show_opens_window_on_arrays(self) -> None:
        script = "import chiaro, frames; chiaro.show(*frames.generate_frame(96, 72)[:3], directory='shown')"
        environment = os.environ | dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"], os.getcwd())
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        with subprocess.Popen([sys.executable, "-B", "-c", script], env=environment, start_new_session=True) as process:
            try:
                deadline = time.monotonic() + 120
                while subprocess.run(["xdotool", "search", "--onlyvisible", "--name", "Chiaro"], capture_output=True).returncode:
                    self.assertTrue(process.poll() is None and time.monotonic() < deadline, "no window appeared")
                    time.sleep(0.1)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        np.testing.assert_array_equal(np.load("shown/depth.npy"), DEPTH)

    def test_manual_examples_run(self) -> None:
        manual = (Path(__file__).parents[3] / "docs" / "python.md").read_text()
        blocks = [block for block in re.findall(r"(?ms)^```python\n(.*?)^```", manual) if "chiaro.show" not in block]
        self.assertTrue(blocks)
        np.save("image", IMAGE)
        with contextlib.redirect_stdout(None):
            exec("\n".join(blocks), {})
