"""nginx on loopback, with a certificate of its own, in front of a server."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

from devtools.postgres import free_port
from support import require
from support.servers import eventually

_NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
_SETTINGS = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate cert.pem;
        ssl_certificate_key key.pem;
        location / {{
            proxy_pass {upstream};
            proxy_set_header Host $http_host;
        }}
    }}
}}
"""


def make_certificate(folder):
    """Write `cert.pem` and `key.pem` for 127.0.0.1."""
    subprocess.run(
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 2 "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(),
        cwd=folder,
        capture_output=True,
        check=True,
    )


@contextmanager
def tls_proxy(upstream, folder):
    """Yield the proxy's URL. Each request gets a new connection, and so may reach any worker."""
    require(_NGINX, "needs nginx: install Debian's nginx-light")
    make_certificate(folder)
    port = free_port()
    (folder / "nginx.conf").write_text(_SETTINGS.format(port=port, upstream=upstream))

    def listens():
        assert process.poll() is None
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([_NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            eventually(listens)
            yield f"https://127.0.0.1:{port}"
        finally:
            process.terminate()
