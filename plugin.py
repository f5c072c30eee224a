"""The plugin's entry: installs the translation and registers the provider."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsMessageLog
from qgis.PyQt.QtCore import QCoreApplication, QLocale, QTranslator

from .algorithms.dependencies import problem_at_start, python_is_too_old
from .core.text import use_translator


class Plugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Any = None
        self.dialogs: Any = None
        self.started = False
        self.translator = QTranslator()
        folder = str(Path(__file__).parent / "i18n")
        if self.translator.load(QLocale(QgsApplication.locale()), "geotaxonomy", "_", folder):
            QCoreApplication.installTranslator(self.translator)
        # pylupdate files a plain tr() call under this context.
        use_translator(lambda text: QCoreApplication.translate("@default", text.encode()))

    def initProcessing(self) -> None:
        if self.started:
            return
        self.started = True
        # Without a package the tools are still listed, and a run repeats the message. An old
        # Python cannot even read their specs.
        if not python_is_too_old():
            from .algorithms.provider import Provider

            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)
            self.provider.refreshAlgorithms()  # adds the models, now that their steps are known
        message = problem_at_start()
        if message:
            QgsMessageLog.logMessage(message, "GeoTaxonomy", Qgis.MessageLevel.Warning)
            if self.iface is not None:
                self.iface.messageBar().pushMessage(
                    "GeoTaxonomy", message, Qgis.MessageLevel.Warning, 0
                )

    def initGui(self) -> None:
        self.initProcessing()
        if self.provider is not None and self.dialogs is None:
            from .algorithms.dialogs.support import DialogSupport

            self.dialogs = DialogSupport()

    def unload(self) -> None:
        if self.dialogs is not None:
            self.dialogs.remove()
            self.dialogs = None
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
        self.started = False
        QCoreApplication.removeTranslator(self.translator)
