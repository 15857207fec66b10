"""Reading one pinned commit of a Source. No working tree is ever involved."""

import posixpath
import tempfile
from dataclasses import dataclass
from pathlib import Path

from controllers.host.mirror import Mirror
from reconciler.specs.load import Specs
from reconciler.specs.places import InRepository
from schemas.errors import Problem, Refusal
from schemas.files import MAX_FILE_BYTES, decode, is_spec
from schemas.source import Source
from state.home import Home

MAX_TOTAL_BYTES = 3 * MAX_FILE_BYTES
_LINK = "120000"


@dataclass(frozen=True)
class Revision:
    home: Home
    source: Source
    commit: str

    @property
    def mirror(self) -> Mirror:
        return Mirror(self.home.source_mirror(self.source.name))

    def describe(self) -> str:
        return self.mirror.git(
            "log", "-1", "--no-show-signature", "--format=%H by %an <%ae>: %s", self.commit
        )

    def is_trusted(self) -> bool:
        signers = self.source.spec.signers
        if not signers:
            return True
        with tempfile.NamedTemporaryFile("w", dir=self.mirror.path) as allowed:
            allowed.writelines(f"* {key}\n" for key in signers if " " in key)
            allowed.flush()
            setting = f"gpg.ssh.allowedSignersFile={allowed.name}"
            query = ("log", "-1", "--no-show-signature", "--format=%G? %GF %GP", self.commit)
            verdict, *fingerprints = self.mirror.git("-c", setting, *query).split()
        if any(fingerprint.startswith("SHA256:") for fingerprint in fingerprints):
            return verdict == "G"
        # "U" is a good signature by a key outside the web of trust; the list is the trust here.
        return verdict in ("G", "U") and not set(signers).isdisjoint(fingerprints)

    def specs(self) -> Specs:
        specs, spec = Specs(self.home.host_name()), self.source.spec
        paths = self._spec_files(specs.problems)
        for path, content in zip(paths, self.mirror.read_all(self.commit, paths), strict=True):
            place = InRepository(spec.url, path, self._content_of, self.home.programs)
            if content is None:
                specs.problems.append(Problem("is a link to no file in this commit", "", path))
                continue
            try:
                specs.read(path, decode(content, path), place)
            except Refusal as unreadable:
                specs.problems += unreadable.problems
        specs.require_hosts_for_work(spec.shared)
        return specs

    def _content_of(self, path: str) -> bytes | None:
        return self.mirror.read_all(self.commit, [path])[0]

    def _spec_files(self, problems: list[Problem]) -> list[str]:
        root = self.source.spec.path
        git = self.mirror.git.using(GIT_LITERAL_PATHSPECS="1")
        rows = [
            row.split("\t", 1) for row in git.fields("ls-tree", "-rlz", self.commit, "--", root)
        ]
        if not rows:
            problems.append(Problem(f'there is no "{root}" in this commit', "check `path`"))
        paths, total = [], 0
        for about, path in rows:
            mode, kind, _, size = about.split()
            below = Path(posixpath.relpath(path, root))
            if any(part.startswith(".") for part in below.parts):
                continue
            if kind != "blob":
                problems.append(
                    Problem("is a submodule, which is not read", "copy it in, or set `path`", path)
                )
            elif path == root or is_spec(below.name):
                paths.append(path)
                total += int(size)
            elif mode == _LINK and self.mirror.read(self.commit, path) is None:
                # To pass over a linked folder would make its objects look removed.
                problems.append(Problem("is a link to a folder, or to nothing", "copy it in", path))
        if total > MAX_TOTAL_BYTES:
            problems.append(
                Problem(f"the specs are over {MAX_TOTAL_BYTES >> 20} MiB", "split them")
            )
            return []
        return paths
