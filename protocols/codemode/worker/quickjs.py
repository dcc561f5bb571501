"""The two WebAssembly files of `quickjs-rs`, whose private exports are known only here.

`guest/bridge.wat` is the other half of this module.
"""

import ctypes
import importlib.util
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypeAlias, cast

import wasmtime
from wasmtime import _ffi

from .compiled import compile_module
from .engine import GUEST

_PAGE = 65536
_BLOCK = 4096
# Below this address is the C stack, which is empty between calls.
_STACK_TOP = 1024 * 1024
# Allows about 2,000 nested JavaScript calls.
_NATIVE_STACK = 2_000_000
_STRIP_TYPESCRIPT = 1 | 1 << 8
_U32 = struct.Struct("<I")
_HEADER = struct.Struct("<III")
_TrapPointer = ctypes.POINTER(_ffi.wasm_trap_t)

Stop: TypeAlias = Literal["interrupted", "stack", "memory", "halted"]


class StripError(Exception):
    """The source is not TypeScript. OXC says why, but not where."""


class QuickJS:
    """Makes single-use instances, each a copy of one in which `runtime` has been evaluated.

    `runtime` is a function expression. It takes `send` and returns `receive`.
    """

    def __init__(self, runtime: str, memory_bytes: int, cache: Path) -> None:
        config = wasmtime.Config()
        config.epoch_interruption = True
        config.memory_may_move = False
        config.max_wasm_stack = _NATIVE_STACK
        self._engine = wasmtime.Engine(config)
        self._memory_bytes = memory_bytes
        package = _package_folder()
        self._guest, self._stripper, self._imports, self._bridge = (
            compile_module(self._engine, path, cache)
            for path in (
                package / "_guest.wasm",
                package / "_transform.wasm",
                GUEST / "imports.wat",
                GUEST / "bridge.wat",
            )
        )
        self._linker = wasmtime.Linker(self._engine)
        self._linker.allow_shadowing = True
        self._linker.define_wasi()
        self._receive, self._image_start, self._image = self._boot(runtime)

    def instance(self) -> "Instance":
        store, _, bridge = self._instantiate()
        instance = Instance(store, bridge, self._receive, self._memory_bytes)
        end = self._image_start + len(self._image)
        _view(store, instance.heap, end)[self._image_start : end] = self._image
        return instance

    def interrupt(self) -> None:
        """Trap every instance that exists now."""
        self._engine.increment_epoch()

    def strip_types(self, source: str) -> str:
        """Turn TypeScript into JavaScript. Raise `StripError`, or `TimeoutError` if interrupted."""
        with self._store() as store:
            stripper = _Exports(
                store, self._linker.instantiate(store, self._stripper), "qjst_alloc"
            )
            try:
                name, text = stripper.put("program.ts"), stripper.put(source)
                status = stripper.call("qjst_transform", *name, *text, _STRIP_TYPESCRIPT)
            except wasmtime.Trap as trap:
                if trap.trap_code == wasmtime.TrapCode.INTERRUPT:
                    raise TimeoutError from None
                raise StripError("The program is nested too deeply") from None
            if status > 1:
                raise StripError(stripper.text("qjst_error").partition("program.ts: ")[2])
            return source if status == 1 else stripper.text("qjst_result")

    def _store(self) -> wasmtime.Store:
        store = wasmtime.Store(self._engine)
        store.set_wasi(wasmtime.WasiConfig())  # No files, variables, arguments or output.
        store.set_limits(memory_size=self._memory_bytes)
        store.set_epoch_deadline(1)
        return store

    def _instantiate(self) -> tuple[wasmtime.Store, wasmtime.Instance, wasmtime.Instance]:
        store, linker = self._store(), self._linker
        linker.define_instance(store, "env", linker.instantiate(store, self._imports))
        guest = linker.instantiate(store, self._guest)
        linker.define_instance(store, "quickjs", guest)
        return store, guest, linker.instantiate(store, self._bridge)

    def _boot(self, runtime: str) -> tuple[int, int, bytearray]:
        """Return the handle of `receive`, where the runtime's memory starts, and that memory."""
        store, instance, _ = self._instantiate()
        with store:
            guest = _Exports(store, instance, "qjs_alloc")
            fresh = guest.memory.read(store, _STACK_TOP)
            slot = guest.call("qjs_alloc", 4)
            # At the far end of the stack, the source stays out of the image.
            size = guest.memory.write(store, runtime.encode(), _BLOCK)
            failed = guest.call("eval_code", _BLOCK, size, slot)
            function = guest.number(slot)
            send = guest.call("new_function", *guest.put("send"))
            guest.memory.write(store, _U32.pack(send), slot)
            this = guest.call("new_undefined")
            if failed or guest.call("call_function", function, this, slot, 1, slot):
                raise RuntimeError("The sandbox's JavaScript runtime did not load.")
            image = guest.memory.read(store, _STACK_TOP)
            # The engine's constants come first, and each new instance has them already.
            blocks = range(0, len(fresh), _BLOCK)
            same = next(at for at in blocks if fresh[at : at + _BLOCK] != image[at : at + _BLOCK])
            return guest.number(slot), _STACK_TOP + same, image[same:]


