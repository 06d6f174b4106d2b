"""The process in which Beam's driver runs, with the workers of the local runner as its children.

Left to itself, that runner listens on every interface, imports Beam anew in each worker, and waits for ever on one
that has died. This process is ours alone, so it can change all that, and simply end when something goes wrong.
`supervisor` starts it, with the request on standard input, and reads the reason for a failure from standard output.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, NoReturn, cast

import fsspec.config
import grpc
from apache_beam.portability import python_urns
from apache_beam.runners.portability.fn_api_runner.worker_handlers import GrpcWorkerHandler, WorkerHandler
from apache_beam.runners.worker.sdk_worker import SdkHarness

from boxscribe.pipelines.build.runners.options import run_pipeline
from boxscribe.pipelines.build.runners.subprocess_driver import Request, describe_exit, describe_failure


def main() -> None:
    request: Request = pickle.load(sys.stdin.buffer)
    fsspec.config.conf.update(request.storage_options)
    gc.freeze()
    sys.stdout = sys.stderr  # Standard output is for `_fail` alone.
    with _failing_at_once(), _workers(request.workers) as flags:
        _end_all_after(lambda: os.read(0, 1))  # Standard input closes when the supervisor ends, however it does.
        run_pipeline(request.plan, request.units, [*request.flags, *flags])


@contextmanager
def _workers(count: int) -> Iterator[list[str]]:
    """Start worker processes, and give the flags that make Beam use them. One worker is this process itself."""
    if count == 1:
        yield []
        return
    # A fork has Beam imported already, which saves seconds. It is safe while gRPC hasn't been started.
    context = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
    pipes = [context.Pipe() for _ in range(count)]
    processes = [context.Process(target=_work, args=(theirs, fsspec.config.conf), daemon=True) for _, theirs in pipes]
    for process in processes:
        process.start()
    _listen_on_loopback()
    _hand_to_beam([ours for ours, _ in pipes])
    _in_background(lambda: _fail_if_one_dies(list(processes)))
    yield ["--direct_running_mode=multi_processing", f"--direct_num_workers={count}"]
    for process in processes:
        process.join()


def _work(orders: Connection, storage_options: dict[str, Any]) -> None:
    fsspec.config.conf.update(storage_options)
    if driver := multiprocessing.parent_process():
        _end_all_after(driver.join)
    control_address, worker_id = orders.recv()
    _Harness(control_address, worker_id=worker_id).run()


class _Harness(SdkHarness):  # type: ignore[misc]
    """The runner would notice a worker's error only when the workers before it had done all their units."""

    def _execute(self, task: Callable[[], Any], request: Any) -> None:
        super()._execute(_failing_at_once()(task), request)


def _hand_to_beam(idle: list[Connection]) -> None:
    class WaitingWorker(GrpcWorkerHandler):  # type: ignore[misc]
        def __init__(self, command: bytes, *arguments: Any) -> None:
            super().__init__(*arguments)

        def host_from_worker(self) -> str:
            return "127.0.0.1"

        def start_worker(self) -> None:
            idle.pop().send((self.control_address, self.worker_id))

        def stop_worker(self) -> None:
            """The worker ends by itself when its control connection closes."""

    WorkerHandler.register_environment(python_urns.SUBPROCESS_SDK, bytes)(WaitingWorker)


def _listen_on_loopback() -> None:
    """Beam's servers take no credentials, and it has no option for their address."""
    create = grpc.server

    def server(*arguments: Any, **options: Any) -> Any:
        created = create(*arguments, **options)
        bind = created.add_insecure_port
        created.add_insecure_port = lambda address: bind(address.replace("[::]", "127.0.0.1"))
        return created

    grpc.server = server


def _fail_if_one_dies(processes: list[BaseProcess]) -> None:
    running = {process.sentinel: process for process in processes}
    while running:
        for sentinel in wait(list(running)):
            process = running.pop(cast(int, sentinel))
            process.join()
            if process.exitcode:
                _fail(f"a worker {describe_exit(process.exitcode)}")


def _end_all_after(waiting: Callable[[], object]) -> None:
    """Kill this process group, which the supervisor made for the build, once `waiting` returns."""

    def end_all() -> None:
        waiting()
        os.killpg(0, signal.SIGKILL)

    _in_background(end_all)


@contextmanager
def _failing_at_once() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        traceback.print_exc()
        _fail(describe_failure(error))


def _fail(reason: str) -> NoReturn:
    """Give the supervisor a line, and end without waiting for Beam's threads. The first such line is the cause."""
    os.write(1, f"{reason:.500}\n".encode(errors="replace"))
    os._exit(1)


def _in_background(task: Callable[[], None]) -> None:
    threading.Thread(target=task, daemon=True).start()


if __name__ == "__main__":
    main()
