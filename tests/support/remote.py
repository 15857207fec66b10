"""A real git repository holding the demo's shop, and a person's checkout of it."""

from reconciler.demo.stage import make_repository


class Remote:
    def __init__(self, path, bare=True):
        self.checkout = self.url = path
        self.person = make_repository(path).using(GIT_CONFIG_GLOBAL="/dev/null")
        if bare:
            self.url = path.with_suffix(".git")
            self.person("clone", "--quiet", "--bare", ".", str(self.url))

    def git(self, *args):
        return self.person("-C", str(self.url), *args)

    @property
    def main(self):
        return self.git("rev-parse", "main")

    def read(self, path):
        return self.git("show", f"main:{path}")

    def files(self):
        return self.git("ls-tree", "-r", "--name-only", "main").split("\n")

    def commit(self, files):
        """A person commits these files to main. None deletes one."""
        if self.url != self.checkout:
            self.person("pull", "--quiet", "--ff-only", str(self.url), "main")
        for name, text in files.items():
            path = self.checkout / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text)
        self.person("add", "--force", *files)
        self.person("commit", "--quiet", "-m", "A person's change")
        if self.url != self.checkout:
            self.person("push", "--quiet", str(self.url), "main")
        return self.main

    def hook(self, name, script):
        path = self.url / "hooks" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path
