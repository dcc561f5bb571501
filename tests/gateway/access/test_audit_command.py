import gzip
import json

import pytest

from fanlight.gateway.cli import main

RECORDS = [
    {"time": "2026-01-05T09:30:00.123Z", "caller": "key:ci", "capability": "search"},
    {"time": "2026-01-06T00:00:00.000Z", "caller": "oauth:ann", "capability": "shop_refund"}
    | {"email": "Ann@example.com", "approver": "oauth:bob", "upstream": "shop"},
    {"time": "2999-01-01T00:00:00.000Z", "caller": "oauth:anna", "capability": "shop_list"},
]


@pytest.mark.parametrize(
    ("flags", "found"),
    [
        ("", [0, 1, 2]),
        ("--caller ann", [1]),
        ("--caller ann@example.com", [1]),
        ("--caller key:ci --capability shop_*", []),
        ("--capability shop_* --until 1h", [1]),
        ("--since 2026-01-05T11:00+01:00", [1, 2]),
        ("--since 2026-01-05 --until 2026-01-06", [0]),
        ("--approver bob --upstream shop", [1]),
    ],
)
def test_records_are_filtered_across_rotated_files(tmp_path, capsys, flags, found):
    old, *new = map(json.dumps, RECORDS)
    (tmp_path / "old.gz").write_bytes(gzip.compress(old.encode()))
    (tmp_path / "new").write_text("\n".join(['{"torn', *new]))
    assert main(["audit", str(tmp_path / "old.gz"), str(tmp_path / "new"), *flags.split()]) == 0
    out, err = capsys.readouterr()
    assert (list(map(json.loads, out.splitlines())), "skipped: 1" in err) == (
        [RECORDS[n] for n in found],
        True,
    )


def test_a_missing_log_is_named(capsys):
    assert main(["audit", "gone.jsonl"]) != 0
    assert "Cannot read gone.jsonl: No such file" in capsys.readouterr().err
