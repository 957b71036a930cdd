"""The kinds of setting that an assistant can have. A panel builds its controls from them."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from studio.runtime.weights import SUFFIX, finetuned, finetuned_folder, shipped


@dataclass(frozen=True)
class Parameter:
    """A value with no ready-made control, or a check box if it is a bool."""

    default: Any
    title: str = ""
    tip: str = ""
    _: KW_ONLY
    advanced: bool = False  # its control is folded away at first
    saved: bool = True  # with an applied result, as JSON

    def accepts(self, value: Any) -> bool:
        """Whether a value read from a file can be used here."""
        return isinstance(value, type(self.default)) and (self.saved or value == self.default)

    def resolve(self, value: Any) -> Any:
        """What a session is given for the value."""
        return value


@dataclass(frozen=True, kw_only=True)
class Number(Parameter):
    """Shown as a slider, in per cent."""

    limits: tuple[float, float] = (0, 1)
    curve: float = 1.0  # above 1, the low values get more of the slider

    def accepts(self, value: Any) -> bool:
        return isinstance(value, int | float) and self.limits[0] <= value <= self.limits[1]


@dataclass(frozen=True, kw_only=True)
class Choice(Parameter):
    options: Mapping[str, tuple[str, str]]  # each value's title and tooltip

    def accepts(self, value: Any) -> bool:
        return isinstance(value, str) and value in self.options


@dataclass(frozen=True, kw_only=True)
class Colour(Parameter):
    """Red, green and blue in 0..255."""

    def accepts(self, value: Any) -> bool:
        return isinstance(value, list) and len(value) == 3 and all(part in range(256) for part in value)

    def resolve(self, value: Any) -> tuple[int, ...]:
        return tuple(map(int, value))


@dataclass(frozen=True, kw_only=True)
class Model(Parameter):
    """A shipped model by its name, or a finetuned one by its file name. A saved drawing holds no path."""

    task: str
    shipped: Mapping[str, str]  # each name's title

    def options(self) -> dict[str, str]:
        """Each value's title, with the models that are on disk now."""
        return {**self.shipped, **{path.name: path.stem for path in finetuned(self.task)}}

    def accepts(self, value: Any) -> bool:
        return isinstance(value, str) and value in self.options()

    def resolve(self, value: Any) -> Path:
        return finetuned_folder(self.task) / value if value.endswith(SUFFIX) else shipped(value)
