"""Git repositories on disk, and served over HTTP."""

import subprocess

from starlette.responses import Response

from .paths import write_files
from .programs import program


class Repository:
    def __init__(self, folder):
        self.folder, self.url = folder, folder.as_uri()
        folder.mkdir()
        self.git("init", "--initial-branch=main")

    def git(self, *words):
        author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        command = [program("git"), *author, "-c", "commit.gpgsign=false", *words]
        return subprocess.check_output(command, cwd=self.folder, text=True).strip()

    def commit(self, files):
        write_files(self.folder, files)
        self.git("add", "--all")
        self.git("commit", "--message=Edit")
        return self.git("rev-parse", "HEAD")

    async def answer(self, request):
        """As a host answers a fetch."""
        listing = ["--advertise-refs"] * (request.method == "GET")
        body = subprocess.check_output(
            [program("git"), "upload-pack", "--stateless-rpc", *listing, self.folder],
            input=await request.body(),
            env={"GIT_PROTOCOL": "version=2"},
        )
        kind = "advertisement" if listing else "result"
        return Response(body, media_type=f"application/x-git-upload-pack-{kind}")
