"""Gitea. One that is on PATH is used as it is."""

import json
import os
import pwd
import random
import shutil
from pathlib import Path

from tests.live.gitea.seed import USERS, more_issues, seed
from tests.live.harness import SIZE, Server

PASSWORD = "invented-password"
INI = """APP_NAME = Acme Git
RUN_USER = {user}
RUN_MODE = prod
WORK_PATH = {work}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
DOMAIN = 127.0.0.1
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
LFS_START_SERVER = false
[database]
DB_TYPE = sqlite3
PATH = {work}/data/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[service]
DISABLE_REGISTRATION = true
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[federation]
ENABLED = false
[cron.update_checker]
ENABLED = false
[openid]
ENABLE_OPENID_SIGNIN = false
[mailer]
ENABLED = false
[migrations]
ALLOWED_DOMAINS = none.invalid
[mirror]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
MODE = console
LEVEL = Warn
"""


class Gitea(Server):
    conda = ("gitea=1.25.5",)
    base_path = "/api/v1"
    spec_path = "/swagger.v1.json"
    health_path = "/api/healthz"

    def __init__(self, home, size):
        super().__init__(home, size)
        if found := shutil.which("gitea"):
            self.programs, self.conda = Path(found).resolve().parent, ()
        # Gitea refuses to run as root.
        self.user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
        self.gitea = ["gitea", "-c", str(home / "app.ini"), "-w", str(home)]

    def environment(self):
        return {"USER": self.user.pw_name}

    def process_options(self):
        user = {"user": self.user.pw_uid, "group": self.user.pw_gid, "extra_groups": []}
        return super().process_options() | ({} if os.getuid() else user)

    def prepare(self):
        self._settle_in()
        self.run(*self.gitea, "migrate")
        self.run(
            *[*self.gitea, "admin", "user", "create", "--admin", "--username=agent"],
            *["--email=agent@example.invalid", f"--password={PASSWORD}"],
            "--must-change-password=false",
        )

    def commands(self):
        self._settle_in()
        # Each repository's hooks hold the path of the folder that was seeded.
        self.run(*self.gitea, "admin", "regenerate", "hooks")
        return [[*self.gitea, "web"]]

    def sign_in(self):
        saved = self.home / "token.json"
        if not saved.exists():
            saved.write_text(json.dumps(self._token("agent")))
        self.token = json.loads(saved.read_text())
        self.http.headers["Authorization"] = f"token {self.token}"
        self.credentials = {"AuthorizationHeaderToken": f"token {self.token}"}

    def seed(self):
        for login, name in USERS.items():
            user = {"username": login, "full_name": name, "password": PASSWORD}
            user |= {"email": f"{login}@example.invalid", "must_change_password": False}
            self.api("POST", "/admin/users", user)
        tokens = {login: self._token(login) for login in USERS}
        seed(self, tokens | {"agent": self.token}, random.Random(1))
        if self.size > SIZE:
            more_issues(self, self.size, random.Random(1))

    def _token(self, login):
        wanted, path = {"name": "seed", "scopes": ["all"]}, f"/users/{login}/tokens"
        return self.api("POST", path, wanted, auth=(login, PASSWORD))["sha1"]

    def _settle_in(self):
        settings = INI.format(user=self.user.pw_name, work=self.home, port=self.port)
        (self.home / "app.ini").write_text(settings)
        for path in (self.home, *self.home.rglob("*")):
            os.chown(path, self.user.pw_uid, -1, follow_symlinks=False)
