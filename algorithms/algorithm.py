"""One Processing algorithm for any tool's spec."""

from __future__ import annotations

from html import escape
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
)
from qgis.PyQt.QtGui import QIcon

from ..core.errors import Cancelled, TaxonomyError
from ..core.progress import Note, Progress
from ..core.spec.tool import JOB_NAMES, Tool
from ..core.text import tr
from . import parameters as qgis_parameters
from .dependencies import problem_for_run
from .manual import help_url
from .report_access import link_to_report, without_impossible_report


def icon_path(name: str) -> str:
    return str(Path(__file__).parents[1] / "icons" / f"{name}.svg")


class ToolAlgorithm(QgsProcessingAlgorithm):
    def __init__(self, tool: Tool) -> None:
        super().__init__()
        self.tool = tool
        self.job: Any = None
        self.problem: str | None = None
        self.layers: list[Any] = []

    def createInstance(self) -> ToolAlgorithm:
        return ToolAlgorithm(self.tool)

    def name(self) -> str:
        return self.tool.id

    def displayName(self) -> str:
        return self.tool.name

    def groupId(self) -> str:
        return self.tool.job

    def group(self) -> str:
        return JOB_NAMES[self.tool.job]

    def tags(self) -> list[str]:
        return list(self.tool.tags)

    def shortDescription(self) -> str:
        return self.tool.help.split("\n\n")[0]

    def shortHelpString(self) -> str:
        return "".join(f"<p>{escape(text, False)}</p>" for text in self.tool.help.split("\n\n"))

    def helpUrl(self) -> str:
        return help_url(self.tool.page)

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return icon_path(self.tool.id)

    def initAlgorithm(self, config: Any = None) -> None:
        qgis_parameters.declare(self, self.tool)

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        # QGIS's own message for a number out of range says neither the range nor the value.
        try:
            qgis_parameters.check_numbers(self, self.tool, parameters, context)
        except TaxonomyError as error:
            return False, str(error)
        valid, message = super().checkParameterValues(parameters, context)
        return valid, message

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> bool:
        # An error raised here would reach a script without its message, so it waits for the run.
        parameters = without_impossible_report(self.tool, parameters, feedback)
        self.problem = problem_for_run(with_report=bool(parameters.get("REPORT")))
        if self.problem is None:
            from .run import prepare_job

            try:
                self.job = prepare_job(self, self.tool, parameters, context)
            except TaxonomyError as error:
                self.problem = str(error)
        return True

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> dict[str, Any]:
        problem, progress = self.problem, _progress(feedback or QgsProcessingFeedback())
        if problem is None:
            from .run import run_job

            try:
                results, self.layers = run_job(self, self.tool, self.job, context, progress)
                link_to_report(results, feedback)
                return results
            except TaxonomyError as error:
                problem = str(error)
            except Cancelled:  # returning would count as success
                problem = tr("Cancelled. No file was written.")
            except MemoryError:
                problem = tr("There is not enough memory. Use fewer features, fields or classes.")
            finally:
                self.job = None  # lets go of the input files
        # Raised out here, so that no traceback keeps a layer or a file open.
        raise QgsProcessingException(problem)

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        if self.layers:
            from .writing.loading import prepare_loading

            prepare_loading(self.tool, self.layers, context)
        return {}


def _progress(feedback: QgsProcessingFeedback) -> Progress:
    def on_fraction(fraction: float) -> None:
        if feedback.isCanceled():
            raise Cancelled
        if 100 * fraction > feedback.progress():
            feedback.setProgress(100 * fraction)

    def on_note(note: Note) -> None:
        (feedback.pushWarning if note.warning else feedback.pushInfo)(note.text)

    feedback.setProgress(0)
    return Progress(on_fraction, on_note)
