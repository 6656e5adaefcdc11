"""Ctrl-C at the very moments at which it could deadlock or be lost, each in a new process."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest

from featsieve.runtime.interrupts import interrupts_deferred, interrupts_remembered

pytestmark = pytest.mark.skipif(os.name != "posix", reason="raises POSIX signals")

PRELUDE = """
import signal, sys, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)

def ctrl_c_on(event, name, file="", caller=""):
    '''Raise the signal when this thread first calls, or returns from, such a function.'''
    def watch(frame, happened, _):
        code = frame.f_code
        if (happened, code.co_name) == (event, name) and code.co_filename.endswith(file):
            if not caller or frame.f_back.f_code.co_name == caller:
                sys.setprofile(None)
                signal.raise_signal(signal.SIGINT)
    sys.setprofile(watch)

class Doomed:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
"""


def run(code, folder=None):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]
    return subprocess.run(command, capture_output=True, text=True, timeout=90, cwd=folder)


@pytest.mark.parametrize(
    "moment",
    [
        ("return", "acquire", "compiler_lock.py"),
        ("call", "release", "compiler_lock.py"),
        ("return", "__enter__", "ffi.py"),
        ("call", "_raw_object_cache_notify"),
        ("call", "__del__", "ffi.py"),
    ],
)
def test_ctrl_c_in_the_compiler_is_raised_and_leaves_no_lock_held(moment):
    ended = run(f"""
        import numba
        import featsieve.runtime.jit

        kernel, other = numba.njit(lambda x: x + 1), numba.njit(lambda x: print(x * 2))
        ctrl_c_on(*{moment})
        try:
            kernel(1)
        except KeyboardInterrupt:
            print("interrupted")
        helper = threading.Thread(target=other, args=[21], daemon=True)
        helper.start()
        helper.join(30)
        print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
    """)
    assert (ended.stdout.split(), ended.stderr) == (["interrupted", "42", "True"], "")


@pytest.mark.parametrize("caller", ["acquire", "cancel"])
def test_ctrl_c_in_a_lock_of_the_thread_pool_leaves_the_pool_usable(caller):
    ended = run(f"""
        import faulthandler
        from featsieve.runtime.parallel import map_tasks, threads

        faulthandler.dump_traceback_later(30, exit=True)
        both = threading.Barrier(2)

        def meet(task):
            both.wait()
            time.sleep(0.3 * (threading.current_thread() is not threading.main_thread()))

        ctrl_c_on("return", "__enter__", "threading.py", {caller!r})
        try:
            with threads(2):
                map_tasks(meet if {caller!r} == "cancel" else abs, range(2))
        except KeyboardInterrupt:
            print("interrupted")
        with threads(2):
            print(len(map_tasks(meet, range(2))))
    """)
    assert (ended.stdout.split(), ended.stderr) == (["interrupted", "2"], "")


def test_a_ctrl_c_that_python_drops_stops_the_work_at_the_next_task():
    ended = run("""
        from featsieve.runtime.parallel import map_tasks, threads

        try:
            with threads(1):
                map_tasks(lambda task: print(task, bool(Doomed())), range(9))
        except KeyboardInterrupt:
            print("interrupted", map_tasks(abs, [-1, -2]))
    """)
    assert ended.stdout.splitlines() == ["0 True", "interrupted [1, 2]"]


@pytest.mark.parametrize(
    "work",
    [
        "Doomed()",
        "Doomed(); raise ImportError",
        "threading.Thread(target=time.sleep, args=[999]).start(); Doomed()",
    ],
)
def test_the_command_ends_at_once_with_130_and_no_result(work, tmp_path):
    ended = run(
        f"""
        import featsieve.cli.main as cli
        from featsieve.io.writers.result_folder import result_folder

        @cli.click.command()
        def work():
            with result_folder(None, inputs=[], overwrite=False) as results:
                (results.staging / "summary.json").touch()
                {work}

        cli.Commands.get_command = lambda *_: work
        sys.argv = ["featsieve", "work"]
        cli.run()
        """,
        tmp_path,
    )
    assert (ended.returncode, ended.stderr) == (130, "Stopped. Nothing was left half written.\n")
    assert not list(tmp_path.iterdir())


def test_a_programs_own_handler_is_kept_and_called():
    seen = []
    earlier = signal.signal(signal.SIGINT, lambda *_: seen.append("handled"))
    try:
        with interrupts_remembered(), interrupts_deferred():
            signal.raise_signal(signal.SIGINT)
            seen.append("finished")
        signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert seen == ["finished", "handled", "handled"]


def test_ctrl_c_while_a_progress_bar_opens_does_not_hang_the_bars_around_it():
    ended = run("""
        import faulthandler
        from featsieve import progress_bars
        from featsieve.runtime.progress import steps

        faulthandler.dump_traceback_later(30, exit=True)
        sys.stderr.isatty = lambda: True
        try:
            with progress_bars(), steps("Outer", 2):
                ctrl_c_on("return", "__enter__", "threading.py")
                with steps("Inner", 2):
                    signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            print("interrupted")
    """)
    assert ended.stdout.split() == ["interrupted"]
