"""The plugin's ZIP installed in a clean QGIS profile, and run through `qgis_process`."""

import json
import os
import subprocess
import zipfile
from pathlib import Path

from checkout import ROOT


class Profile:
    def __init__(self, folder):
        folder = Path(folder)
        self.archive = folder / "geotaxonomy.zip"
        self.environment = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(folder)}
        subprocess.run(
            [ROOT / "scripts" / "make-zip", self.archive], check=True, capture_output=True
        )
        self.plugins = folder / "profiles" / "default" / "python" / "plugins"
        with zipfile.ZipFile(self.archive) as archive:
            archive.extractall(self.plugins)
        self.call("plugins", "enable", "geotaxonomy")

    def call(self, *arguments, given=None):
        done = subprocess.run(
            ["qgis_process", *map(str, arguments)],
            input=given,
            env=self.environment,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(done.stdout + done.stderr)
        return done.stdout

    def run(self, algorithm, **inputs):
        """The results of a tool, by its id, or of a model, by its path."""
        given = json.dumps({"inputs": inputs}, default=str)
        return json.loads(self.call("run", algorithm, "-", given=given))["results"]
