"""Models as readable JSON. Loading runs no code from the file.

A file lists each parameter once, as [name, value]. Its "model" mirrors the modules' attributes and
refers to parameters by their place in that list, which is how sharing survives.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

from autograd import Value, limits
from autograd.containers import flatten
from autograd.files import write_atomically

from .activations import display_name
from .arguments import finite
from .modules import MLP, Layer, Module, Neuron, look_inside, parameters_in

FORMAT, VERSION = "gradwalk model", 1
_NAMES = {"class", "custom function", "node names"}  # may differ in the model loaded into
_USE_INTO = "build the model and call load(path, into=model)"


def save(model: Module, path: str | os.PathLike[str]) -> None:
    """Write the structure, activations, names and exact weights. A failure leaves the old file.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     save(MLP(2, [3, 1], activation="tanh"), f"{folder}/model.json")
    ...     load(f"{folder}/model.json")
    MLP of [Layer(2, 3, tanh), Layer(3, 1, linear)]
    """
    if not isinstance(model, Module):
        raise TypeError(f"save expects a Module and then a path, got {type(model).__name__} first")
    places = _places(model)
    _check_limit(len(places), limits.PARAMETERS, "parameters")
    document = {
        "format": FORMAT,
        "version": VERSION,
        "model": _describe(model, places),
        "parameters": [[str(p.label), finite(p.label or "a parameter", p.data)] for p in places],
    }
    data = (_lay_out(document) + "\n").encode("ascii")
    _check_limit(len(data), limits.MODEL_FILE_BYTES, "bytes")
    _check_items(data)
    write_atomically(path, data)


def load(path: str | os.PathLike[str], *, into: Module | None = None) -> Any:
    """The model that `save` wrote. A file that cannot be used is a ValueError that says why.

    A Module or an activation of your own is code, which a file does not hold. Build that model and
    pass it as `into`: it keeps its names, and takes all of the weights or, on an error, none.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     save(MLP.from_weights([[[-3]]], [0], output=abs), f"{folder}/model.json")
    ...     load(f"{folder}/model.json", into=MLP(1, [1], output=abs))([2]).data
    6.0
    """
    if not (into is None or isinstance(into, Module)):
        raise TypeError(f"into expects a Module that you have built, got {into!r:.60}")
    try:
        description, saved = _read(Path(path).expanduser())
        model = _build(description, saved, (MLP, Layer, Neuron)) if into is None else into
        places = _places(model)
        _compare(description, _describe(model, places), "model")
        if len(saved) != len(places):
            raise ValueError(f"it lists {len(saved)} parameters, but the model has {len(places)}")
    except RecursionError:
        raise ValueError(f"cannot load {path}: it is nested too deeply to be a model") from None
    except ValueError as error:
        raise ValueError(f"cannot load {path}: {error}") from None
    before = [parameter.data for parameter in places]
    try:
        _assign(places, [parameter.data for parameter in saved])
    except KeyboardInterrupt:
        _assign(places, before)
        raise
    return model


def _assign(parameters: Iterable[Value], numbers: list[float]) -> None:
    for parameter, number in zip(parameters, numbers):
        parameter.data = number


def _check_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise ValueError(f"a model file holds at most {limit:,} {unit}, got {count:,}")


def _check_items(data: bytes) -> None:
    """Parsed, each `[],` takes twenty times its size, so a limit on bytes cannot guard memory."""
    _check_limit(sum(map(data.count, b"[{,:")), limits.MODEL_FILE_ITEMS, "items")


# From a model to text


def _places(model: Module) -> dict[Value, int]:
    return {parameter: i for i, parameter in enumerate(dict.fromkeys(model.parameters()))}


def _describe(thing: Any, places: dict[Value, int]) -> Any:
    """`thing` as JSON's types, with each parameter replaced by its place and the rest left out."""
    if isinstance(thing, Value):
        return places.get(thing)
    return look_inside(thing, lambda holder: _describe_inside(holder, places))


def _describe_inside(thing: Any, places: dict[Value, int]) -> Any:
    if isinstance(thing, dict):
        holders = [key for key, item in thing.items() if parameters_in([item])]
        return {str(key): _describe(thing[key], places) for key in holders}
    if not isinstance(thing, Module):
        items, shape = (thing, list) if isinstance(thing, (list, tuple)) else flatten(thing)
        return [_describe(item, places) for item in items] if shape else None
    kind = type(thing)
    built_in = kind in (MLP, Layer, Neuron)
    about: dict[str, Any] = {"class": f"{kind.__module__}." * (not built_in) + kind.__name__}
    if isinstance(thing, Layer):
        about["softmax"] = thing.softmax
    if isinstance(thing, Neuron):
        own = thing.activation
        about["activation"] = (
            own if isinstance(own, str) else {"custom function": display_name(own)}
        )
        about["node names"] = [str(name) for name in thing.names]
    return about | _describe(vars(thing), places)


