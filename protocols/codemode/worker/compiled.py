"""A disposable cache of compiled WebAssembly, which saves each worker about two seconds."""

import fcntl
import os
import zlib
from pathlib import Path

import wasmtime

_FORMAT = 1


def compile_module(engine: wasmtime.Engine, source: Path, cache: Path) -> wasmtime.Module:
    """Compile WebAssembly, or load it from the cache. An unusable cache only costs time."""
    wasm = source.read_bytes()
    # wasmtime refuses a file of another version. Its path keeps installations from taking turns.
    key = zlib.crc32(wasm, zlib.crc32(os.fsencode(wasmtime.__file__)))
    stem = f"v{_FORMAT}{source.stem}-{key:08x}"
    module = None
    try:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        if _is_private(cache):
            with (cache / "lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)  # One worker compiles, and the rest wait for it.
                module = _load(engine, cache, stem)
                if module is None:
                    module = wasmtime.Module(engine, wasm)
                    _save(module, cache, stem)
    except OSError:
        pass
    return module or wasmtime.Module(engine, wasm)


def _is_private(folder: Path) -> bool:
    """Return whether only this user can write to a folder, as cached machine code requires."""
    status = folder.stat()
    return status.st_uid == os.getuid() and not status.st_mode & 0o022


def _load(engine: wasmtime.Engine, cache: Path, stem: str) -> wasmtime.Module | None:
    for path in cache.glob(f"{stem}.*"):
        try:
            if path.suffix == _checksum(path.read_bytes()):
                return wasmtime.Module.deserialize_file(engine, str(path))
        except wasmtime.WasmtimeError:
            pass
        path.unlink()
    return None


def _save(module: wasmtime.Module, cache: Path, stem: str) -> None:
    data = module.serialize()
    (cache / f"{stem}{_checksum(data)}").write_bytes(data)


def _checksum(data: bytes | bytearray) -> str:
    return f".{zlib.crc32(data):08x}"
