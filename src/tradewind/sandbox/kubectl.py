"""Plain, blocking calls to an API server, for setting a scene and for checking it from outside."""

import json
from contextlib import closing
from http.client import HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tradewind.kube import config, credentials
from tradewind.kube.client import JSON, MERGE
from tradewind.kube.errors import Rejected, from_response


class Kubectl:
    def __init__(self, kubeconfig: Path) -> None:
        self.kubeconfig = kubeconfig
        self.access = config.load(kubeconfig)
        self._tls = credentials.tls(self.access)

    def text(
        self, path: str, method: str = "GET", body: Any = None, content_type: str = JSON
    ) -> str:
        host = urlsplit(self.access.cluster["server"]).netloc
        headers = {
            "Authorization": f"Bearer {self.access.user['token']}",
            "Content-Type": content_type,
        }
        with closing(HTTPSConnection(host, context=self._tls, timeout=30)) as connection:
            connection.request(method, path, body and json.dumps(body).encode(), headers)
            response = connection.getresponse()
            if response.status >= 300:
                raise from_response(response.status, response.read())
            return response.read().decode()

    def get(self, path: str) -> Any:
        """None if it is not there."""
        try:
            return json.loads(self.text(path))
        except Rejected as error:
            if error.code == 404:
                return None
            raise

    def create(self, path: str, body: Any) -> Any:
        return json.loads(self.text(path, "POST", body))

    def patch(self, path: str, body: Any, content_type: str = MERGE) -> Any:
        return json.loads(self.text(path, "PATCH", body, content_type))

    def delete(self, path: str) -> None:
        self.text(path, "DELETE")
