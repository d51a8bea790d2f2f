"""The demo's gunicorn, on a socket that it is handed. It stops by itself if the demo is killed."""

import os
import signal
import sys
import threading
import time

from pushadmin.server.running import Server


def _stop_without(demo: int) -> None:
    while os.getppid() == demo:
        time.sleep(1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_without, args=[int(sys.argv[2])], daemon=True).start()
    server = Server(f"fd://{sys.argv[1]}", workers=1)
    server.cfg.set("loglevel", "warning")
    server.run()
