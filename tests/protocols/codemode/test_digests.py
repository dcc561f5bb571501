"""`crypto.subtle.digest` in a program."""

import hashlib

import pytest

HEX = "const hex = (hash) => Buffer.from(hash).toString('hex');"


@pytest.mark.parametrize("name", ["SHA-1", "SHA-256", "sha-384", "SHA-512"])
async def test_a_digest_is_that_of_hashlib_for_any_kind_of_data(run, name):
    code = f"""{HEX}
        const bytes = new Uint8Array(100_000).map((_, at) => at % 251), {{ buffer }} = bytes;
        const kinds = [buffer, bytes.subarray(3, 9), new DataView(buffer, 5),
          new Uint32Array(buffer, 4, 2), new ArrayBuffer(0), Buffer.from("é")];
        const hashes = await Promise.all(kinds.map((data, at) =>
          crypto.subtle.digest(at % 2 ? "{name}" : {{ name: "{name}" }}, data)));
        return hashes.map((hash) => hash instanceof ArrayBuffer && hex(hash))"""
    data = bytes(at % 251 for at in range(100_000))
    pieces = [data, data[3:9], data[5:], data[4:12], b"", "é".encode()]
    algorithm = name.lower().replace("-", "")
    assert (await run(code))["result"] == [hashlib.new(algorithm, p).hexdigest() for p in pieces]


async def test_data_is_read_at_the_call_and_a_hash_is_no_tool_call(run):
    output = await run(f"""{HEX} const bytes = Buffer.from("abc");
        const hash = crypto.subtle.digest("SHA-1", bytes);
        bytes.fill(0);
        return hex(await hash)""")
    assert (output["result"], output["toolCalls"]) == (hashlib.sha1(b"abc").hexdigest(), [])


async def test_a_wrong_algorithm_or_data_rejects_the_promise(run):
    code = """return Promise.all([["MD5", Buffer.alloc(1)], ["SHA-256", "text"], ["SHA-256", [1]]]
        .map((given) => crypto.subtle.digest(...given).catch((error) => error.name)))"""
    assert (await run(code))["result"] == ["NotSupportedError", "TypeError", "TypeError"]


async def test_hashing_counts_against_the_limits_on_time_and_memory(new_gateway, run_on):
    loop = "const data = new Uint8Array(1e5); for (;;) {} crypto.subtle.digest('SHA-512', data)"
    async with new_gateway(program_cpu_seconds=0.5, program_memory_bytes=4 * 2**20) as gateway:
        assert (await run_on(gateway, loop.format("await")))["kind"] == "TimeoutExceeded"
        assert (await run_on(gateway, loop.format("")))["kind"] == "MemoryExceeded"
