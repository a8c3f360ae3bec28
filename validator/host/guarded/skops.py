"""Reads an untrusted skops file through the assembler.

skops' own loader trusts a longer list of names, and hands each object its state before that could
be checked.
"""

from __future__ import annotations

import io
import json
import zipfile
from typing import Any, Callable, Dict

import numpy as np

from validator.host.guarded.assembler import Assembler, is_named_tuple
from validator.host.guarded.contents import Maker
from validator.host.guarded.refusals import Refused

Node = Dict[str, Any]


def load(archive: zipfile.ZipFile) -> Any:
    reader = _Reader(archive)
    schema = json.loads(archive.read("schema.json"))
    return reader.assembler.finish(reader.read(schema))


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.assembler = Assembler()
        self.made: dict[int, Any] = {}

    def read(self, node: Node) -> Any:
        identity = node.get("__id__")
        if identity in self.made:
            return self.made[identity]
        value = self._make(node)
        if identity is not None:
            self.made[identity] = value
        return value

    def _make(self, node: Node) -> Any:
        loader = node["__loader__"]
        if loader not in _READERS:
            raise Refused(f"holds a skops {loader}, which is not on the list of known model parts")
        return _READERS[loader](self, node)

    def _json(self, node: Node) -> Any:
        return json.loads(node["content"])

    def _tuple(self, node: Node) -> tuple[Any, ...]:
        kind = self._named(node)
        members = tuple(self._items(node))
        return self.assembler.named_tuple(kind, members) if is_named_tuple(kind) else members

    def _slice(self, node: Node) -> slice:
        return slice(*(node["content"][part] for part in ("start", "stop", "step")))

    def _bytes(self, node: Node) -> bytes:
        return self.archive.read(node["file"])

    def _bytearray(self, node: Node) -> bytearray:
        return bytearray(self._bytes(node))

    def _called(self, node: Node) -> Any:
        return self.assembler.call(self._named(node), self.read(node["content"]))

    def _compiled(self, node: Node) -> Any:
        maker = self._named(node)
        arguments = self.read(node["__reduce__"]["args"])
        return self._with_state(self.assembler.call(maker, arguments), node)

    def _object(self, node: Node) -> Any:
        return self._with_state(self.assembler.blank(self._named(node)), node)

    def _any_array(self, node: Node) -> Any:
        return self._number_array(node) if node["type"] == "numpy" else self._object_array(node)

    def _masked_array(self, node: Node) -> Any:
        parts = node["content"]
        return np.ma.MaskedArray(self._array(parts["data"]), self._array(parts["mask"]))

    def _dtype(self, node: Node) -> Any:
        return self._array(node["content"]).dtype

    def _sparse(self, node: Node) -> Any:
        import scipy.sparse

        self._named(node)
        return scipy.sparse.load_npz(io.BytesIO(self._bytes(node)))

    def _random_state(self, node: Node) -> Any:
        return np.random.RandomState(self._bit_generator(node["content"]))

    def _generator(self, node: Node) -> Any:
        return np.random.Generator(self._bit_generator(node["content"]["bit_generator"]))

    def _named(self, node: Node) -> Any:
        return self.assembler.find(node["__module__"], node["__class__"])

    def _items(self, node: Node) -> list[Any]:
        self._named(node)  # refuses a subclass that is not on the list
        return [self.read(item) for item in node["content"]]

    def _set(self, node: Node) -> set[Any]:
        members = self._items(node)
        self.assembler.check_keys(members)
        return set(members)

    def _dictionary(self, node: Node) -> dict[Any, Any]:
        kind = self._named(node)
        if kind is dict:
            made = {}
        elif isinstance(kind, Maker) and kind.name == "Bunch":
            made = self.assembler.blank(kind)
        else:
            made = self.assembler.call(kind, ())
        self.assembler.check_open(made, dict)
        key_types = self.read(node["key_types"])
        for key_type, (key, value) in zip(key_types, node["content"].items()):
            made[_key(key_type, key)] = self.read(value)
        return made

    def _default_dictionary(self, node: Node) -> Any:
        parts = node["content"]
        maker = self.assembler.find("collections", "defaultdict")
        made = self.assembler.call(maker, (self.read(parts["default_factory"]),))
        made.update(self._dictionary(parts["main"]))
        return made

    def _partial(self, node: Node) -> Any:
        parts = node["content"]
        state = tuple(self.read(parts[name]) for name in ("func", "args", "kwds", "namespace"))
        made = self.assembler.call(self.assembler.find("functools", "partial"), state[:1])
        self.assembler.set_state(made, state)
        return made

    def _with_state(self, instance: Any, node: Node) -> Any:
        if "__id__" in node:  # its state may lead back to it
            self.made[node["__id__"]] = instance
        state = self.read(node["content"]) if "content" in node else None
        if state is not None and not (isinstance(state, (dict, tuple)) and len(state) == 0):
            self.assembler.set_state(instance, state)
        return instance

    def _array(self, node: Node) -> Any:
        array = self.read(node)
        if not isinstance(array, (np.ndarray, np.generic)):
            raise Refused(f"holds a {type(array).__name__} where an array belongs")
        return array

    def _number_array(self, node: Node) -> Any:
        kind = self._named(node)
        stream = io.BytesIO(self.archive.read(node["file"]))
        array = np.lib.format.read_array(stream, allow_pickle=False)
        # A scalar is stored as an array of no dimensions.
        return array if isinstance(kind, Maker) else array[()]

    def _object_array(self, node: Node) -> Any:
        shape = self.read(node["shape"])
        elements = [self.read(item) for item in node["content"]]
        for _ in shape[1:]:
            elements = [element for row in elements for element in row]
        return np.fromiter(elements, object).reshape(shape)

    def _bit_generator(self, node: Node) -> Any:
        state = self.read(node)
        if type(state) is not dict:
            raise Refused(f"holds a {type(state).__name__} as the state of a random generator")
        maker = self.assembler.find("numpy.random._pickle", "__bit_generator_ctor")
        made = self.assembler.call(maker, (state["bit_generator"],))
        self.assembler.set_state(made, state)
        return made


_READERS: dict[str, Callable[[_Reader, Node], Any]] = {
    "JsonNode": _Reader._json,
    "ListNode": _Reader._items,
    "TupleNode": _Reader._tuple,
    "SetNode": _Reader._set,
    "DictNode": _Reader._dictionary,
    "DefaultDictNode": _Reader._default_dictionary,
    "SliceNode": _Reader._slice,
    "BytesNode": _Reader._bytes,
    "BytearrayNode": _Reader._bytearray,
    "TypeNode": _Reader._named,
    "FunctionNode": _Reader._named,
    "PartialNode": _Reader._partial,
    "ConstructorFromReduceNode": _Reader._called,
    "TreeNode": _Reader._compiled,
    "LossNode": _Reader._compiled,
    "ObjectNode": _Reader._object,
    "NdArrayNode": _Reader._any_array,
    "MaskedArrayNode": _Reader._masked_array,
    "DTypeNode": _Reader._dtype,
    "SparseMatrixNode": _Reader._sparse,
    "RandomStateNode": _Reader._random_state,
    "RandomGeneratorNode": _Reader._generator,
}


def _key(kind: Any, text: str) -> Any:
    """JSON writes every key as text."""
    if not isinstance(kind, type) or not issubclass(kind, (str, int, float, np.number, np.bool_)):
        raise Refused("has a dictionary whose keys are neither text nor numbers")
    return kind(text if issubclass(kind, str) else json.loads(text))
