"""Assembling a report from the template of the study's kind."""

import shlex
from base64 import b64encode
from io import BytesIO
from typing import Any, NamedTuple

from abm.errors import InputError, format_install_command
from abm.plot import caption
from abm.plot.catalogue import select_figures, split_by_claim
from abm.report.description import Description
from abm.report.findings import Findings
from abm.report.redaction import REDACTED_IDS, format_scenario_file, redact_ids, redact_point_labels
from abm.report.rendering import render_template
from abm.report.settings import find_changes, format_setting
from abm.results.base import StudyResults
from abm.scenario import CONTROL, FileNetwork
from abm.scenario.validation.ineffective_settings import list_ineffective_warnings

DPI = 200


class Picture(NamedTuple):
    name: str
    summary: str
    claim: str | None
    """None unless the figure is of one claim among several."""
    caption: str = ""
    address: str = ""
    """Empty if it could not be drawn. The reason is left out, since it may name a path."""


def render_report(study: StudyResults) -> str:
    study = redact_point_labels(study.parent or study)
    kind, scenario = study.kind, study.get_reported_scenario()
    varied = redact_ids(scenario, study.get_varied_settings())
    file, inputs = format_scenario_file(study.scenario)
    ids_left_out = REDACTED_IDS in file
    command = ["abm", kind.command, "RESULTS/scenario.toml" if ids_left_out else "scenario.toml"]
    command += study.list_command_arguments() + (
        ["--plugin", "extensions.py"] if study.provenance["extensions"] else []
    )
    return render_template(
        kind.name,
        study=study,
        scenario=scenario,
        provenance=study.provenance,
        varied=varied,
        arm_names=[name for name in study.list_arm_names() if name != CONTROL],
        Findings=Findings,
        idle=[] if varied else list(list_ineffective_warnings(scenario)),
        pictures=_draw_figures(study),
        changes=find_changes(scenario),
        model=Description(scenario, varied),
        text=format_setting,
        file=file,
        file_address=_build_data_url("application/toml", file.encode()),
        inputs=inputs,
        ids_left_out=ids_left_out,
        install_command=format_install_command(kind.extra),
        command=shlex.join(command),
    )


def _draw_figures(study: Any) -> list[Picture]:
    """By claim, and then those that are not of one claim."""
    pictures = []
    for _, entry, results in split_by_claim(study, select_figures(study)):
        claim = results.scenario.claim
        if entry.name == "network" and isinstance(study.scenario.network, FileNetwork):
            continue  # its ties are the user's data, and a report is made to be sent
        try:
            figure: Any = entry.draw(results)
        except InputError:
            pictures.append(Picture(entry.name, entry.summary, claim))
            continue
        png = BytesIO()
        figure.savefig(png, format="png", dpi=DPI)
        pictures.append(
            Picture(entry.name, entry.summary, claim, caption(figure), _build_data_url("image/png", png.getvalue()))
        )
    claims = [*study.scenario.claim_names, None]
    return sorted(pictures, key=lambda picture: claims.index(picture.claim))


def _build_data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
