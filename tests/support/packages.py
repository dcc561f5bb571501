"""Small Python and npm packages: installed in a project, or in a registry on loopback."""

import base64
import hashlib
import io
import json
import tarfile
import zipfile

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from .paths import write_files

SITE = ".venv/lib/python3.12/site-packages"


def metadata(name, version, readme="", fields=""):
    return (
        f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nSummary: Tools for {name}.\n"
        f"Description-Content-Type: text/markdown\n{fields}\n{readme}"
    )


def wheel_files(name, version, files, **more):
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    record = "".join(f"{path},,\n" for path in files)
    return files | {f"{info}/METADATA": metadata(name, version, **more), f"{info}/RECORD": record}


def install(project, name, version, files, **more):
    write_files(project, {".venv/pyvenv.cfg": ""})
    return write_files(project / SITE, wheel_files(name, version, files, **more))


def npm_files(name, version, files, **fields):
    return files | {"package.json": json.dumps({"name": name, "version": version, **fields})}


def install_npm(project, name, version, files, **fields):
    return write_files(project / "node_modules" / name, npm_files(name, version, files, **fields))


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return data.getvalue()


def tarred(files, *more):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for member in more:
            archive.addfile(member)
        for path, text in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


class Registry:
    """An ASGI app that is both a Python index, under /simple, and an npm registry."""

    def __init__(self):
        self.url = ""
        self.reset()

    def reset(self):
        self.files, self.links, self.npm, self.requests = {}, {}, {}, []
        self.login = self.mirror = None
        self.is_down = False

    def add_wheel(self, name, version, files, attributes="", **more):
        data = zipped(wheel_files(name, version, files, **more))
        self._add(name, f"{name}-{version}-py3-none-any.whl", data, attributes)

    def add_sdist(self, name, version, files):
        data = tarred({"PKG-INFO": metadata(name, version)} | files)
        self._add(name, f"{name}-{version}.tar.gz", data)

    def add_npm(self, name, version, files, **fields):
        file = f"{name.rpartition('/')[2]}-{version}.tgz"
        data = self.files[file] = tarred(npm_files(name, version, files, **fields))
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode()
        dist = {"tarball": f"{self.url}/files/{file}", "integrity": integrity}
        entry = self.npm.setdefault(name, {"name": name, "versions": {}})
        entry["versions"][version] = {"name": name, "version": version, "dist": dist, **fields}
        entry["dist-tags"] = {"latest": version}

    def _add(self, name, file, data, attributes=""):
        self.files[file] = data
        address = f"../../files/{file}#sha256={hashlib.sha256(data).hexdigest()}"
        self.links.setdefault(name, []).append(f'<a href="{address}" {attributes}>{file}</a>')

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            await self._answer(Request(scope))(scope, receive, send)

    def _answer(self, request):
        path, login = request.scope["path"], request.headers.get("authorization")
        self.requests.append((path, login))
        name = path.rstrip("/").rpartition("/")[2]
        if self.is_down:
            return Response(status_code=503)
        if self.login and login != self.login:
            return JSONResponse({"error": f"{login} is not known"}, 401)
        if path.startswith("/files/") and self.mirror:
            return RedirectResponse(self.mirror.url + path)
        if path.startswith("/files/"):
            return Response(self.files[name])
        if path.startswith("/simple/") and name in self.links:
            return HTMLResponse("".join(self.links[name]))
        return JSONResponse(self.npm[path[1:]]) if path[1:] in self.npm else Response(None, 404)
