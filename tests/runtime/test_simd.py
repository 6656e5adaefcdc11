import numpy as np

from featsieve.runtime.jit import kernel
from featsieve.runtime.simd import convert, first_true, highest, load, reinterpret, store, where


@kernel
def work(floats, codes, out, found):
    x, whole = load(floats, 1), convert(load(codes, 0), np.int32)
    store(out, 0, (2 - x) * x / 4 + 1)
    store(out, 1, where((x >= 0) & (load(codes, 0) < 200), x, -1))
    store(out, 2, convert((whole >> 2) & 15, np.float32))
    store(out, 3, convert(convert(x * 10, np.int32), np.float32))
    store(out, 4, reinterpret(reinterpret(x, np.int32) & 0x7FFFFFFF, np.float32))
    found[0], found[1] = first_true(x == highest(x)), first_true(x < -99)


def test_lanes_work_as_numpy_does():
    rng = np.random.default_rng(0)
    for _ in range(20):
        floats, codes = rng.standard_normal((2, 16), np.float32), rng.integers(0, 256, 16, np.uint8)
        out, found, x = np.empty((5, 16), np.float32), np.empty(2, np.intp), floats[1]
        work(floats, codes, out, found)
        masked = np.where((x >= 0) & (codes < 200), x, -1)
        expected = [(2 - x) * x / 4 + 1, masked, (codes >> 2) & 15, np.trunc(x * 10), abs(x)]
        np.testing.assert_array_equal(out, expected)
        assert found.tolist() == [x.argmax(), 16]
