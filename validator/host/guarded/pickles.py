"""Reads an untrusted pickle or joblib file. Whatever calls or alters goes through the assembler."""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable
from typing import IO, Any

import numpy as np

from validator.host.guarded.assembler import Assembler
from validator.host.guarded.contents import consists_of
from validator.host.guarded.refusals import Refused
from validator.host.guarded.state import check_contents
from validator.host.unpickling import Unpickler, is_joblib_array, modern_name

# These only push data, or move it between stack and memo. Those that name a global use find_class.
_PASSIVE_OPCODES = """
    PROTO FRAME STOP MARK POP POP_MARK DUP GET BINGET LONG_BINGET PUT BINPUT LONG_BINPUT MEMOIZE
    GLOBAL STACK_GLOBAL NONE NEWTRUE NEWFALSE INT BININT BININT1 BININT2 LONG LONG1 LONG4 FLOAT
    BINFLOAT STRING BINSTRING SHORT_BINSTRING UNICODE BINUNICODE BINUNICODE8 SHORT_BINUNICODE
    BINBYTES BINBYTES8 SHORT_BINBYTES BYTEARRAY8 EMPTY_TUPLE TUPLE TUPLE1 TUPLE2 TUPLE3 EMPTY_LIST
    LIST EMPTY_DICT EMPTY_SET
"""
_GUARDED_OPCODES = "REDUCE NEWOBJ BUILD APPEND APPENDS DICT SETITEM SETITEMS ADDITEMS FROZENSET"
_REFUSED_OPCODES = "INST OBJ NEWOBJ_EX EXT1 EXT2 EXT4"


def load(raw: bytes) -> Any:
    assembler = Assembler()
    return assembler.finish(_Unpickler(io.BytesIO(raw), assembler).load())


class _Unpickler(Unpickler):
    def __init__(self, stream: IO[bytes], assembler: Assembler) -> None:
        super().__init__(stream)
        self.assembler = assembler

    def find_class(self, module: str, name: str) -> Any:
        return self.assembler.find(*modern_name(module, name))

    def load_reduce(self) -> None:
        arguments = self.stack.pop()
        self.stack[-1] = self.assembler.call(self.stack[-1], arguments)

    def load_newobj(self) -> None:
        arguments = self.stack.pop()
        if type(arguments) is tuple and not arguments:
            self.stack[-1] = self.assembler.blank(self.stack[-1])
        else:
            self.stack[-1] = self.assembler.named_tuple(self.stack[-1], arguments)

    def load_build(self) -> None:
        state = self.stack.pop()
        instance = self.stack[-1]
        if is_joblib_array(instance):
            self.assembler.claim(instance, state)
            self.stack[-1] = self._joblib_array(instance, state)
        else:
            self.assembler.set_state(instance, state)

    def _joblib_array(self, wrapper: Any, description: Any) -> Any:
        """joblib writes a description of each array, and then its content."""
        stated: Any = description if isinstance(description, dict) else {}
        dtype, shape, order = map(stated.get, ("dtype", "shape", "order"))
        if not consists_of((dtype, shape, order), np.dtype, tuple, str):
            raise Refused("describes an array in a way that joblib does not")
        check_contents("an array's shape", shape)
        if dtype.hasobject:  # a pickle of its own, which joblib would read unguarded
            return _Unpickler(self.file_handle, self.assembler).load()
        wrapper.__init__(np.ndarray, shape, order, dtype)
        wrapper.numpy_array_alignment_bytes = stated.get("numpy_array_alignment_bytes")
        return self.read_array(wrapper)

    def load_append(self) -> None:
        self._extend([self.stack.pop()])

    def load_appends(self) -> None:
        self._extend(self.pop_mark())

    def _extend(self, items: list[Any]) -> None:
        self.assembler.check_open(self.stack[-1], list)
        self.stack[-1].extend(items)

    def load_dict(self) -> None:
        items = self.pop_mark()
        self.stack.append({})
        self._set_items(items)

    def load_setitem(self) -> None:
        value = self.stack.pop()
        key = self.stack.pop()
        self._set_items([key, value])

    def load_setitems(self) -> None:
        self._set_items(self.pop_mark())

    def _set_items(self, items: list[Any]) -> None:
        keys = items[::2]
        values = items[1::2]
        if len(keys) != len(values):
            raise pickle.UnpicklingError("a key has no value")
        self.assembler.check_open(self.stack[-1], dict)
        self.assembler.check_keys(keys)
        self.stack[-1].update(zip(keys, values))

    def load_additems(self) -> None:
        items = self.pop_mark()
        self.assembler.check_open(self.stack[-1], set)
        self.assembler.check_keys(items)
        self.stack[-1].update(items)

    def load_frozenset(self) -> None:
        items = self.pop_mark()
        self.assembler.check_keys(items)
        self.stack.append(frozenset(items))


def _refuse(opcode: str) -> Callable[[_Unpickler], None]:
    def handler(unpickler: _Unpickler) -> None:
        raise Refused(f"uses the pickle instruction {opcode}, which saved models do not need")

    return handler


def _handlers() -> dict[int, Callable[[_Unpickler], None]]:
    """Any other opcode, such as a persistent id, has no handler, and the file reads as damaged."""
    handlers = {}
    for name in _PASSIVE_OPCODES.split():
        handlers[_code(name)] = Unpickler.dispatch[_code(name)]
    for name in _GUARDED_OPCODES.split():
        handlers[_code(name)] = getattr(_Unpickler, f"load_{name.lower()}")
    for name in _REFUSED_OPCODES.split():
        handlers[_code(name)] = _refuse(name)
    return handlers


def _code(opcode: str) -> int:
    return ord(getattr(pickle, opcode))


_Unpickler.dispatch = _handlers()
