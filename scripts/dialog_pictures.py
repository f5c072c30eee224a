"""For desktop.py: saves a picture of the Toolbox and of every dialog, and can drive them."""

import processing
from qgis.core import QgsApplication, QgsProject
from qgis.gui import QgsFilterLineEdit, QgsProcessingToolboxTreeView
from qgis.PyQt.QtCore import QEventLoop, QTimer
from qgis.PyQt.QtWidgets import QDockWidget, QGroupBox, QTextEdit
from qgis.utils import iface


def wait(milliseconds=100):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def picture(widget, path):
    wait()
    widget.grab().save(str(path))


def layer(name):
    return QgsProject.instance().mapLayersByName(name)[0]


def toolbox(search=""):
    """The Toolbox, with these words typed into its search box."""
    dock = iface.mainWindow().findChild(QDockWidget, "ProcessingToolbox")
    dock.setFloating(True)
    dock.resize(520, 900)
    dock.show()
    dock.findChild(QgsFilterLineEdit).setText(search)
    dock.findChild(QgsProcessingToolboxTreeView).expandAll()
    return dock


def dialog(algorithm_id, **values):
    """A tool's dialog, with these values put into its widgets."""
    opened = processing.createAlgorithmDialog(algorithm_id, values)
    opened.resize(900, 900)
    opened.show()
    wait()
    return opened


def press_run(opened):
    """Waits for the run to end, and gives its results and its log."""
    opened.runButton().click()
    while not opened.runButton().isEnabled():
        wait()
    return opened.results(), opened.findChild(QTextEdit, "txtLog").toPlainText()


def main(folder):
    picture(toolbox("GeoTaxonomy"), folder / "toolbox.png")
    iface.setActiveLayer(layer("towns"))
    for algorithm in QgsApplication.processingRegistry().providerById("taxonomy").algorithms():
        opened = dialog(algorithm.id())
        advanced = opened.findChild(QGroupBox, "grpAdvanced")
        advanced.setProperty("collapsed", True)
        picture(opened, folder / f"{algorithm.name()}.png")
        advanced.setProperty("collapsed", False)
        wait()
        picture(advanced, folder / f"{algorithm.name()}-advanced.png")
        opened.close()
