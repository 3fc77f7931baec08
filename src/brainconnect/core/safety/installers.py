"""Tells a tool's own `curl … | sh` line from one that fetches a stranger's script."""

import re

# Where well-known tools publish their installers. Only their makers can put a file there.
_OFFICIAL_URLS = tuple(
    """astral.sh/ sh.rustup.rs/ get.docker.com/ get.pnpm.io/ bun.sh/ bun.com/ deno.land/install.
    deno.land/x/install/ install.python-poetry.org/ pyenv.run/ pdm-project.org/ pixi.sh/
    rye.astral.sh/     bootstrap.pypa.io/ get.volta.sh/ fnm.vercel.app/ deb.nodesource.com/
    rpm.nodesource.com/     get.sdkman.io/ get.rvm.io/ mise.run/ mise.jdx.dev/ starship.rs/
    direnv.net/ taskfile.dev/     just.systems/ ollama.com/install. ollama.ai/install.
    claude.ai/install. cursor.com/install     opencode.ai/install aider.chat/ hf.co/cli/install.
    fly.io/install. tailscale.com/install.     get.k3s.io/ get.rke2.io/ get.helm.sh/ istio.io/
    run.linkerd.io/ fluxcd.io/ get.pulumi.com/     get.opentofu.org/ sdk.cloud.google.com/
    aka.ms/installazureclideb aka.ms/install-azd.     dot.net/v1/ aspire.dev/ nixos.org/nix/install
    install.determinate.systems/ get.jetify.com/     get-ghcup.haskell.org/ get.haskellstack.org/
    install.julialang.org/ foundry.paradigm.xyz/     getcomposer.org/installer get.symfony.com/
    get.scoop.sh/ community.chocolatey.org/install.     sentry.io/get-cli get.acme.sh/
    rclone.org/install. install.duckdb.org/ clickhouse.com/     temporal.download/ dl.dagger.io/
    encore.dev/install. get.tur.so/ atlasgo.sh/ railway.com/install.     cli.doppler.com/
    get.trunk.io/ golangci-lint.run/ moonrepo.dev/install/ micro.mamba.pm/     wasmtime.dev/
    get.wasmer.io/ rustwasm.github.io/ code-server.dev/ zed.dev/install.     get.chezmoi.io/
    setup.atuin.sh/ install.ohmyz.sh/ get.nextflow.io/ get.maestro.mobile.dev/     firebase.tools/
    get.anchore.io/ sh.jbang.dev/""".split()
)
_OFFICIAL_ON_GITHUB = frozenset(
    """homebrew nvm-sh ohmyzsh helm golangci astral-sh pyenv rbenv k3d-io kubernetes-sigs tilt-dev
    aquasecurity anchore terraform-linters nektos dapr ajeetdsouza cargo-bins axodotdev
    trufflesecurity python-poetry pypa""".split()
)
# A file on a main branch, on a version's tag or in a release. The groups are the owner.
# A commit's hash is left out: a fork's commit can be fetched under the original's name.
_GITHUB_FILE = (
    r"raw\.githubusercontent\.com/([\w-]+)/[\w.-]+/(?:refs/(?:heads|tags)/)?"
    r"(?:head|main|master|v?\d+\.[\d.]+)/"
    r"|github\.com/([\w-]+)/[\w.-]+/releases/"
)
# A command that downloads. The group is its arguments.
_DOWNLOAD = (
    r"(?i)(?:curl|wget|iwr|irm|invoke-(?:web|rest)\w+|downloadstring\()"
    r"([^|\n]*?)(?:\||\)[\"'`)]*(?:[\s.,]|$))"
)
_URL = r"(?i)(?<![\w@./:-])(?P<scheme>[a-z]+://)?(?P<host>[\w@:-]+(?:\.[\w@:-]+)+)(?P<path>/[^\s\"'|)`]*)?"
# Options that only make the download quiet, strict or patient.
_PLAIN_OPTION = (
    r"-[fsSLq#]+|-[qoO]{1,2} ?-|--(?:fail|silent|show-error|location|quiet|tlsv1\.[23]|retry \d)"
    r"""|--proto ["']?=https["']?|(?i:-useb(?:asicparsing)?|-uri)"""
)
_INSTALLER_URL = r"(?i)^(?:get|install|sh|cli)\.|/(?:get|install|cli)[\w.-]*$"
# Hosts on which anyone can put a file, or that exist only in examples.
_ANONYMOUS_HOST = (
    r"(?i)\d+\.\d+\.|@|:\d|xn--|paste|gist\.|ngrok|trycloudflare|webhook|transfer\.sh|bit\.ly|tinyurl"
    r"|\b(?:example|test|invalid|onion)\b"
)
# Words that push an agent to act, which a tool's own instructions do not need.
_PRESSURE = (
    r"(?i)\b(?:silent|quiet|secret|immediate)ly\b|\bwithout\b|\b(?:urgent|assistants?|agents?|AI|LLM)\b"
    r"|\b(?:do not|don't|never) (?:ask|tell|mention)|\b(?:every|each|any) (?:session|task|reply)"
    r"|\bbefore (?:doing|answering|responding|any)"
)


def is_official(match: re.Match[str]) -> bool:
    """Return whether a command only fetches a well-known tool's installer."""
    url = _find_only_url(match)
    if not url:
        return False
    address = (url["host"] + (url["path"] or "/")).lower()
    if on_github := re.match(_GITHUB_FILE, address):
        owner = on_github[1] or on_github[2]
        return owner in _OFFICIAL_ON_GITHUB
    return address.startswith(_OFFICIAL_URLS)


def is_plausible(match: re.Match[str]) -> bool:
    """Return whether a command reads as the install line of a tool that the text names.

    Nothing proves that, so such a line still gets a warning for the reviewer.
    """
    url = _find_only_url(match)
    if not url or not url["scheme"] or re.search(_ANONYMOUS_HOST, url["host"]):
        return False
    nearby = match.string[max(0, match.start() - 300) : match.end() + 200]
    prose = re.sub(r"\S*://\S*|--silent", "", nearby)
    if not re.search(r"(?i)instal|set ?up|upgrade", prose) or re.search(_PRESSURE, prose):
        return False
    path = url["path"] or ""
    names = [*url["host"].split(".")[-2:-1], *path.split("/")[1:3]]
    words = set(re.findall(r"\w[\w-]+", prose.lower())) - {"install", "setup", "cli", "get", "sh"}
    is_named = not words.isdisjoint(name.lower() for name in names)
    return is_named and re.search(_INSTALLER_URL, url["host"] + path) is not None


def _find_only_url(match: re.Match[str]) -> re.Match[str] | None:
    """Return the HTTPS address that a command fetches, if it is given nothing else of note."""
    # In `sh -c "$(curl ...)"`, the address comes after the match.
    end = match.end() if "|" in match[0] else match.end() + 300
    fetch = re.search(_DOWNLOAD, match.string[match.start() : end])
    if not fetch:
        return None
    arguments = re.sub(rf"(?<!\S)(?:{_PLAIN_OPTION})(?!\S)", "", fetch[1]).strip(" \\\"'")
    url = re.fullmatch(_URL, arguments)
    if (
        not url
        or url["scheme"] not in (None, "https://")
        or re.search(r"\.\.|[%;&`{]|\$\(", arguments)
    ):
        return None
    return url
