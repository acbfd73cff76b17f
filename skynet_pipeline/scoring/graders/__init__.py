"""The rules that mark a reply. Each is one function, declared with `model.grader`."""

from importlib import import_module

# Importing a module registers its graders.
for _module in ("texts", "numbers", "choices", "structures"):
    import_module(f"{__name__}.{_module}")
