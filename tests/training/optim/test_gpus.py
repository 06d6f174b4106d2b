"""A GPU that is counted but can't be used, as PyTorch reports one whose driver is too old."""

import subprocess
import sys

import pytest
import torch

from boxscribe.errors import InputError
from boxscribe.options import Resources
from boxscribe.training.optim import gpus


@pytest.fixture(autouse=True)
def _old_driver(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 12040).\nMore lines.")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch, "ones", fail)
    monkeypatch.setattr(gpus, "gpu_problem", gpus.gpu_problem.__wrapped__)


def test_the_cpu_is_used_where_no_gpu_was_asked_for(caplog):
    assert gpus.choose_device().type == "cpu"
    assert "too old (found version 12040)). It was built for CUDA 13.0" in caplog.text


def test_asking_for_the_cpu_leaves_the_gpu_alone(caplog):
    assert (gpus.choose_device("cpu").type, caplog.text) == ("cpu", "")


@pytest.mark.parametrize(
    "ask", [lambda: gpus.choose_device("cuda"), lambda: gpus.check_gpus(Resources(backend="nccl"))]
)
def test_asking_for_it_is_an_error(ask):
    with pytest.raises(InputError, match="upgrade the NVIDIA driver"):
        ask()


@pytest.mark.skipif(not hasattr(torch.backends, "python_native"), reason="this PyTorch sends nothing to Triton")
def test_no_kernel_is_built_at_run_time():
    """PyTorch's own way to send an operation to Triton, used for the CPU."""
    script = """
import torch
from torch._native import registry
from boxscribe.training.optim.gpus import prepare_cuda

registry.register_op_override(
    "triton", "aten", "bmm", "CPU", lambda *_: True, lambda a, b: print("Triton") or a * b, allow_multiple_override=True
)
registry._register_all_overrides()
for _ in range(2):
    print(torch.bmm(torch.ones(1, 2, 1), torch.ones(1, 1, 2)).sum().item(), torch.backends.cuda.cudnn_sdp_enabled())
    prepare_cuda()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "Triton\n4.0 True\n4.0 False\n"
