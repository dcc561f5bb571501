import pytest
import wasmtime

from fanlight.protocols.codemode.worker.compiled import compile_module


@pytest.fixture
def load(tmp_path):
    source = tmp_path / "seven.wat"
    source.write_text('(module (func (export "seven") (result i32) (i32.const 7)))')

    def load(cache):
        store = wasmtime.Store()
        module = compile_module(store.engine, source, cache)
        return wasmtime.Instance(store, module, []).exports(store)["seven"](store)

    return load


def test_a_compiled_module_is_reused_and_a_damaged_one_rebuilt(load, tmp_path):
    assert load(tmp_path / "cache") == 7
    [file] = (tmp_path / "cache").glob("v1*")
    written, good = file.stat().st_mtime_ns, file.read_bytes()
    assert (load(tmp_path / "cache"), file.stat().st_mtime_ns) == (7, written)

    file.write_bytes(good[:-9])
    assert (load(tmp_path / "cache"), file.read_bytes()) == (7, good)


def test_a_cache_that_cannot_be_made_stops_nothing(load, tmp_path):
    (tmp_path / "file").touch()
    assert load(tmp_path / "file" / "cache") == 7


def test_a_folder_that_others_can_write_is_not_used(load, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    shared.chmod(0o777)
    assert (load(shared), list(shared.iterdir())) == (7, [])