class Instance:
    """One program's engine. After a `Stop` it is good only for `messages` and `close`."""

    def __init__(
        self, store: wasmtime.Store, bridge: wasmtime.Instance, receive: int, memory_bytes: int
    ) -> None:
        exports = bridge.exports(store)
        self.heap = cast(wasmtime.Memory, exports["heap"])
        self._mailbox = cast(wasmtime.Memory, exports["mailbox"])
        self._turn = _Procedure(store, cast(wasmtime.Func, exports["turn"]))
        self._store, self._receive, self._memory_bytes = store, receive, memory_bytes
        self._view = _view(store, self._mailbox, _PAGE)

    def turn(self, message: bytes) -> Stop | None:
        """Deliver a JSON message, and run until the program waits."""
        start, end = _HEADER.size, _HEADER.size + len(message)
        _HEADER.pack_into(self._view, 0, start, len(message), self._receive)
        if end + _PAGE > self._memory_bytes:
            return "memory"
        self._reach(end)[start:end] = message
        try:
            self._turn.call()
        except wasmtime.Trap as trap:
            return self._stop_of(trap)
        except wasmtime.WasmtimeError:  # The engine called `exit`.
            return "halted"
        _, undelivered, _ = _HEADER.unpack_from(self._view)
        return "memory" if undelivered else None

    def messages(self) -> Iterator[bytes]:
        """Yield what the program sent in its last turn."""
        at, (end, _, _) = _HEADER.size, _HEADER.unpack_from(self._view)
        view = self._reach(end)
        while at < end:
            (size,) = _U32.unpack_from(view, at)
            at += 4 + size
            yield bytes(view[at - size : at])

    @property
    def memory_used(self) -> int:
        """Return the most that has been in use at once."""
        return self.heap.data_len(self._store)

    def is_full(self) -> bool:
        """Return whether its memory is nearly used up, which can surface as any error at all."""
        return self.memory_used > self._memory_bytes - 8 * _PAGE

    def close(self) -> None:
        self._view.release()
        self._store.close()

    def _reach(self, size: int) -> memoryview:
        if size > len(self._view):
            self._view = _view(self._store, self._mailbox, size)
        return self._view

    def _stop_of(self, trap: wasmtime.Trap) -> Stop:
        if trap.trap_code == wasmtime.TrapCode.INTERRUPT:
            return "interrupted"
        if trap.trap_code == wasmtime.TrapCode.STACK_OVERFLOW:
            return "stack"
        if trap.trap_code == wasmtime.TrapCode.MEMORY_OUT_OF_BOUNDS:
            # Either the C stack ran below address zero, or the mailbox could not grow.
            full = self._mailbox.data_len(self._store) > self._memory_bytes // 2
            return "memory" if full or self.is_full() else "stack"
        return "halted"


class _Procedure:
    """A function with no parameters or results. wasmtime's own call looks up its type each time."""

    def __init__(self, store: wasmtime.Store, function: wasmtime.Func) -> None:
        self._store, self._function = store, ctypes.byref(function._func)

    def call(self) -> None:
        context, trap = self._store._context(), _TrapPointer()
        if error := _ffi.wasmtime_func_call(context, self._function, None, 0, None, 0, trap):
            raise wasmtime.WasmtimeError._from_ptr(error)
        if trap:
            raise wasmtime.Trap._from_ptr(trap)


class _Exports:
    """Calls a module's functions in the slow and simple way, for what is seldom done."""

    def __init__(self, store: wasmtime.Store, instance: wasmtime.Instance, alloc: str) -> None:
        self._store, self._alloc = store, alloc
        self._exports = instance.exports(store)
        self.memory = cast(wasmtime.Memory, self._exports["memory"])

    def call(self, name: str, *arguments: int) -> Any:
        return cast(wasmtime.Func, self._exports[name])(self._store, *arguments)

    def put(self, text: str) -> tuple[int, int]:
        data = text.encode()
        address = self.call(self._alloc, len(data))
        self.memory.write(self._store, data, address)
        return address, len(data)

    def number(self, address: int) -> int:
        return int.from_bytes(self.memory.read(self._store, address, address + 4), "little")

    def text(self, buffer: str) -> str:
        address, size = self.call(f"{buffer}_ptr"), self.call(f"{buffer}_len")
        return self.memory.read(self._store, address, address + size).decode(errors="replace")


def _view(store: wasmtime.Store, memory: wasmtime.Memory, size: int) -> memoryview:
    """Return the whole memory, grown to hold `size` bytes. It is valid until the store closes."""
    if (lacking := size - memory.data_len(store)) > 0:
        memory.grow(store, -(-lacking // _PAGE))
    return memoryview(memory.get_buffer_ptr(store)).cast("B")


def _package_folder() -> Path:
    """Find the folder of quickjs-rs without importing it, since its Python API is not used."""
    spec = importlib.util.find_spec("quickjs_rs")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("Code mode needs the quickjs-rs package.")
    return Path(spec.origin).parent
