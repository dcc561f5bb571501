"""Web sites on loopback, which note every request."""

import hashlib
import mimetypes
import socket
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote

from .programs import program


class Answer(NamedTuple):
    body: object = b""
    """Text, bytes, or an iterator of chunks."""
    status: int = 200
    headers: dict = {}


def html(title, *links, head=""):
    anchors = "".join(f'<p><a href="{link}">Link</a></p>' for link in links)
    return f"<!doctype html><head>{head}</head><main><h1>{title}</h1>{anchors}</main>"


def sitemap(*urls, of="url"):
    entries = "".join(f"<{of}><loc> {url} </loc></{of}>" for url in urls)
    top = "urlset" if of == "url" else "sitemapindex"
    return f'<{top} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{top}>'


def redirect(url, status=302):
    return Answer(status=status, headers={"Location": url})


class Site(ThreadingHTTPServer):
    """Serves `pages`: for each path a text, an `Answer`, or a function of the request."""

    def __init__(self, pages, host="127.0.0.1", port=0, tls=None):
        super().__init__((host, port), _Handler)
        self.pages, self.port = pages, self.server_address[1]
        self.url = f"http://{host}:{self.port}"
        self.otherwise = Answer(status=404)
        self.connections, self.requests, self.downloads = 0, [], []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add_folder(self, folder, prefix):
        for file in filter(lambda path: path.is_file(), folder.rglob("*")):
            path = prefix + file.relative_to(folder).as_posix()
            self.pages[path] = self.pages[path.removesuffix("index.html")] = file.read_bytes()

    def add_repository(self, repository, path):
        def upload(request):
            listing = ["--advertise-refs"] * (request.command == "GET")
            body = subprocess.check_output(
                [program("git"), "upload-pack", "--stateless-rpc", *listing, repository.folder],
                input=request.rfile.read(int(request.headers.get("content-length", 0))),
                env={"GIT_PROTOCOL": "version=2"},
            )
            kind = "advertisement" if listing else "result"
            return Answer(body, headers={"Content-Type": f"application/x-git-upload-pack-{kind}"})

        self.pages |= {f"{path}/info/refs": upload, f"{path}/git-upload-pack": upload}

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, path = self.server, unquote(self.path.partition("?")[0])
        site.requests.append(path)
        answer = site.pages.get(path, site.otherwise)
        answer = answer(self) if callable(answer) else answer
        body, status, given = answer if isinstance(answer, Answer) else Answer(answer)
        body = body.encode() if isinstance(body, str) else body
        headers = {"Content-Type": mimetypes.guess_type(path)[0] or "text/html", **given}
        if status == 200 and isinstance(body, bytes):
            headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()}"'
            if self.headers.get("if-none-match") == headers["ETag"]:
                status, body = 304, b""
        if isinstance(body, bytes):
            headers["Content-Length"] = str(len(body))
        if status == 200:
            site.downloads.append(path)
        with suppress(OSError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in [body] if isinstance(body, bytes) else body:
                self.wfile.write(chunk)

    do_POST = do_GET

    def log_message(self, *parts):
        pass


def fake_resolver(names):
    """Give a `getaddrinfo` that knows only these names, and this machine's own addresses."""
    real = socket.getaddrinfo

    def look_up(host, *more, **options):
        host = host.decode() if isinstance(host, bytes) else host
        answer = names.get(host, [host])
        found = answer() if callable(answer) else answer
        if not all(address.startswith("127.") for address in found):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [entry for address in found for entry in real(address, *more, **options)]

    return look_up
