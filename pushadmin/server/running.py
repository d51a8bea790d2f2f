"""gunicorn without its command line."""

from flask import Flask
from gunicorn.app.base import BaseApplication

from pushadmin.server import gunicorn_conf, startup


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, bind: str, workers: int) -> None:
        self._options = {"bind": bind, "workers": workers, "proc_name": "pushadmin"}
        super().__init__()

    def load_config(self) -> None:
        shared = {name: getattr(gunicorn_conf, name) for name in gunicorn_conf.__all__}
        for name, value in (shared | self._options).items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return startup.create_wsgi_app()
