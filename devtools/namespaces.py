"""Hosts on a private network, made of Linux namespaces. It needs root, iproute2 and util-linux."""

import os
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# Every process and namespace that is made inside ends with the command, however that ends.
_UNSHARE = "unshare --net --mount --ipc --pid --mount-proc --fork --kill-child".split()
_DIE_WITH_PARENT = ("setpriv", "--pdeathsig", "KILL")


def run_isolated(*command: object) -> int:
    """Run a command with a network, mounts and process ids of its own. Return its exit status."""
    return subprocess.run([*_DIE_WITH_PARENT, *_UNSHARE, *command], check=False).returncode


@dataclass(frozen=True)
class Host:
    """A network namespace with one address."""

    name: str
    number: int

    @property
    def address(self) -> str:
        # This range is reserved for documentation.
        return f"192.0.2.{self.number}"

    @property
    def mac(self) -> str:
        return f"02:00:00:00:00:{self.number:02x}"

    def command(self, *words: object, user: str = "root") -> list[str]:
        """Return the command line that runs a program on this host."""
        become = ("setpriv", "--reuid", user)
        return ["ip", "netns", "exec", self.name, *become, *map(str, words)]

    def signal_all(self, number: int) -> None:
        """Send a signal to every process on this host."""
        for process_id in _ip(f"netns pids {self.name}").split():
            with suppress(ProcessLookupError):
                os.kill(int(process_id), number)

    def kill(self, *, silently: bool) -> None:
        """Kill its processes. Its kernel then refuses packets, unless they `silently` vanish."""
        if silently:
            _ip(f"link set to-{self.name} nomaster")
        self.signal_all(signal.SIGKILL)


def connect(here: Host, others: list[Host]) -> None:
    """Join this process, as `here`, and new hosts by a bridge. Call it under `run_isolated`."""
    if os.getpid() != 1:
        raise RuntimeError("This would change the machine's own network; use run_isolated.")
    # Where `ip netns` keeps its names, and where a killed PostgreSQL leaves its shared memory.
    for folder in ("/run", "/dev/shm"):
        subprocess.run(["mount", "-t", "tmpfs", "tmpfs", folder], check=True)
    _ip(f"netns attach {here.name} 1")
    _ip("link add switch up type bridge")
    for host in others:
        _ip(f"netns add {host.name}")
    hosts = [here, *others]
    for host in hosts:
        _ip(f"link add to-{host.name} type veth peer name eth0 netns {host.name}")
        _ip(f"link set to-{host.name} master switch up")
        steps = [
            "link set lo up",
            f"link set eth0 address {host.mac} up",
            f"address add {host.address}/24 dev eth0",
            # With no ARP to fail, nothing tells a sender that a host is gone, as across a router.
            *(f"neighbour add {peer.address} lladdr {peer.mac} dev eth0" for peer in hosts),
        ]
        _ip(f"-netns {host.name} -batch -", "\n".join(steps))


def set_sysctls(settings: str) -> None:
    """Apply the `net.` lines of a sysctl.conf, which hold only in this network namespace."""
    for line in settings.splitlines():
        if line.startswith("net."):
            name, value = line.split(" = ")
            Path("/proc/sys", *name.split(".")).write_text(value, encoding="ascii")


def _ip(arguments: str, batch: str = "") -> str:
    return subprocess.check_output(["ip", *arguments.split()], input=batch, text=True)
