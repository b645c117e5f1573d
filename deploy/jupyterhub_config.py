"""JupyterHub in front of Slurm. Your own settings go in settings.toml: an upgrade replaces this."""

import os
import pwd
import shlex
import socket
import tomllib
from html import escape
from pathlib import Path
from typing import Any

from batchspawner import SlurmSpawner
from jupyterhub.apihandlers import APIHandler, default_handlers
from jupyterhub.utils import random_port
from tornado import web

c = get_config()  # type: ignore[name-defined]  # noqa: F821
root = Path(__file__).resolve().parent
settings = tomllib.loads((root / "settings.toml").read_text(encoding="utf-8"))
jobs = settings["jobs"]
os.environ["PATH"] = f"{root}/env/bin:{os.environ['PATH']}"

SCRIPT = """\
#!/bin/bash
#SBATCH --job-name=jupyterhub --output=/dev/null --no-requeue
#SBATCH --chdir={{homedir}} --export={{keepvars}}
{{options}}
set -eu
mkdir -p augcourse
chmod 700 augcourse
cd augcourse
exec {{cmd}} >.server.log 2>&1
"""


class Spawner(SlurmSpawner):
    async def _get_batch_script(self, **_: Any) -> str:
        """batchspawner would let the options that a student sends replace any part of the script."""
        kind = self.user_options.get("kind", next(iter(jobs)))
        if not isinstance(kind, str) or kind not in jobs:
            raise web.HTTPError(400, "There is no such kind of job.")
        lines = [
            f"#SBATCH --{name}={shlex.quote(str(value))}" for name, value in jobs[kind].items()
        ]
        overrides = {"options": "\n".join(lines), "cmd": self.cmd_formatted_for_batch()}
        return str(await super()._get_batch_script(**self.get_req_subvars() | overrides))


class PortReportHandler(APIHandler):
    """Where a job reports its port.

    batchspawner 1.3's handler sets any attribute that it is sent, and some of those are commands
    that the hub runs as root.
    """

    @web.authenticated
    def post(self) -> None:
        port, token = (self.get_json_body() or {}).get("port"), self.get_auth_token()
        spawners = [s for s in self.current_user.spawners.values() if s.api_token == token]
        if not (spawners and type(port) is int and 1024 <= port < 2**16):
            raise web.HTTPError(400)
        spawners[0].port = port
        self.set_status(201)


default_handlers[:] = [
    (path, PortReportHandler if path == "/api/batchspawner" else handler, *rest)
    for path, handler, *rest in default_handlers
]

c.JupyterHub.spawner_class = Spawner
c.SlurmSpawner.batch_script = SCRIPT
# Unlike sudo, this needs no rule of its own and leaves PATH alone.
c.SlurmSpawner.exec_prefix = "setpriv --reuid {username} --regid $(id -g {username}) --init-groups"
c.Spawner.env_keep = ["PATH", "LANG", "LD_LIBRARY_PATH", "SLURM_CONF"]
c.Spawner.start_timeout = 900
c.Spawner.http_timeout = 120
if len(jobs) > 1:
    choices = "".join(f'<option value="{escape(kind)}">{escape(kind)}</option>' for kind in jobs)
    c.Spawner.options_form = (
        f'<label>Run on <select name="kind" class="form-select">{choices}</select></label>'
    )
    c.Spawner.options_from_form = lambda form: {"kind": form.get("kind", [""])[0]}

c.JupyterHub.bind_url = settings["address"]
c.JupyterHub.ssl_cert, c.JupyterHub.ssl_key = settings["certificate"], settings["key"]
c.JupyterHub.hub_ip = settings["internal_host"] or socket.gethostname()
# Restarting the hub then interrupts nobody's work.
c.JupyterHub.cleanup_servers = False
c.PAMAuthenticator.allowed_groups = {settings["students"]}
c.Authenticator.allowed_users = set(settings["instructors"])
c.Authenticator.allow_existing_users = False

c.JupyterHub.services = [
    {
        "name": "formgrader",
        "url": f"http://127.0.0.1:{random_port()}",
        "command": ["jupyterhub-singleuser"],
        "user": pwd.getpwuid((root / "class").stat().st_uid).pw_name,
        "cwd": str(root / "class"),
        "environment": {
            **{name: os.environ[name] for name in c.Spawner.env_keep if name in os.environ},
            "JUPYTER_CONFIG_PATH": str(root / "formgrader"),
        },
        "oauth_no_confirm": True,
    }
]
c.JupyterHub.load_roles = [
    {
        "name": "instructor",
        "users": settings["instructors"],
        "scopes": ["access:services!service=formgrader"],
    }
]
