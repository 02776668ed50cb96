"""steps.py [PATTERN]: configures the current directory and prints the steps whose first output matches."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

environment = {**os.environ, "CC": "gcc", "CXX": "g++"}
subprocess.run(["cmake", "-B", "build", "-G", "Ninja"], env=environment, stdout=subprocess.DEVNULL, check=True)
same_build = runpy.run_path(str(Path(__file__).parents[4] / "tools" / "same-build"))

for name, step in sorted(same_build["Build"]("build").steps.items()):
    if re.search(sys.argv[1] if sys.argv[1:] else "", name):
        print(name)
        for key, value in step.items():
            text = " ".join(sorted(value - {name})) if isinstance(value, set) else value
            if text and not (name.endswith(".o") and key in ("deps", "depfile")):
                print(f"  {key}:", re.sub(r"\S*/(gcc|g\+\+|ar|ranlib)\b", r"\1", text))
