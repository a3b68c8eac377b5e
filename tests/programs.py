"""Real servers that tests start on loopback."""

import os
import shutil
import socket
import subprocess
import time

import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def find(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    if os.environ.get("CI"):
        pytest.fail(f"CI must have {names[0]}")
    pytest.skip(f"{names[0]} is not installed")


class Program:
    def __init__(self, command, port, url):
        self.command, self.port, self.url = command, port, url
        self.process = None

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for _ in range(1000):
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
                return
            except OSError:
                time.sleep(0.01)
        self.stop()
        pytest.fail(f"{self.command[0]} did not start")

    def stop(self):
        self.process.kill()
        self.process.wait()
