"""A real scheduler and two worker processes, on loopback."""

import json
import os
import pickle
import socket
import threading
import time
from contextlib import contextmanager

import distributed
import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.base import clone

from featsieve import FusedReliefF, InputError, LocalLDA, MICGini, ReliefF, compare, evaluate, load
from featsieve.cli.main import main
from featsieve.runtime.cluster import Cluster
from featsieve.runtime.parallel import library_threads, map_ranges, map_tasks, thread_count
from featsieve.runtime.progress import shown_on
from featsieve.runtime.resources import resources
from featsieve.stats import distance_correlation_matrix, mic_scores
from tests.samples import planted, planted_frame

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
}


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as started:
        yield started


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster, set_as_default=False) as connected:
        connected.wait_for_workers(2, timeout=60)
        yield connected


@contextmanager
def watching(on_step):
    """Call `on_step(label)` whenever a progress bar advances."""

    @contextmanager
    def display(label, total):
        yield lambda: on_step(label)

    with shown_on(display):
        yield


@contextmanager
def sent_calls():
    """The number of tasks in each call that reaches the cluster."""
    sizes, send = [], Cluster.map

    def recording(cluster, function, tasks, *arguments):
        sizes.append(len(tasks))
        return send(cluster, function, tasks, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Cluster, "map", recording)
        yield sizes


def test_tasks_run_on_both_workers_with_one_thread_each(client):
    def where(task):
        time.sleep(0.01)
        inner = map_tasks(lambda _: threading.get_ident(), range(4), label="Inner")
        return task, os.getpid(), (thread_count(), library_threads(), len(set(inner)))

    seen = []
    with resources(None, client), watching(seen.append):
        tasks, processes, limits = zip(*map_tasks(where, range(100), label="Work"), strict=True)
    assert tasks == tuple(range(100))
    assert set(processes) == set(client.run(os.getpid).values())
    assert set(limits) == {(1, 1, 1)}
    assert seen == ["Work"] * 100


def test_tiny_work_stays_here(client):
    with resources(None, client), sent_calls() as sizes:
        map_ranges(range, 10, seconds_per_item=1e-4, label="Short")
        map_ranges(range, 10, seconds_per_item=0.1)
        map_tasks(abs, range(10))
    assert sizes == []


def test_folds_too_few_for_the_cluster_send_their_ranges_instead(client, monkeypatch):
    def fold(_):
        return os.getpid(), map_tasks(lambda _: os.getpid(), range(7), label="Ranges")

    large = dict.fromkeys(client.nthreads(), 50)
    monkeypatch.setattr(client, "nthreads", lambda: large)
    with resources(None, client):
        results = map_tasks(fold, range(3), label="Folds", divisible=True)
    assert {own for own, _ in results} == {os.getpid()}
    assert os.getpid() not in {process for _, inner in results for process in inner}


def test_a_table_is_sent_once_for_consecutive_steps(client, monkeypatch):
    table, sent, scatter = np.arange(1000.0), [], client.scatter

    def recording(values, **options):
        sent.extend(value.value for value in values)
        return scatter(values, **options)

    monkeypatch.setattr(client, "scatter", recording)
    with resources(None, client):
        assert map_tasks(np.take, [1, 2], table, label="First") == [1, 2]
        assert map_tasks(np.searchsorted, [3, 4], table, label="Second") == [3, 4]
        assert sum(value is table for value in sent) == 1
        table[1] = -1
        assert map_tasks(np.take, [1, 2], table, label="Changed") == [-1, 2]


@pytest.mark.parametrize(
    "selector",
    [
        ReliefF(n_features_to_select=5),
        MICGini(n_features_to_select=2),
        LocalLDA(n_features_to_select=2, n_permutations=5),
        FusedReliefF(fusion="pca"),
    ],
    ids=lambda selector: type(selector).__name__,
)
def test_kernel_ranges_give_the_local_answer(client, selector):
    X, y = planted(1200, 300)
    with sent_calls() as sizes:
        remote = clone(selector).set_params(client=client).fit(X, y)
    assert sizes
    assert remote.selected_ == selector.fit(X, y).selected_
    np.testing.assert_array_equal(remote.scores_, selector.scores_)


def test_the_statistics_give_the_local_answer(client):
    X, y = planted(200, 300)
    with sent_calls() as sizes:
        scores, matrix = (
            mic_scores(X, y, client=client),
            distance_correlation_matrix(X, client=client),
        )
    assert len(sizes) == 2
    np.testing.assert_array_equal(scores, mic_scores(X, y))
    np.testing.assert_array_equal(matrix, distance_correlation_matrix(X))


