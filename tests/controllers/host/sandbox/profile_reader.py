"""Reads a sandbox-exec command line and decides as Seatbelt is documented to."""

import re
from pathlib import PurePath

TOKEN = re.compile(r';[^\n]*|#?"[^"]*"|[()]|[^\s()]+')


def parse(text):
    stack = [[]]
    for token in TOKEN.findall(text):
        if token == "(":
            stack.append([])
        elif token == ")":
            finished = stack.pop()
            stack[-1].append(finished)
        elif not token.startswith(";"):
            stack[-1].append(token.removeprefix("#").strip('"'))
    [forms] = stack
    return forms


class Profile:
    def __init__(self, command):
        program, flag, self.text, *rest = command
        assert (program, flag) == ("/usr/bin/sandbox-exec", "-p")
        self.parameters = {}
        while (option := rest.pop(0)) != "--":
            assert option == "-D"
            name, value = rest.pop(0).split("=", 1)
            self.parameters[name] = value
        self.argv = rest
        version, default, *self.rules = parse(self.text)
        assert (version, default) == (["version", "1"], ["deny", "default"])

    def allows(self, operation, target="", extension=None):
        """The last match wins. Real systems are reported to rank a rule that names the operation
        above any wildcard, so the two readings must agree.
        """
        matches = []
        for verdict, *rest in self.rules:
            filters = [it for it in rest if isinstance(it, list)]
            names = [it for it in rest if isinstance(it, str)]
            named = operation in names
            covered = any(it.endswith("*") and operation.startswith(it[:-1]) for it in names)
            if (named or covered) and (
                not filters or any(self._holds(it, str(target), extension) for it in filters)
            ):
                matches.append((named, verdict == "allow"))
        if not matches:
            return False
        _, last = matches[-1]
        _, most_specific = sorted(matches, key=lambda match: match[0])[-1]
        assert last == most_specific
        return last

    def _holds(self, condition, target, extension):
        match condition:
            case ["require-all", *parts]:
                return all(self._holds(part, target, extension) for part in parts)
            case ["local" | "remote", "unix-socket", path]:
                return self._holds(path, target, extension)
            case ["local" | "remote", "ip", address]:
                host, port = address.split(":")
                assert host in ("*", "localhost")
                their_host, _, their_port = target.rpartition(":")
                local = their_host in ("127.0.0.1", "::1")
                return bool(their_host) and (host == "*" or local) and port in ("*", their_port)
            case [kind, ["param", name]]:
                return self._holds([kind, self.parameters[name]], target, extension)
            case ["subpath", path]:
                return PurePath(target).is_relative_to(path)
            case ["regex", pattern]:
                return bool(re.search(pattern, target))
            case ["extension", name]:
                return name == extension
            case ["xpc-service-name-prefix", _]:
                return False
            case ["sysctl-name-prefix", prefix]:
                return target.startswith(prefix)
            case ["literal" | "global-name" | "local-name" | "sysctl-name" | "target", name]:
                return target == name
            case ["fcntl-command" | "ioctl-command", *numbers]:
                return target in numbers
        raise AssertionError(f"unknown filter {condition}")
