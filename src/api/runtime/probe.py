"""Describes members of Python's library. The request is on stdin, and the reply is the last line of stdout.

It runs on Python 3.7 and later.
"""

from __future__ import annotations

import dis
import importlib
import json
import os
import pkgutil
import site
import sys
import types
import warnings
from typing import Dict, Iterator, Union

Fact = Union[str, Dict[str, str]]

# Importing these starts a program, opens a window or prints.
ACTS_ON_IMPORT = {"__main__", "__hello__", "__phello__", "antigravity", "this", "idlelib", "turtledemo"}
# Projects have modules of these names, and packages replace or extend them.
NOT_THE_LIBRARY = {"test", "tests", "conftest", "setup", "sitecustomize", "usercustomize", "distutils"}
PLAIN_VALUES = (dict, list, type(os.environ), type(sys.version_info))


def is_safe(module: str) -> bool:
    return module not in ACTS_ON_IMPORT and module not in NOT_THE_LIBRARY


def site_packages() -> list[str]:
    """The directories that `site` would add, without the `.pth` files, which lead into projects."""
    prefix = os.path.dirname(os.path.dirname(sys.executable))
    if os.path.exists(os.path.join(prefix, "pyvenv.cfg")):
        return site.getsitepackages([prefix])
    return [site.getusersitepackages(), *site.getsitepackages()]


def submodules(value: object) -> set[str]:
    if not isinstance(value, types.ModuleType):
        return set()
    return {module.name for module in pkgutil.iter_modules(vars(value).get("__path__") or [])}


def stored_names(code: types.CodeType, operation: str) -> Iterator[str]:
    if dis.opmap[operation] in code.co_code[::2]:
        yield from (step.argval for step in dis.get_instructions(code) if step.opname == operation)


def global_names(code: types.CodeType) -> Iterator[str]:
    yield from stored_names(code, "STORE_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from global_names(inner)


def bound_anywhere(module: types.ModuleType) -> set[str]:
    """What the module's code may bind: on another system too, or once one of its functions has run."""
    try:
        code = vars(module)["__loader__"].get_code(vars(module)["__spec__"].name)
        return {*stored_names(code, "STORE_NAME"), *global_names(code)}
    except (AttributeError, ImportError, KeyError, OSError):
        return set()


def describe(value: object) -> Fact:
    kind: type = type(value)
    is_dynamic = hasattr(kind, "__getattr__")
    if isinstance(value, types.ModuleType):
        names = {*vars(value), *submodules(value), *bound_anywhere(value)}
        is_dynamic = kind is not types.ModuleType or "__getattr__" in names
    elif isinstance(value, type):
        names = {name for base in (*value.__mro__, *kind.__mro__) for name in vars(base)}
        names.update(vars(value).get("__annotations__", ()) if value.__module__ != "builtins" else ())
    elif kind in PLAIN_VALUES:
        names = set(dir(value))
    else:
        return "opaque"
    return {"some" if is_dynamic else "all": " ".join(name for name in names if "__" not in name)}


def descend(owner: object, name: str) -> object:
    if isinstance(owner, types.ModuleType) and name in submodules(owner):
        # `unittest.main` is a module and also a class.
        is_ambiguous = not isinstance(vars(owner).get(name, owner), types.ModuleType)
        if is_ambiguous or not is_safe(name):
            return None
        return importlib.import_module(owner.__name__ + "." + name)
    return getattr(owner, name)


def walk(names: list[str], facts: dict[str, Fact]) -> None:
    """Describes each owner on the way to a member, and the member itself if its owner does not list it."""
    value: object = None
    listed: list[str] = []
    for depth, name in enumerate(names, 1):
        key = " ".join(names[:depth])
        if depth == len(names) and name in listed:
            return
        try:
            if depth > 1:
                value = descend(value, name)
            elif is_safe(name):
                value = importlib.import_module(name)
            fact = facts.get(key) or describe(value)
        except AttributeError:
            fact = "absent" if depth > 1 and name not in listed and not hasattr(value, name) else "opaque"
        except (Exception, SystemExit):  # noqa: BLE001 - whatever an import raises proves nothing
            fact = "opaque"
        facts[key] = fact
        if isinstance(fact, str):
            return
        listed = "".join(fact.values()).split()


def main() -> None:
    request = json.load(sys.stdin)
    reply = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    warnings.simplefilter("ignore")

    directories = site_packages() if request["site_packages"] else list(sys.path)
    modules = {module.name for module in pkgutil.iter_modules(directories)}
    if request["site_packages"]:
        sys.path.extend(directories)
    else:
        modules.update(sys.builtin_module_names)
        modules.intersection_update(getattr(sys, "stdlib_module_names", modules))

    facts: dict[str, Fact] = {}
    for member in request["members"]:
        names = member.split(" ")
        if names[0] in modules:
            walk(names, facts)
    answer = {
        "version": sys.version.split()[0],
        "executable": sys.executable,
        "directories": directories,
        "modules": " ".join(modules),
        "facts": facts,
    }
    print("\n" + json.dumps(answer), file=reply, flush=True)
    # A package may have started threads or registered exit handlers.
    os._exit(0)


main()
