"""From a bag to a report's files."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from mdp_expert_selector.analysis.laying_out import timelines
from mdp_expert_selector.analysis.page import render
from mdp_expert_selector.analysis.recording import read_recording
from mdp_expert_selector.analysis.spreadsheet import write_blocks
from mdp_expert_selector.analysis.summary import summarise
from mdp_expert_selector.analysis.what_if import what_if_in
from mdp_expert_selector.bags.reader import STORAGE_FILE, storage_files
from mdp_expert_selector.errors import InputError
from mdp_expert_selector.files import replacing
from mdp_expert_selector.stored import Json


def write_report(
    bag: Path,
    page: Path | None = None,
    blocks: Path | None = None,
    baseline: str = "",
    typed: Mapping[str, str] | None = None,
) -> Json:
    """Write the HTML page, and the CSV of blocks if asked. Returns the summary.

    `typed` are the parameters of a what-if.
    """
    bag = bag.parent if bag.name == "metadata.yaml" else bag
    folder = storage_files(bag)[0].resolve().parent
    is_bag_folder = bag.is_dir() or (folder / "metadata.yaml").exists()
    name = folder.name if bag.is_dir() else bag.name.partition(".")[0]
    page = page or Path(f"{name}-report.html")
    for path in filter(None, (page, blocks)):
        if STORAGE_FILE.fullmatch(path.name) or (
            is_bag_folder and folder in path.resolve().parents
        ):
            raise InputError(
                f"a bag is never written to; give another place than {path} with --out"
            )
        if path.suffix.lower() in (".json", ".yaml") and path.exists():
            raise InputError(
                f"{path} may be a checkpoint or a config; give the report another name"
            )
        if not path.parent.is_dir():
            raise InputError(f"there is no folder {path.parent} to write {path.name} in")
    what_if, recording = what_if_in(bag, typed or {}), read_recording(bag)
    laid_out = timelines(recording)
    summary = {**summarise(laid_out, recording.damage, baseline), "what_if": what_if}
    html = render(f"{folder.parent.name}/{name}" if bag.is_dir() else bag.name, laid_out, summary)
    if blocks:
        write_blocks(laid_out, blocks)
    with replacing(page) as file:
        file.write(html)
    return {**summary, "page": str(page)}
