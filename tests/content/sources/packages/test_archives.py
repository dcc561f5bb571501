"""What an archive may write."""

import tarfile

import pytest

from fanlight.content.sources.packages import package
from fanlight.content.sources.packages.archives import unpack
from support.packages import tarred, zipped
from support.paths import write_files


@pytest.fixture
def unpacked(tmp_path):
    def run(name, data):
        unpack(write_files(tmp_path, {name: data}) / name, tmp_path / "out")
        return package.files_in(tmp_path / "out")

    return run


def member(name, **fields):
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info


@pytest.mark.parametrize("path", ["../a", "a/../../a", "{}/a", "..\\a", "C:a"])
@pytest.mark.parametrize("name", ["a.whl", "a.tgz"])
def test_a_name_that_leads_outside_is_refused(unpacked, tmp_path, name, path):
    path = path.format(tmp_path)
    with pytest.raises(package.Unavailable, match="outside its own folder"):
        unpacked(name, zipped({path: ""}) if name == "a.whl" else tarred({}, member(path)))
    assert not (tmp_path / "a").exists()


def test_links_and_special_files_are_never_made(unpacked, tmp_path):
    odd = [
        member("package/up", type=tarfile.SYMTYPE, linkname=str(tmp_path)),
        member("package/hard", type=tarfile.LNKTYPE, linkname=str(tmp_path / "a.tgz")),
        member("package/pipe", type=tarfile.FIFOTYPE),
    ]
    assert list(unpacked("a.tgz", tarred({"up/a.md": "A"}, *odd))) == ["up/a.md"]
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["up"]
    assert not (tmp_path / "a.md").exists()


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.whl", lambda: zipped(dict.fromkeys("ab", "x" * 600_000)), "over 1 MiB"),
        ("a.tgz", lambda: tarred({"a": "x" * 2_000_000}), "over 1 MiB"),
        ("a.tgz", lambda: tarred({}, member("a", pax_headers={"a": "x" * 2**21})), "over 1 MiB"),
        ("a.tgz", lambda: tarred(dict.fromkeys("abcd", "")), "over 3 files"),
        ("a.tgz", lambda: tarred({"a": "text"})[:-30], "damaged"),
        ("a.whl", lambda: b"<html>", "damaged"),
    ],
)
def test_an_archive_past_a_limit_or_damaged_is_refused(unpacked, monkeypatch, name, make, message):
    monkeypatch.setattr(package, "MAX_BYTES", 2**20)
    monkeypatch.setattr(package, "MAX_FILES", 3)
    with pytest.raises(package.Unavailable, match=message):
        unpacked(name, make())
