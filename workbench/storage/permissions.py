"""Sets a project's permissions so that only those who can read its table can read it."""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_OWNER, _READ_AND_WRITE = 0o600, 0o6


class _Gate(NamedTuple):
    """A file, or a folder on the way to it, and the most that its group and others may be given."""

    path: Path
    is_folder: bool
    group_id: int
    group: int
    others: int

    @classmethod
    def at(cls, path: Path) -> "_Gate":
        status = path.stat()
        is_folder = stat.S_ISDIR(status.st_mode)
        needed = (stat.S_IXGRP, stat.S_IXOTH) if is_folder else (stat.S_IRGRP, stat.S_IROTH)
        group, others = (_READ_AND_WRITE if status.st_mode & bit else 0 for bit in needed)
        if _has_access_list(path):  # the group's bits are then only the most that an entry gives
            group &= others
        return cls(path, is_folder, status.st_gid, group, others)


@dataclass(frozen=True)
class Readers:
    """A record of who could read some files, which stays valid after they are deleted."""

    gates: tuple[_Gate, ...] = ()

    def narrowed_to(self, source: Path | None) -> "Readers":
        """Return those of these readers who can also read a file or a folder, if it exists."""
        gates = []
        with suppress(OSError):
            if source is not None and (source := source.resolve()).exists():
                for path in (source, *source.rglob("*"), *source.parents):
                    gates.append(_Gate.at(path))
        paths = {gate.path for gate in gates}
        return Readers((*gates, *(gate for gate in self.gates if gate.path not in paths)))

    def recreate(self, empty: Path) -> None:
        """Create an empty file anew with narrow permissions, so that no one has it open."""
        mode = empty.stat().st_mode
        empty.unlink()
        empty.touch(_OWNER, exist_ok=False)
        self.restrict(empty, mode)

    def restrict(self, path: Path, mode: int | None = None) -> None:
        """Give a file as much of `mode`, by default its own, as these readers allow."""
        gates = [x for x in self.gates if not (x.is_folder and x.path in path.resolve().parents)]
        shared = [gate.group_id for gate in gates if gate.group & ~gate.others]
        if shared and path.stat().st_gid != shared[0]:
            with suppress(OSError, AttributeError):  # not a member, or a system with no groups
                os.chown(path, -1, shared[0])
        status = path.stat()
        group = others = _READ_AND_WRITE
        for gate in gates:
            same_group, anyone = gate.group_id == status.st_gid, gate.group & gate.others
            group &= gate.group if same_group else anyone
            others &= gate.others if same_group else anyone
        wanted = (status.st_mode if mode is None else mode) & (group << 3 | others) | _OWNER
        if wanted != stat.S_IMODE(status.st_mode):
            with suppress(PermissionError):  # a colleague's file, or a disk that has no modes
                path.chmod(wanted)


def _has_access_list(path: Path) -> bool:
    with suppress(OSError, AttributeError):
        return "system.posix_acl_access" in os.listxattr(path)
    return False