def test_folds_give_the_local_answer_though_a_worker_is_killed_midway(client):
    (X, y), selector = planted(400, 20, shift=0.6), ReliefF(n_features_to_select=4)
    processes = list(client.run(os.getpid).values())
    victim = processes[:1]

    def kill_once(_):
        if victim:
            os.kill(victim.pop(), 9)

    with watching(kill_once), sent_calls() as sizes:
        remote = evaluate(selector, X, y, client=client)
    assert sizes[0] == 6
    assert processes[0] not in client.run(os.getpid, on_error="ignore").values()
    assert remote.summary() == evaluate(selector, X, y).summary()


def test_work_goes_on_when_the_last_copy_of_the_data_is_lost(client):
    victims = list(client.run(os.getpid).values())

    def kill_all(_):
        while victims:
            os.kill(victims.pop(), 9)

    def slowly(table, task):
        time.sleep(0.05)
        return table[task]

    with resources(None, client), watching(kill_all):
        assert map_tasks(slowly, range(20), np.arange(20) * 2, label="Work") == [*range(0, 40, 2)]


@pytest.mark.parametrize("failure", [KeyboardInterrupt, InputError])
def test_an_interrupt_or_a_failure_frees_the_workers(client, failure):
    def endless(fails, task):
        if task == 0:
            time.sleep(0.3)
            if fails:
                raise InputError("From a worker.")
        else:
            map_tasks(time.sleep, [0.01] * 1_000_000)

    def interrupt(_):
        raise KeyboardInterrupt

    with resources(None, client), watching(interrupt), pytest.raises(failure):
        map_tasks(endless, range(2), failure is InputError, label="Work")
    for worker in client.nthreads():
        assert client.submit(abs, -1, workers=[worker], pure=False).result(timeout=60) == 1


def test_every_method_compares_on_the_workers_as_it_does_here(client, method):
    X, y = planted(80, 5)
    selectors = [method.selector_class()(n_features_to_select=2)]
    options = {"n_folds": 2, "repeats": 1, "model": "logistic"}
    with sent_calls() as sizes:
        (remote,) = compare(selectors, X, y, client=client, **options).evaluations.values()
    assert sizes[0] == 3
    assert remote.summary() == evaluate(selectors[0], X, y, **options).summary()


def test_a_client_survives_cloning_pickling_and_saving(client, tmp_path):
    X, y = planted()
    fitted, address = (
        ReliefF(n_features_to_select=2, client=client).fit(X, y),
        client.scheduler.addr,
    )
    assert clone(fitted).client is client
    assert pickle.loads(pickle.dumps(fitted)).client == address
    fitted.save(tmp_path / "selection.json")
    loaded = load(tmp_path / "selection.json")
    assert loaded.client is None
    assert loaded.fit(X, y).selected_ == fitted.selected_
    assert client.status == "running"


def test_the_command_screens_and_selects_on_the_workers(client, tmp_path):
    frame, y = planted_frame(n_rows=400, n_columns=60)
    frame.assign(label=y).to_parquet(tmp_path / "wide.parquet")

    def summary(name, *options):
        arguments = ["select", str(tmp_path / "wide.parquet"), "--target=label", "--method=relieff"]
        arguments += ["--max-memory=500kB", "--json", f"--out={tmp_path / name}", *options]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        return json.loads(result.stdout)

    with distributed.get_task_stream(client) as stream:
        remote = summary("remote", f"--scheduler={client.scheduler.address}")
    assert len(stream.data) > 11
    assert remote == summary("local")


def test_an_unreachable_scheduler_is_a_clear_error():
    with socket.socket() as reserved:  # bound and not listening, so nobody else can answer there
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at {address}"):
            ReliefF(client=address).fit(*planted())


def test_a_scheduler_without_workers_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("featsieve.runtime.cluster.WORKER_WAIT_SECONDS", 0.2)
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty,
        pytest.raises(InputError, match="has no workers"),
    ):
        ReliefF(client=empty.scheduler_address).fit(*planted())


def test_workers_with_another_version_are_refused(client, monkeypatch):
    monkeypatch.setattr(client, "run", lambda *_, **__: {"worker": "0.0.1"})
    with pytest.raises(InputError, match=r"has featsieve 0\.0\.1"):
        ReliefF(client=client).fit(*planted())


def test_a_client_of_another_type_is_refused():
    with pytest.raises(InputError, match="client cannot be 8786"):
        ReliefF(client=8786).fit(*planted())
