"""Translation of the strings that users read. An adapter supplies the translator."""

from collections.abc import Callable

_translators: list[Callable[[str], str]] = [str]


def use_translator(translate: Callable[[str], str]) -> None:
    _translators[0] = translate


def tr(text: str) -> str:
    return _translators[0](text)
