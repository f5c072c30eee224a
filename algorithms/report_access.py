"""The report that dialogs ask for by default: it never costs the run, and is one click away."""

from __future__ import annotations

from html import escape
from typing import Any
from urllib.parse import quote

from qgis.core import QgsApplication, QgsProcessing, QgsProcessingFeedback

from ..core.spec.tool import Tool
from ..core.text import tr
from .dependencies import problem_for_run

# For a file: link, the log would open the file manager and not the browser.
REPORT_SCHEME = "geotaxonomy-report"


def without_impossible_report(
    tool: Tool, parameters: dict[str, Any], feedback: QgsProcessingFeedback | None
) -> dict[str, Any]:
    """Without matplotlib a temporary report is left out. One with a file name stops the run."""
    by_default = any(output.name == "REPORT" and output.by_default for output in tool.outputs)
    report = parameters.get("REPORT", QgsProcessing.TEMPORARY_OUTPUT if by_default else None)
    if report != QgsProcessing.TEMPORARY_OUTPUT or problem_for_run(with_report=False):
        return parameters
    problem = problem_for_run(with_report=True)
    if problem is None:
        return parameters
    if feedback is not None:
        feedback.pushWarning(tr("No report is written. {problem}").format(problem=problem))
    return {**parameters, "REPORT": None}


def link_to_report(results: dict[str, Any], feedback: QgsProcessingFeedback | None) -> None:
    path = results.get("REPORT")
    if path and feedback is not None and QgsApplication.platform() == "desktop":
        words = escape(tr("Open the report"))
        link = f'<a href="{REPORT_SCHEME}:{quote(str(path), safe="")}"><b>{words}</b></a>'
        feedback.pushFormattedMessage(link, tr("Report: {path}").format(path=path))
