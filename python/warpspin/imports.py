"""Acts on a module as soon as it has been imported, before its importer can take anything from it."""

import importlib.util
import sys
from collections import defaultdict
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Action = Callable[[ModuleType], None]


class Loader:
    """Stands for a module's loader until the module runs."""

    def __init__(self, loader: Any, waiting: dict[str, list[Action]]) -> None:
        self.loader, self.waiting = loader, waiting

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        module.__spec__.loader = module.__loader__ = self.loader
        self.loader.exec_module(module)
        for action in self.waiting.pop(module.__spec__.name, []):
            action(module)


class Finder:
    def __init__(self) -> None:
        self.waiting: dict[str, list[Action]] = defaultdict(list)
        self.finding: set[str] = set()

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        if name not in self.waiting or name in self.finding:
            return None
        self.finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.finding.remove(name)
        if spec and spec.loader:
            spec.loader = Loader(spec.loader, self.waiting)  # type: ignore[assignment]
        return spec


finder = Finder()


def after_import(name: str, action: Action) -> None:
    if name in sys.modules:
        action(sys.modules[name])
        return
    finder.waiting[name].append(action)
    if finder not in sys.meta_path:
        sys.meta_path.insert(0, finder)
