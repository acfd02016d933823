from collections.abc import Iterable

class Signal:
    def value_at(self, time: int) -> int | str: ...

class Var:
    full_name: str
    bitwidth: int
    signal: Signal

class Waveform:
    def __init__(self, path: str, multi_threaded: bool = ...) -> None: ...
    def all_vars(self) -> Iterable[Var]: ...
