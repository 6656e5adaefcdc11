"""The limits that a container, a batch job or a service puts on this process, on Linux."""

import math
from collections.abc import Iterator
from pathlib import Path

MEMBERSHIP = Path("/proc/self/cgroup")
MOUNT = Path("/sys/fs/cgroup")


def total_memory() -> float:
    """In bytes. Like the other limits, it is infinite where there is none."""
    return min(map(_memory_limit, _groups("memory")), default=math.inf)


def available_memory() -> float:
    rooms = (_memory_limit(group) - _memory_in_use(group) for group in _groups("memory"))
    return min(rooms, default=math.inf)


def cores() -> float:
    quotas = (
        _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        for group in _groups("cpu")
    )
    return min((quota[0] / quota[1] for quota in quotas if len(quota) == 2), default=math.inf)


def _groups(controller: str) -> Iterator[Path]:
    """This process's groups of version 1 and 2, and those above them, whose limits hold too.

    A container may see its own group at the top, and none of the folders below.
    """
    for line in _read(MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            top, own = MOUNT / controller if controllers else MOUNT, Path(path.lstrip("/"))
            yield from (top / group for group in (own, *own.parents))


def _memory_limit(group: Path) -> float:
    limits = _numbers(group, "memory.max", "memory.high", "memory.limit_in_bytes")
    return min(limits, default=math.inf)


def _memory_in_use(group: Path) -> int:
    """Without cached files, which give way."""
    stat = dict(line.split() for line in _read(group / "memory.stat").splitlines())
    names = ("active_file", "inactive_file")
    cached = sum(int(stat.get(f"total_{name}", stat.get(name, 0))) for name in names)
    return max(sum(_numbers(group, "memory.current", "memory.usage_in_bytes")) - cached, 0)


def _numbers(group: Path, *names: str) -> list[int]:
    """The numbers in those of these files that exist. "max" and -1 stand for no limit."""
    return [int(word) for name in names for word in _read(group / name).split() if word.isdecimal()]


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="surrogateescape")
    except OSError:
        return ""
