"""`pushadmin demo`, as a newcomer starts it."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import takewhile


@contextmanager
def running_demo():
    """Gives its address, and each role's e-mail address and password."""
    command = [sys.executable, "-m", "pushadmin", "demo", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            printed = "".join(takewhile(lambda line: "Ctrl-C" not in line, demo.stdout))
            sign_ins = {role: rest for role, *rest in re.findall(r"(?m)^  (\w+) +(\S+) +(\S+)$", printed)}
            yield re.search(r"http://\S+", printed)[0], sign_ins
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
