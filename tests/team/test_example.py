"""`examples/team`, as its README goes through it."""

import json
import re
import sys

from support.servers import run_fanlight, serve
from support.waiting import free_port

from .company import EXAMPLE, Person


def test_one_command_serves_sign_ins_approvals_and_the_audit_log():
    launch = f"import runpy, sys; sys.path[0] = {str(EXAMPLE)!r}; del sys.argv[1:4]; "
    command = [sys.executable, "-c", f"{launch}runpy.run_module('run', run_name='__main__')"]
    with serve("--port", free_port(), command=command) as example:
        url, tokens = example.url, dict(re.findall(r"export (\w+)=(\S+)", example.output))
        with Person("ann", tokens["ANN"]) as ann, Person("bob", tokens["BOB"]) as bob:
            ann.connect(url)
            assert ann.call(url, "tracker_open_ticket", title="A") == {"title": "A", "by": "ann"}
            bob.connect(url)
            assert bob.call(url, "tracker_open_ticket", title="B")["_tag"] == "Forbidden"
            id = ann.call(url, "refund", order="A1", cents=900)["approvalId"]
            bob.call(url, "answerApproval", id=id, allow=True)
            assert ann.call(url, "refund", order="A1", cents=900)["by"] == "ann@example.com"
        folder = re.search(r"are in (\S+)\. ", example.output)[1]
        found = run_fanlight(
            "audit", "--caller", "ann@example.com", "--capability", "refund", cwd=folder
        )
    last = json.loads(found.stdout.splitlines()[-1])
    assert (last["outcome"], last["approver"], last["upstream"]) == ("ok", "oauth:bob", "payments")
