"""Builds every ONNX session."""

from functools import cache

import onnxruntime

from qcuegraph.errors import BadSetting

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
_ERRORS_ONLY = 3  # onnxruntime's level of logging

# Unless told otherwise, cuDNN times every algorithm for each new shape. "DEFAULT" would pick its slow fallback kernels.
_PROVIDER_OPTIONS = {CUDA: {"cudnn_conv_algo_search": "HEURISTIC"}}


def open_session(model: bytes | str, provider: str, threads: int = 1) -> onnxruntime.InferenceSession:
    """Threads are explicit, since onnxruntime would count the host's cores and not the container's."""
    available = onnxruntime.get_available_providers()
    if provider not in available:
        raise BadSetting(
            f"QCUEGRAPH_ONNX_PROVIDER: this onnxruntime has no {provider}, only {', '.join(available)}. "
            "For CUDA, install onnxruntime-gpu in its place."
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it keeps a plan for every input shape, and pages come in all shapes
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.log_severity_level = _ERRORS_ONLY
    _share_one_arena()
    session = onnxruntime.InferenceSession(model, options, providers=[(provider, _PROVIDER_OPTIONS.get(provider, {}))])
    if provider not in session.get_providers():
        raise BadSetting(f"QCUEGRAPH_ONNX_PROVIDER: {provider} did not start. Check its drivers and libraries.")
    return session


@cache
def _share_one_arena() -> None:
    """Sessions run one at a time, so the memory that the largest needs is enough for all."""
    memory = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))
