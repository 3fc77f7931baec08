"""Skills as files. Those are always the caller's own, wherever the ledger is."""

from dataclasses import replace

from brainconnect import config
from brainconnect.api import skills_in_ledger
from brainconnect.api.operation import Session, operation
from brainconnect.api.skills_in_ledger import (
    add_skill_version,
    edit_skill,
    skills,
    withdraw_skill,
)
from brainconnect.config.file import absolute
from brainconnect.domain.errors import NotFound, StateConflict
from brainconnect.domain.scope import GLOBAL
from brainconnect.domain.skills import (
    Skill,
    SkillFiles,
    SkillSummary,
    checked_name,
)


@operation("read", "local")
def list_skills(session: Session, *, status: str | None = None) -> list[SkillSummary]:
    """Like `skills`, and say which are installed on this machine."""
    from brainconnect.views.skills import installed

    def as_here(one: SkillSummary) -> SkillSummary:
        copy = installed(one.name)
        if (version := copy.version_of(one.uid)) is None:
            return one
        is_current = copy.has(one.sha256)
        return replace(one, installed=True, installed_version=version, outdated=not is_current)

    return list(map(as_here, skills(session, status=status)))


@operation("review", "local")
def approve_skill(
    session: Session, name: str, seal: str, *, note: str | None = None, reviewer: str | None = None
) -> SkillFiles:
    """Approve the wording that has this seal, and write it to the home's `.claude/skills`."""
    from brainconnect.views import skills as files

    copy = files.in_home(session.settings.home, checked_name(name))
    copy.require_room(skills_in_ledger.skill(session, name))
    approved = add_skill_version(session, name, seal, note=note, reviewer=reviewer)
    written, warnings = copy.write(approved), list(approved.warnings)
    in_use = files.installed(approved.name)
    if in_use.version_of(approved.uid) and not in_use.holds(approved):
        warnings.append(
            f"An older version is installed; run `brainconnect skill install {approved.name}`."
        )
    return SkillFiles(
        name=approved.name, version=approved.version, written=(written,), warnings=(*warnings,)
    )


@operation("read", "local")
def install_skill(session: Session, name: str) -> SkillFiles:
    """Write the last approved version, from the ledger, to Claude Code's own skills folder."""
    from brainconnect.views import skills as files

    latest = skills_in_ledger.skill(session, name)
    name = latest.name
    if not latest.versions:
        raise StateConflict(
            f"{name} is not approved; read it and run `brainconnect skill approve {name}`."
        )
    last = latest.versions[-1].version
    skill = (
        latest if latest.version == last else skills_in_ledger.skill(session, name, version=last)
    )
    if skill.withheld:
        is_mended = not latest.withheld
        raise StateConflict(
            f"Version {last} of {name} no longer holds; run `brainconnect skill approve "
            f"{name}` for the wording that waits."
            if is_mended
            else skill.warnings[0]
        )
    target, own = files.installed(name), files.in_home(session.settings.home, name)
    target.require_room(skill)
    written, warnings = [target.write(skill)], list(skill.warnings)
    if obstacle := own.obstacle(skill):
        warnings.append(f"The ledger's text was installed, and not this: {obstacle}")
    elif own.version_of(skill.uid) != last or not own.holds(skill):
        written.append(own.write(skill))
    if skill is not latest:
        warnings.append(f"An edit waits for approval; this is version {last}, without it.")
    if skill.scope != GLOBAL:
        warnings.append(f"It is about {skill.scope}, but every project will see it.")
    return SkillFiles(name=name, version=last, written=(*written,), warnings=(*warnings,))


@operation("read", "local")
def uninstall_skill(session: Session, name: str) -> SkillFiles:
    """Remove this machine's copies of a skill. One that was changed by hand stays."""
    result = _remove_copies(session, checked_name(name), None)
    if not result.removed:
        if result.warnings:
            raise StateConflict(result.warnings[0])
        raise NotFound(f"We wrote no copy of {result.name} here; see `brainconnect skill list`.")
    return result


@operation("review", "local")
def archive_skill(session: Session, name: str) -> SkillFiles:
    """Take a skill out of use, and remove this machine's copies. Its versions are kept."""
    archived = withdraw_skill(session, name)
    return _remove_copies(session, archived.name, archived.uid)


@operation("review", "local")
def edit_skill_from(session: Session, name: str, path: config.PathLike) -> Skill:
    """Take a SKILL.md as an edit. A copy that we wrote then gets its approved text back."""
    from brainconnect.views import skills as files

    file = absolute(path)
    edited = edit_skill(session, name, document=files.read(file))
    for copy in files.copies(session.settings.home, edited.name):
        # After a restore, the file may be of a version that the ledger no longer has.
        version = min(copy.version_of(edited.uid) or 0, len(edited.versions))
        if version and copy.file.samefile(file):
            copy.write(skills_in_ledger.skill(session, name, version=version))
            told = f"{copy.file} is version {version} until the edit is approved."
            edited = replace(edited, warnings=(*edited.warnings, told))
    return edited


def _remove_copies(session: Session, name: str, uid: str | None) -> SkillFiles:
    from brainconnect.views.skills import copies

    removed, left = [], []
    for copy in copies(session.settings.home, name):
        if (mark := copy.mark) and uid in (None, mark.uid):
            if copy.remove():
                removed.append(str(copy.file))
            else:
                left.append(f"{copy.file} has been changed by hand; delete it yourself.")
    return SkillFiles(name=name, removed=(*removed,), warnings=(*left,))
