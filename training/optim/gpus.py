"""Choose the device, and tell a GPU that can be used from one that is only counted."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from boxscribe.errors import InputError
from boxscribe.options import Device, Resources

_log = logging.getLogger(__name__)

SMALLER_DECODING = "See with `nvidia-smi` what else is using it, or decode with --device cpu."

_OUT_OF_MEMORY = re.compile(r"(?i)cuda.*out of memory|CU(BLAS|DNN)_STATUS\w*_ALLOC")


def choose_device(wanted: Device | None = None) -> torch.device:
    """The device that is asked for, or else a GPU if one can be used."""
    if wanted == "cpu" or (wanted is None and not torch.cuda.device_count()):
        return torch.device("cpu")
    if problem := gpu_problem():
        refuse_or_warn(problem, is_wanted=wanted == "cuda")
        return torch.device("cpu")
    prepare_cuda()
    return torch.device("cuda")


def refuse_or_warn(problem: str, is_wanted: bool) -> None:
    if is_wanted:
        raise InputError(f"{problem} Or use the CPU.")
    _log.warning(f"Warning: {problem} The CPU is used.")


@cache
def gpu_problem() -> str | None:
    """Why PyTorch can't compute on this process's GPU, with the remedy, or None if it can."""
    if not torch.version.cuda:
        return f"PyTorch {torch.__version__} was built without CUDA. Install its CUDA build."
    try:
        torch.ones(1, device="cuda").add(1).item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        cause = str(error).strip().splitlines()[0].rstrip(".")
        return (
            f"PyTorch can't use a GPU ({cause}). It was built for CUDA {torch.version.cuda}: see that `nvidia-smi` "
            "shows a free GPU and at least that CUDA version, and else upgrade the NVIDIA driver."
        )
    return None


@cache
def prepare_cuda() -> None:
    """Turn off, for the whole process, the kernels that PyTorch would build at run time."""
    # cuDNN's attention builds and keeps a plan for each shape, and nearly every batch has a new one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    # PyTorch 2.13 sends some `bmm`s to Triton, which needs a C compiler and Python's headers.
    if native := getattr(torch.backends, "python_native", None):
        native.disable_operations("bmm")


def check_gpus(resources: Resources) -> None:
    """Refuse a request for more GPUs than this machine has, or for ones that it can't use."""
    gpus, found = resources.wanted_gpus, torch.cuda.device_count()
    if resources.address or not gpus:
        return
    if resources.fewest_workers > found * int(1 / gpus):
        flag = "--backend nccl" if resources.backend == "nccl" else f"--gpus-per-worker {gpus:g}"
        raise InputError(
            f"--workers {resources.workers} with {flag} needs more than the {found} GPUs that PyTorch finds here. "
            "Ask for fewer, or give an --address."
        )
    if resources.workers == 1:  # Ray's workers try their own, and this process must not take one from them.
        choose_device("cuda")


@contextmanager
def within_gpu_memory(remedy: str) -> Iterator[None]:
    """Report a full GPU as bad input, since the same work would fill it again."""
    try:
        yield
    except RuntimeError as error:
        # cuBLAS, cuDNN and NCCL allocate memory of their own, and report it in their own words.
        if not (isinstance(error, torch.OutOfMemoryError) or _OUT_OF_MEMORY.search(str(error))):
            raise
        raise InputError(f"The GPU is out of memory. {remedy}") from error
