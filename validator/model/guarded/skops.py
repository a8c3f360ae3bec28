"""Reads an untrusted skops file through the assembler.

skops' own loader trusts a longer list of names, and hands each object its state before that could
be checked.
"""

import io
import json
import zipfile
from typing import Any

import numpy as np
import scipy.sparse

from validator.model.guarded.assembler import Assembler
from validator.model.guarded.contents import Maker
from validator.model.guarded.refusals import Refused

Node = dict[str, Any]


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
        match node["__loader__"]:
            case "JsonNode":
                return json.loads(node["content"])
            case "ListNode":
                return self._items(node)
            case "TupleNode":
                return tuple(self._items(node))
            case "SetNode":
                return self._set(node)
            case "DictNode":
                return self._dictionary(node)
            case "DefaultDictNode":
                return self._default_dictionary(node["content"])
            case "SliceNode":
                return slice(*(node["content"][part] for part in ("start", "stop", "step")))
            case "BytesNode":
                return self.archive.read(node["file"])
            case "BytearrayNode":
                return bytearray(self.archive.read(node["file"]))
            case "TypeNode" | "FunctionNode":
                return self._named(node)
            case "PartialNode":
                return self._partial(node["content"])
            case "ConstructorFromReduceNode":
                return self.assembler.call(self._named(node), self.read(node["content"]))
            case "TreeNode" | "LossNode":
                maker = self._named(node)
                arguments = self.read(node["__reduce__"]["args"])
                return self._with_state(self.assembler.call(maker, arguments), node)
            case "ObjectNode":
                return self._with_state(self.assembler.blank(self._named(node)), node)
            case "NdArrayNode" if node["type"] == "numpy":
                return self._number_array(node)
            case "NdArrayNode":
                return self._object_array(node)
            case "MaskedArrayNode":
                parts = node["content"]
                return np.ma.MaskedArray(self._array(parts["data"]), self._array(parts["mask"]))
            case "DTypeNode":
                return self._array(node["content"]).dtype
            case "SparseMatrixNode":
                self._named(node)
                return scipy.sparse.load_npz(io.BytesIO(self.archive.read(node["file"])))
            case "RandomStateNode":
                return np.random.RandomState(self._bit_generator(node["content"]))
            case "RandomGeneratorNode":
                return np.random.Generator(self._bit_generator(node["content"]["bit_generator"]))
        raise Refused(
            f"holds a skops {node['__loader__']}, which is not on the list of known model parts"
        )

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
        for key_type, (key, value) in zip(key_types, node["content"].items(), strict=False):
            made[_key(key_type, key)] = self.read(value)
        return made

    def _default_dictionary(self, parts: Node) -> Any:
        maker = self.assembler.find("collections", "defaultdict")
        made = self.assembler.call(maker, (self.read(parts["default_factory"]),))
        made.update(self._dictionary(parts["main"]))
        return made

    def _partial(self, parts: Node) -> Any:
        state = tuple(self.read(parts[name]) for name in ("func", "args", "kwds", "namespace"))
        made = self.assembler.call(self.assembler.find("functools", "partial"), state[:1])
        self.assembler.set_state(made, state)
        return made

    def _with_state(self, instance: Any, node: Node) -> Any:
        if "__id__" in node:  # its state may lead back to it
            self.made[node["__id__"]] = instance
        state = self.read(node["content"]) if "content" in node else None
        if state is not None and not (isinstance(state, dict | tuple) and len(state) == 0):
            self.assembler.set_state(instance, state)
        return instance

    def _array(self, node: Node) -> Any:
        array = self.read(node)
        if not isinstance(array, np.ndarray | np.generic):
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


def _key(kind: Any, text: str) -> Any:
    """JSON writes every key as text."""
    if not isinstance(kind, type) or not issubclass(kind, str | int | float | np.number | np.bool_):
        raise Refused("has a dictionary whose keys are neither text nor numbers")
    return kind(text if issubclass(kind, str) else json.loads(text))
