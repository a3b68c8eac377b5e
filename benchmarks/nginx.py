"""nginx over TLS on loopback, as the origin for benchmarks."""

import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import trustme

from safefetch import Policy
from safefetch.policy.loading import merge
from safefetch.policy.writing import to_toml

CONFIG = """
daemon off; master_process off; pid {home}/pid; error_log {home}/errors;
events {{ worker_connections 4096; }}
http {{
  types {{ text/html html; text/css css; text/plain txt; application/json json; application/pdf pdf; }}
  log_format timed '$msec $status $request_uri'; access_log {home}/requests timed;
  client_body_temp_path {home}; proxy_temp_path {home}; fastcgi_temp_path {home};
  uwsgi_temp_path {home}; scgi_temp_path {home};
  keepalive_requests 1000000;
  server {{
    listen 127.0.0.1:{port} ssl backlog=2048; root "{folder}";
    ssl_protocols TLSv1.2 TLSv1.3; ssl_certificate {home}/site.pem; ssl_certificate_key {home}/site.pem;
    location ~ \\.gz$ {{ default_type text/plain; add_header Content-Encoding gzip; }}
  }}
}}
"""


class Origin:
    def __init__(self, home, port):
        self.home, self.port = home, port
        self.ca_file = home / "ca.pem"

    def url(self, path):
        return f"https://localhost:{self.port}/{path.lstrip('/')}"

    def policy_file(self, **tables):
        """Admits this origin, with pacing off unless `tables` say otherwise."""
        admitted = {
            "host": "localhost",
            "networks": ["127.0.0.1"],
            "ports": [self.port],
            "confidential": False,
        }
        network = {"ca_file": "ca.pem", "resolve": {"localhost": ["127.0.0.1"]}, "private_hosts": [admitted]}
        network["allow_domains"] = ["localhost"]  # Real pages link stylesheets on real hosts.
        settings = merge({"version": 1, "network": network, "politeness": {"requests_per_second": 0}}, tables)
        with tempfile.NamedTemporaryFile("w", suffix=".toml", dir=self.home, delete=False) as file:
            file.write(to_toml(settings))
        return Path(file.name)

    def policy(self, **tables):
        return Policy.load(self.policy_file(**tables))

    def requests(self):
        """(time, status, path) for each request so far."""
        rows = (line.split() for line in (self.home / "requests").read_text().splitlines())
        return [(float(when), int(status), path) for when, status, path in rows]


@contextmanager
def serve(folder):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        authority = trustme.CA()
        authority.cert_pem.write_to_path(home / "ca.pem")
        certificate = authority.issue_cert("localhost", "127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(home / "site.pem")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (home / "conf").write_text(CONFIG.format(home=home, port=port, folder=Path(folder).absolute()))
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        process = subprocess.Popen([program, "-c", home / "conf", "-e", home / "errors"])
        try:
            for _ in range(500):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.01)
            yield Origin(home, port)
        finally:
            process.terminate()
            process.wait()
