"""The limits of a container, and the user's own limit on BLAS threads."""

import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from featsieve import InputError, ReliefF
from featsieve.runtime import cgroups, memory, parallel
from featsieve.runtime.native import one_blas_thread
from tests.samples import planted

MB = 10**6
VERSION_2 = {
    "memory.max": 500 * MB,
    "memory.high": "max",
    "memory.current": 300 * MB,
    "memory.stat": f"anon 1\ninactive_file {150 * MB}\nactive_file {50 * MB}",
    "cpu.max": "250000 100000",
}
VERSION_1 = {
    "memory/{}/memory.limit_in_bytes": 500 * MB,
    "memory/{}/memory.usage_in_bytes": 300 * MB,
    "memory/{}/memory.stat": f"inactive_file 7\ntotal_inactive_file {200 * MB}",
    "cpu/{}/cpu.cfs_quota_us": 250_000,
    "cpu/{}/cpu.cfs_period_us": 100_000,
}
UNLIMITED = {
    "job/step/memory.max": "max",
    "job/step/cpu.max": "max 100000",
    "memory/job/step/memory.limit_in_bytes": 9223372036854771712,
    "cpu/job/step/cpu.cfs_quota_us": -1,
    "cpu/job/step/cpu.cfs_period_us": 100_000,
}
MEMBERSHIPS = {1: "5:pids:/\n4:memory:/job/step\n2:cpu,cpuacct:/job/step\n0::/", 2: "0::/job/step"}


@pytest.fixture
def contain(tmp_path, monkeypatch):
    """Put this process in made-up groups, on a machine of 64 cores."""

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(memory, "memory_limit", memory.memory_limit.__wrapped__)
    monkeypatch.setattr(parallel, "_cores", parallel._cores.__wrapped__)
    monkeypatch.setattr(parallel, "cpu_count", lambda: 64)
    return write


@pytest.mark.parametrize("group", [".", "job", "job/step"])
@pytest.mark.parametrize("version", [1, 2])
def test_limits_hold_from_the_own_group_or_any_above(contain, version, group):
    files = VERSION_1 if version == 1 else {"{}/" + name: v for name, v in VERSION_2.items()}
    contain({"membership": MEMBERSHIPS[version]} | (UNLIMITED if group == "job" else {}))
    contain({name.format(group): content for name, content in files.items()})
    assert (memory.memory_limit(), memory.available_memory()) == (200 * MB, 320 * MB)
    assert [memory.fits_at_once(n * MB) for n in (4, 100)] == [3, 1]
    assert parallel.thread_count() == 3
    with pytest.raises(InputError, match=r"over the limit of 0\.2 GB"):
        memory.require_memory(300 * MB, "A table", "")


@pytest.mark.parametrize("version", [None, 1, 2])
def test_without_a_limit_the_machine_counts(contain, version):
    contain({"membership": MEMBERSHIPS[version], **UNLIMITED} if version else {})
    assert memory.memory_limit() == int(psutil.virtual_memory().total * 0.4)
    assert parallel.thread_count() == 64


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def users_count():
    """Set by a thread that has ended, since threadpoolctl lets only one at a time change it."""

    def in_a_thread(function):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(function).result()

    limit = in_a_thread(lambda: threadpool_limits(3, "blas"))
    yield blas_threads()
    in_a_thread(limit.restore_original_limits)


def test_blas_threads_come_back_when_the_first_in_is_the_first_out(users_count):
    both_in, first_in, first_out = (
        threading.Barrier(2, timeout=60),
        *(threading.Event() for _ in "ab"),
    )

    def first():
        with one_blas_thread():
            assert blas_threads() <= {1}
            first_in.set()
            both_in.wait()
        first_out.set()

    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(first)
        first_in.wait(60)
        with one_blas_thread():
            both_in.wait()
            first_out.wait(60)
        done.result()
    assert blas_threads() == users_count


def test_fits_in_threads_leave_the_blas_threads_as_they_were(users_count):
    def fit(n_rows):
        ReliefF(n_features_to_select=2, n_jobs=1).fit(*planted(n_rows, 20))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fit, range(100, 1300, 100)))
    assert blas_threads() == users_count
