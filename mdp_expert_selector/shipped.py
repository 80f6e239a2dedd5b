"""Where the shipped configuration files are: in a checkout, a pip install or a colcon install."""

from __future__ import annotations

from pathlib import Path

from mdp_expert_selector.errors import InputError


def config_folder() -> Path:
    package = Path(__file__).resolve().parent
    installed = [prefix / "share" / package.name / "config" for prefix in package.parents]
    for folder in [package.parent / "config", *installed]:
        if (folder / "gridworld.yaml").is_file():
            return folder
    raise InputError("the package's config folder is missing; install the package again")


def find_world(name: str, beside: Path = Path()) -> Path:
    """The world file at a path, or else the shipped world of that name."""
    shipped = {path.stem: path for path in (config_folder() / "worlds").glob("*.yaml")}
    path = beside / Path(name).expanduser()
    if path.is_file():
        return path.resolve()
    if name in shipped:
        return shipped[name]
    raise InputError(f"there is no world file {path}. Shipped worlds: {', '.join(sorted(shipped))}")