def _lay_out(x: Any, margin: str = "\n") -> str:
    """Indented JSON, except that a list of plain items keeps to one line."""
    inner = margin + "  "
    if isinstance(x, dict):
        lines = [f"{inner}{json.dumps(key)}: {_lay_out(item, inner)}" for key, item in x.items()]
        return "{" + ",".join(lines) + margin + "}"
    if isinstance(x, list) and any(isinstance(item, (dict, list)) for item in x):
        return "[" + ",".join(inner + _lay_out(item, inner) for item in x) + margin + "]"
    return json.dumps(x)


# From text to a model


def _read(path: Path) -> tuple[dict[str, Any], list[Value]]:
    _check_limit(path.stat().st_size, limits.MODEL_FILE_BYTES, "bytes")
    if not path.is_file():  # a pipe or a device has no size, and may never end
        raise ValueError("it is not a regular file")
    _check_items(data := path.read_bytes())
    try:
        document = json.loads(data, object_pairs_hook=_without_repeats)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise ValueError(f"it is cut short, damaged or not JSON ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it was not written by nn.save: it lacks "format": "{FORMAT}"')
    if (version := _field(document, "version", int)) != VERSION:
        advice = ": upgrade gradwalk" * (version > VERSION)
        raise ValueError(f"it has format version {version}, and this reads {VERSION}{advice}")
    entries = _field(document, "parameters", list)
    _check_limit(len(entries), limits.PARAMETERS, "parameters")
    return _field(document, "model", dict), [_parameter(i, x) for i, x in enumerate(entries)]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, item in pairs:
        if key in fields:
            raise ValueError(f"it gives {key!r:.60} twice in one place")
        fields[key] = item
    return fields


def _field(fields: Any, key: str, kind: type) -> Any:
    found = fields.get(key) if isinstance(fields, dict) else None
    if type(found) is not kind:
        raise ValueError(f'expected "{key}" ({kind.__name__}) in {fields!r:.60}, got {found!r:.60}')
    return found


def _parameter(place: int, entry: Any) -> Value:
    match entry:
        case [str(label), x] if type(x) in (int, float) and abs(x) <= sys.float_info.max:
            return Value(x, label=label)
    raise ValueError(f"parameter {place} must be [name, finite number], got {entry!r:.60}")


def _build(fields: Any, saved: list[Value], kinds: tuple[type[Module], ...]) -> Any:
    """A module of one of `kinds`. It is made bare, since all that it holds comes from the file."""
    name = _field(fields, "class", str)
    kind = next((kind for kind in kinds if kind.__name__ == name), None)
    if kind is None:
        raise ValueError(f"it cannot rebuild the {name!r:.60} in it: {_USE_INTO}")
    module = object.__new__(kind)
    if isinstance(module, Neuron):
        _fill_neuron(module, fields, saved)
    elif isinstance(module, Layer):
        module.softmax = _field(fields, "softmax", bool)
        module.neurons = [_build(x, saved, (Neuron,)) for x in _field(fields, "neurons", list)]
        if len(counts := {len(neuron.w) for neuron in module.neurons}) != 1:
            raise ValueError(f"a layer needs neurons with one number of weights, got {[*counts]}")
    elif isinstance(module, MLP):
        module.layers = [_build(x, saved, (Layer,)) for x in _field(fields, "layers", list)]
        if not module.layers:
            raise ValueError("its MLP has no layers")
        for k, (layer, following) in enumerate(pairwise(module.layers), 1):
            if (given := len(layer.neurons)) != (taken := len(following.neurons[0].w)):
                raise ValueError(f"layer {k} has {given} outputs, but the next takes {taken}")
    return module


def _fill_neuron(neuron: Neuron, fields: dict[str, Any], saved: list[Value]) -> None:
    def parameter(place: Any) -> Value:
        if type(place) is not int or not 0 <= place < len(saved):
            raise ValueError(f"it lists {len(saved)} parameters, but refers to {place!r:.60}")
        return saved[place]

    if isinstance(own := fields.get("activation"), dict):
        raise ValueError(f"it cannot rebuild the activation {own!r:.60}: {_USE_INTO}")
    neuron.activation = _field(fields, "activation", str)
    neuron.w = [parameter(place) for place in _field(fields, "w", list)]
    neuron.b = parameter(fields["b"]) if "b" in fields else None
    match _field(fields, "node names", list):
        case [str(z), str(a)]:
            neuron.names = (z, a)
        case names:
            raise ValueError(f"a neuron has two names, got {names!r:.60}")


def _compare(saved: Any, built: Any, where: str) -> None:
    """Weights mean nothing in another structure, so name the first place where the two part."""
    if isinstance(saved, dict) and isinstance(built, dict):
        for key in saved | built:
            if key not in _NAMES:
                _compare(saved.get(key), built.get(key), f"{where}.{key}")
    elif isinstance(saved, list) and isinstance(built, list):
        if len(saved) != len(built):
            raise ValueError(f"{where} has {len(saved)} items in the file, but {len(built)} here")
        if saved != built:
            for i, (ours, theirs) in enumerate(zip(saved, built)):
                _compare(ours, theirs, f"{where}[{i}]")
    elif saved != built:
        raise ValueError(f"{where} is {_shown(saved)} in the file, but {_shown(built)} here")


def _shown(x: Any) -> str:
    return "absent" if x is None else f"parameter {x}" if type(x) is int else f"{x!r:.60}"
