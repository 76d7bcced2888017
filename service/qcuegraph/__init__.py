"""Q-CueGraph decides what a vision-language model should look at."""

from importlib import import_module

TYPE_CHECKING = False  # type checkers know this name. To import it from `typing` would double the time of this import
if TYPE_CHECKING:
    from qcuegraph.client import AsyncClient, Client
    from qcuegraph.local import AsyncLocal, Local

__all__ = ["AsyncClient", "AsyncLocal", "Client", "Local"]
_MODULE_OF = {"AsyncClient": "client", "Client": "client", "AsyncLocal": "local", "Local": "local"}


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        """Each is imported when it is first asked for, so that the client does not load what OCR needs."""
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'qcuegraph' has no attribute {name!r}")
        return getattr(import_module(f"qcuegraph.{_MODULE_OF[name]}"), name)
