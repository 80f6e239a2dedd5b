"""From a bag to a report's files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from mdp_expert_selector.analysis.floor_plan import load_floor_plan
from mdp_expert_selector.analysis.laying_out import timelines
from mdp_expert_selector.analysis.page import render
from mdp_expert_selector.analysis.recording import read_recording
from mdp_expert_selector.analysis.spreadsheet import write_blocks
from mdp_expert_selector.analysis.summary import summarise
from mdp_expert_selector.analysis.unrandomised import compare_as_they_are
from mdp_expert_selector.analysis.what_if import what_if_in
from mdp_expert_selector.bags.reader import STORAGE_FILE, storage_files
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.files.forms import Json
from mdp_expert_selector.files.replacing import replacing


class ReportOptions(NamedTuple):
    page: Path | None = None
    blocks: Path | None = None
    """`page` is where to write the HTML, and `blocks` where to write the CSV of blocks."""
    baseline: str = ""
    typed: Mapping[str, str] = MappingProxyType({})
    """The parameters of a what-if."""
    floor_plan: Path | None = None


def write_report(paths: Sequence[Path], options: ReportOptions) -> Json:
    """Write the page, and the CSV if asked. Returns the summary."""
    named = [path.parent if path.name == "metadata.yaml" else path for path in paths]
    bags = list({path.resolve(): path for path in named}.values())
    folder = storage_files(bags[0])[0].resolve().parent
    name = folder.name if bags[0].is_dir() else bags[0].name.partition(".")[0]
    page = options.page or Path(f"{name}-report.html")
    for path in filter(None, (page, options.blocks)):
        _check_output(path, bags)
    plan = load_floor_plan(options.floor_plan.expanduser()) if options.floor_plan else None
    what_if = what_if_in(bags, options.typed)
    by_bag = {recording: timelines(recording) for recording in map(read_recording, bags)}
    laid_out = [timeline for own in by_bag.values() for timeline in own]
    compare_as_they_are(by_bag, options.baseline)
    damage = [note for recording in by_bag for note in recording.damage]
    summary = {**summarise(laid_out, damage, options.baseline), "what_if": what_if}
    title = f"{folder.parent.name}/{name}" if bags[0].is_dir() else bags[0].name
    html = render(" and ".join([title, *(bag.name for bag in bags[1:])]), laid_out, summary, plan)
    if options.blocks:
        write_blocks(laid_out, options.blocks)
    with replacing(page) as file:
        file.write(html)
    return {**summary, "page": str(page)}


def _check_output(path: Path, bags: Sequence[Path]) -> None:
    for bag in bags:
        folder = storage_files(bag)[0].resolve().parent
        is_bag_folder = bag.is_dir() or (folder / "metadata.yaml").exists()
        if STORAGE_FILE.fullmatch(path.name) or (
            is_bag_folder and folder in path.resolve().parents
        ):
            raise InputError(
                f"a bag is never written to; give another place than {path} with --out"
            )
    if path.suffix.lower() in (".json", ".yaml") and path.exists():
        raise InputError(f"{path} may be a checkpoint or a config; give the report another name")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent} to write {path.name} in")
