"""Finding and loading cases and profiles, built-in or the user's."""

import json
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from devval.contracts.case import Case, Variant
from devval.contracts.errors import CaseError, UsageError, did_you_mean
from devval.contracts.jsonfile import read_model
from devval.contracts.paths import inside
from devval.contracts.profile import Profile
from devval.launcher.case_files import CASE_FILE, cases_under
from devval.launcher.planning.case_mistakes import mistakes
from devval.profiles.architectures import ARCHITECTURES, DEFAULT_PROFILE
from devval.profiles.ascend import ascend_profiles
from devval.profiles.nvidia import nvidia_profiles
from devval.system.cache import cache_root, cached
from devval.system.files import write_files
from devval.variants import kind_of

_PACKAGE = Path(__file__).parents[2]


@cache
def builtin_cases() -> dict[str, Path]:
    return {path.parent.name: path.parent.resolve() for path in sorted(_PACKAGE.glob(f"cases/*/{CASE_FILE}"))}


def builtin_profiles() -> dict[str, Path]:
    """Each profile's file, for reports and users' scripts. They are written to the cache."""
    if not _builtin_profiles(cache_root())[DEFAULT_PROFILE].exists():  # The cache was emptied.
        _builtin_profiles.cache_clear()
    return _builtin_profiles(cache_root())


@cache
def _builtin_profiles(_cache_folder: Path) -> dict[str, Path]:
    def write(folder: Path) -> None:
        profiles = ascend_profiles() | nvidia_profiles()
        write_files(
            folder, {f"{name}.json": json.dumps(each, indent=2) + "\n" for name, each in profiles.items()}
        )

    # Every command comes here, and reading the tables' sources is much quicker than making the profiles.
    tables = (_PACKAGE / "profiles").resolve()
    folder = cached("profiles", sorted(tables.glob("*.py")), write, home=tables).resolve()
    return {file.stem: file for file in sorted(folder.glob("[!.]*.json"), key=lambda file: file.stem)}


def load_builtin_profiles() -> list[Profile]:
    return [load_profile(name)[0] for name in builtin_profiles()]


def default_soc(arch: str) -> str:
    """The profile that stands for an arch when neither the user nor a card chooses one."""
    if arch in ARCHITECTURES:
        return ARCHITECTURES[arch].default_profile
    for profile in load_builtin_profiles():
        if profile.chip.arch == arch:
            return profile.profile
    raise CaseError(f"no built-in profile has the arch {arch!r}; pass one as --profile")


def find_cases(names: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Case folders, from built-in names, case folders and folders of cases. A local case wins over a name.

    A case's folder also stands for the cases nested in it; its `case.json` stands for it alone.
    A path that holds no case stays in the list, to be reported as an invalid one.
    """
    folders: list[Path] = []
    for name in (os.fspath(name) for name in names):
        path = Path(name)
        if path.name == CASE_FILE and os.path.lexists(path):
            folders.append(path.parent)
        elif found := list(cases_under(path.parent if path.name == CASE_FILE else path)):
            folders += found
        elif name in (builtin := builtin_cases()):
            folders.append(builtin[name])
        elif os.sep in name or os.path.lexists(path):
            folders.append(path)
        else:
            hint = did_you_mean(name, builtin)
            raise UsageError(f"{name!r} is neither a folder nor a built-in case{hint} (see `devval list`)")
    return list(dict.fromkeys(folder.resolve() for folder in folders))


def load_case(folder: Path) -> Case:
    if not os.path.lexists(folder / CASE_FILE):
        problem = f"holds no {CASE_FILE}, nor any folder with one" if folder.is_dir() else "is not a folder"
        raise CaseError(f"{folder}: {problem}")
    case = read_model(folder / CASE_FILE, Case)
    if found := list(mistakes(case)):
        raise CaseError("\n".join(f"{folder / CASE_FILE}: {mistake}" for mistake in found))
    return case


def check_files(folder: Path, name: str, variant: Variant) -> None:
    """Every file that the variant names must exist, and stay inside the case's or the run's folder."""
    where, kind = f"{folder / CASE_FILE}: variants.{name}", kind_of(variant)
    scripts = [(f"{folder}: script", "gen_input.py"), (f"{folder}: script", "reference.py")]
    for field, relative in [*scripts, *((f"{where}.{key}:", path) for key, path in kind.sources(variant))]:
        if not inside(folder, relative, field).exists():
            hint = did_you_mean(relative, (str(path.relative_to(folder)) for path in folder.glob("*")))
            raise CaseError(f"{field} {relative!r} does not exist{hint}")
    for key, relative in kind.written_files(variant):
        inside(Path("/the run's folder"), relative, f"{where}.{key}")


def load_profile(soc: str | None, path: Path | None = None) -> tuple[Profile, Path]:
    """`path` is a file, or a folder that holds `<soc>.json` itself or in `profiles/`."""
    if path is None or path.is_dir():
        known = builtin_profiles() if path is None else profiles_in(path)
        if soc not in known:
            choices = "see `devval list`" if path is None else f"in {path}: {', '.join(known)}"
            hint = did_you_mean(soc or "", known)
            raise CaseError(f"there is no profile for the SoC {soc!r}{hint} ({choices})")
        path = known[soc]
    profile = read_model(path, Profile)
    if soc is not None and profile.profile != soc:
        raise CaseError(f"{path}: profile: is {profile.profile!r}, but the SoC asked for is {soc!r}")
    return profile, path.resolve()


def profiles_in(folder: Path) -> dict[str, Path]:
    return {
        path.stem: path for path in (*sorted(folder.glob("*.json")), *sorted(folder.glob("profiles/*.json")))
    }
