"""Recognises the files that hold credentials. Paths arrive folded, and may hold globs."""

import re
from fnmatch import fnmatchcase

from controllers.gate.text import HIDDEN_NAMES, is_glob

_IN_A_HOME = """
    .ssh .aws .azure .gnupg .kube .docker .oci .password-store .terraform.d .terraformrc .mozilla
    .netrc .npmrc .yarnrc.yml .pypirc .pgpass .my.cnf .git-credentials .vault-token .s3cfg .boto
    .claude .claude.json .codex .gemini .bash_history .zsh_history .psql_history .mysql_history
    .config/gcloud .config/gh .config/glab-cli .config/hub .config/op .config/rclone .config/sops
    .config/doctl .config/az .config/heroku .config/git/credentials .config/containers/auth.json
    .config/google-chrome .config/chromium .config/github-copilot .config/pypoetry/auth.toml
    .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .databrickscfg
    .gradle/gradle.properties .composer/auth.json .cache/huggingface/token .huggingface .pulumi
    .local/share/keyrings .local/share/opencode/auth.json .kaggle .fly .1password
    library/keychains library/cookies
"""
_HOME_PATHS = [entry.split("/") for entry in _IN_A_HOME.split()]
_TELLING_NAME = re.compile(
    r"^(\.|library/).*(?<![a-z])(credentials?|secrets?|tokens?|auth|passwords?|cookies|wallet)"
    r"(\.(json|ya?ml|toml|ini|txt|db|xml|dat))?$"
)
_SHAREABLE = re.compile(r".*[._-](example|sample|template|dist|defaults?|tmpl|schema|pub)(\.\w+)?")
_SECRET_NAME = re.compile(
    r"""
      \.env(rc)?([.*?_-].*)? | (?!process\.)[\w*-]+\.env | \.dev\.vars
    | id_(rsa|dsa|ecdsa|ed25519|\*)[\w*.-]* | terraform\.tfvars | \.npmrc
    | [^.\s]\S*\.(pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfstate|keychain(-db)?)
    | [._]netrc | \.pgpass | \.pypirc | \.git-credentials | \.htpasswd | \.vault-token | kubeconfig
    | \.?(credentials|secrets?)\.(json|ya?ml|toml|ini|txt) | \.secrets | \.?credentials\.\w*enc
    | (service[_-]?account|client_secret)[\w.-]*\.json
    """,
    re.VERBOSE,
)
_SECRET_PATH = re.compile(
    r"""
      ^(/private)?/etc/(g?shadow|master\.passwd|sudoers|ssh/ssh_host_|ssl/private|krb5\.keytab)
    | ^/proc/.+/(environ|mem)$ | ^(/var)?/run/secrets | ^/library/keychains
    | /\.(ssh|aws|gnupg)(/|$) | /\.?secrets/[^/]*\.(json|ya?ml|txt)$
    | /\.kube/config$ | /\.docker/config\.json$
    """,
    re.VERBOSE,
)


def is_secret_file(path: str) -> bool:
    """Whether it holds credentials, wherever it lies."""
    name = path.rpartition("/")[2]
    if _SHAREABLE.fullmatch(name):
        return False
    globs_dotenv = name != HIDDEN_NAMES and _may_be(name, ".env")
    return bool(globs_dotenv or _SECRET_NAME.fullmatch(name) or _SECRET_PATH.search(path))


def is_secret_at_home(relative: str, *, or_above: bool = False) -> bool:
    """Whether a path below a home folder is in a store of credentials, or else contains one."""
    names = relative.split("/")
    stores = (store for store in _HOME_PATHS if or_above or len(store) <= len(names))
    is_in_a_store = any(all(map(_may_be, names, store)) for store in stores)
    return is_in_a_store or _TELLING_NAME.search(relative) is not None


def _may_be(name: str, secret: str) -> bool:
    # A glob matches a dot file only if it begins with the dot.
    return name == secret or (name[:1] == "." and is_glob(name) and fnmatchcase(secret, name))
