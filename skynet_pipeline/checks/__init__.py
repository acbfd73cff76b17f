"""The checks. Each is one function, declared with `registry.check` in the module of its stage."""

from importlib import import_module

# Importing a module registers its checks, and they are reported in this order.
_MODULES = ("table", "roles", "cases", "labels", "splits", "leakage", "history", "change", "export")
for _module in _MODULES:
    import_module(f"{__name__}.{_module}")
