"""The C interface against its record, interface.txt, which may only grow.

After adding to a header, put in the lines that these tests name. A line may get longer, and a limit
higher, but nothing else may change: programs that are already compiled rely on it.
"""

import ctypes
import subprocess
from enum import IntEnum
from pathlib import Path

import pytest

from kmatter import _c, _library

# The library hands these out one at a time, so they may grow without a size of their own.
RECORDS = "km_dft_iteration", "km_orientation_phase", "km_orientation_source", "km_scft_outcome"
# Callers size their arrays by these, so unlike other limits they cannot rise.
ARRAY_SIZES = "KM_MAX_CELL_PARAMETERS", "KM_MAX_LAUE_ROTATIONS", "KM_MAX_SLIP_FAMILIES"


def spell(kind: type | None) -> str:
    if kind is None:
        return "void"
    if issubclass(kind, ctypes.Array):
        return f"{spell(kind._type_)}[{kind._length_}]"
    if issubclass(kind, ctypes._Pointer):
        return f"{spell(kind._type_)}*"
    if issubclass(kind, ctypes._CFuncPtr):
        return f"{spell(kind._restype_)}({','.join(map(spell, kind._argtypes_))})"
    pointers = {ctypes.c_char_p: "char*", ctypes.c_void_p: "void*"}
    return pointers.get(kind, kind.__name__.removeprefix("c_"))


def declared() -> dict[str, list[str]]:
    """Each function's result and arguments, struct's fields, enum's members, and constant."""
    facts = {}
    for name, item in vars(_c).items():
        if isinstance(item, _library.Function):
            facts[f"function {name}"] = [*map(spell, (item.result, *item.arguments))]
        elif name.startswith("KM_"):
            facts[f"constant {name}"] = [str(item)]
        elif name.startswith("km_") and issubclass(item, IntEnum):
            facts[f"enum {name}"] = [f"{member.name}={member.value}" for member in item]
        elif fields := getattr(item, "_fields_", None):
            facts[f"struct {name}"] = [f"{field}:{spell(kind)}" for field, kind in fields]
    return facts


def recorded() -> dict[str, list[str]]:
    lines = map(str.split, Path(__file__).with_name("interface.txt").read_text().splitlines())
    return {" ".join(words[:2]): words[2:] for words in lines}


def exported(library: str) -> set[str]:
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", library]
    symbols = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    return set(symbols)


def test_the_library_exports_the_recorded_functions_and_nothing_else() -> None:
    functions = {key.split()[1] for key in recorded() if key.startswith("function")}
    assert exported(_library.load()._name) == functions


def test_a_plug_in_exports_its_entry_point_alone() -> None:
    plugins = list(Path(_library.load()._name).parent.glob("libkmatter-*.so"))
    if not plugins:
        pytest.skip("this build has no plug-ins")
    for plugin in plugins:
        assert exported(str(plugin)) == {"km_plugin_entry"}


def test_all_that_was_recorded_still_holds() -> None:
    now = declared()
    for key, old in recorded().items():
        kind, name = key.split()
        if name.startswith("KM_MAX_") and name not in ARRAY_SIZES:
            assert int(now[key][0]) >= int(old[0]), key
        elif kind == "enum" or old[0].startswith("size:") or name in RECORDS:
            assert now[key][: len(old)] == old, key
        else:
            assert now[key] == old, key


def test_all_that_is_declared_is_recorded() -> None:
    old = recorded()
    missing = [" ".join([key, *now]) for key, now in declared().items() if old.get(key) != now]
    assert not missing, "put in interface.txt:\n" + "\n".join(missing)


def test_the_names_follow_the_conventions() -> None:
    facts = declared()
    for key, parts in facts.items():
        kind, name = key.split()
        if name.endswith("_options"):
            assert parts[0] == "size:ulong", key
        if kind == "struct" and parts[0].startswith("size:"):
            assert facts[f"function {name}_fill"] == ["void", f"{name}*", "ulong"]
        if name.endswith("_create") and name != "km_context_create":
            made = name.removesuffix("_create")
            assert (parts[1], parts[-1]) == ("km_context*", f"{made}**"), key
            assert facts[f"function {made}_destroy"] == ["void", f"{made}*"]
