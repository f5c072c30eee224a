"""Runs a script inside the QGIS desktop, in a fresh profile that has only the plugin's ZIP.

    scripts/in-env python scripts/desktop.py FOLDER [SCRIPT]

It needs xvfb-run. The sample layers of the manual are loaded, and SCRIPT's `main(folder)` is
called. The default script, dialog_pictures.py, also has what is needed to drive a dialog.
"""

import os
import runpy
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

_STARTER = """
import sys
sys.path.insert(0, {scripts!r})
import desktop
from qgis.PyQt.QtCore import QTimer
QTimer.singleShot(0, lambda: desktop.inside({folder!r}, {script!r}))
"""
# Processing is on, and QGIS fetches no news, updates or fonts.
_SETTINGS = r"""
[PythonPlugins]
processing=true
[app]
news-feed\items\httpsfeedqgisorg\disabled=true
[core]
httpsfeedqgisorg\disabled=true
[fonts]
downloadMissingFonts=false
[plugin-manager]
automatically-check-for-updates=false
"""
_LONGEST_SECONDS = 900  # a message box that nobody answers would wait for ever


def outside(folder, script):
    from checkout import ROOT
    from installed import Profile

    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "sample.gpkg").exists():
        writer = ROOT / "docs" / "examples" / "sample_data.py"
        subprocess.run([sys.executable, writer, folder / "sample.gpkg"], check=True)
    with tempfile.TemporaryDirectory() as home:
        environment = Profile(home).environment | {"QT_QPA_PLATFORM": "xcb"}
        settings = Path(home) / "global.ini"
        settings.write_text(_SETTINGS)
        starter = Path(home) / "start.py"
        places = {"scripts": ROOT / "scripts", "folder": folder, "script": script}
        starter.write_text(_STARTER.format(**{key: str(path) for key, path in places.items()}))
        command = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1600x1200x24"]
        command += ["timeout", str(_LONGEST_SECONDS), "qgis", "--nologo", "--noversioncheck"]
        command += ["--globalsettingsfile", settings, "--code", starter]
        return subprocess.run(command, env=environment).returncode


def inside(folder, script):
    from qgis.core import QgsProject, QgsProviderRegistry, QgsVectorLayer

    def fail(*error):
        traceback.print_exception(*error, file=sys.__stderr__)
        os._exit(1)

    sys.excepthook = fail  # in place of QGIS's message box
    sys.stdout = open(sys.__stdout__.fileno(), "w", buffering=1, closefd=False)  # noqa: SIM115
    for part in QgsProviderRegistry.instance().querySublayers(f"{folder}/sample.gpkg"):
        QgsProject.instance().addMapLayer(QgsVectorLayer(part.uri(), part.name()))
    runpy.run_path(script)["main"](Path(folder))
    os._exit(0)  # without asking to save the project


if __name__ == "__main__":
    chosen = Path(sys.argv[2]) if sys.argv[2:] else Path(__file__).with_name("dialog_pictures.py")
    sys.exit(outside(Path(sys.argv[1]).resolve(), chosen.resolve()))
