"""A real reverse proxy on loopback, set up as docs/sharing.md says."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.browser import harness

NGINX = shutil.which("nginx", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
_AROUND = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path other; uwsgi_temp_path other; scgi_temp_path other;
    server {{ listen 127.0.0.1:{port}; {location} }}
}}
"""


@contextmanager
def nginx(port, upstream, *, keeps_host):
    manual = (harness.ROOT / "docs" / "sharing.md").read_text(encoding="utf-8")
    location = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
    location = location.replace("http://127.0.0.1:8501", upstream)
    if keeps_host:
        location = location.replace("proxy_pass", "proxy_set_header Host $http_host; proxy_pass")
    with tempfile.TemporaryDirectory() as folder:
        config, log = Path(folder, "nginx.conf"), Path(folder, "error.log")
        config.write_text(_AROUND.format(port=port, location=location), encoding="utf-8")
        process = subprocess.Popen([NGINX, "-p", folder, "-c", config, "-e", log])
        try:
            harness.wait_until_listening(harness.Server("", port, Path(folder), log, process))
            yield
        finally:
            process.terminate()
            process.wait()
