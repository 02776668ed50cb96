"""Evaluates lit configs for kiln, and runs the tests of formats that suites define in Python.

kiln sends one request a line, `[method, arguments...]` in JSON, and gets one reply a line. Configs and tests stay
here, and kiln names them by number.
"""

from __future__ import annotations

import copy
import gc
import importlib
import json
import os
import signal
import sys
import traceback
from types import SimpleNamespace
from typing import Any, BinaryIO

Json = Any
LEVELS = ["debug", "note", "warning", "error", "fatal"]


def import_lit(names: list[str]) -> Any:
    for name in names:
        importlib.import_module(f"lit.{name}")
    return sys.modules["lit"]


def raw(text: str) -> str:
    """Spells the bytes of a file name or variable, which need not be UTF-8, with one character each."""
    return os.fsencode(text).decode("latin-1")


def describe_exception(package: str) -> tuple[str, str]:
    """Where a config went wrong, and how. Frames inside the lit package would only distract."""
    _, error, trace = sys.exc_info()
    frames = [frame for frame in traceback.extract_tb(trace) if not frame.filename.startswith((package, "<kiln"))]
    if isinstance(error, SyntaxError):
        return f"{error.filename}:{error.lineno}", f"SyntaxError: {error.msg}"
    place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else "kiln lit"
    callers = "".join(f"\n{frame.filename}:{frame.lineno}: note: called from here" for frame in frames[-2::-1])
    return place, f"{type(error).__name__}: {error}{callers}"


def make_lit_config(lit: Any, settings: Json) -> Any:
    def write_message(self: Any, kind: str, message: str) -> None:
        caller = sys._getframe(2)
        place = f"{caller.f_code.co_filename}:{caller.f_lineno}"
        if caller.f_code.co_name == "load_from_path" and sys.exc_info()[1]:
            kind, (place, message) = "error", describe_exception(os.path.dirname(lit.__file__))
        if LEVELS.index(kind) >= LEVELS.index("debug" if settings["debug"] else settings["diagnostic_level"]):
            print(f"{place}: {kind}: {message}", file=sys.stderr, flush=True)

    kind = lit.LitConfig.LitConfig
    kind._write_message = write_message
    kind.maxIndividualTestTimeIsSupported = (True, "")  # kiln keeps the time, so psutil is not needed.
    # Each release of lit takes a slightly different set.
    accepted = kind.__init__.__code__.co_varnames
    return kind(**{name: value for name, value in settings.items() if name in accepted})


def accept_older_configs(lit: Any) -> None:
    """A suite that brings no lit package may have been written for any release, so it keeps what 23 withdrew."""
    construct = lit.formats.ShTest.__init__

    def construct_with_any_shell(self: Any, execute_external: bool = False, *rest: Any, **named: Any) -> None:
        construct(self, False, *rest, **named)
        self.execute_external = execute_external

    lit.formats.ShTest.__init__ = construct_with_any_shell
    lit.LitConfig.LitConfig.maxIndividualTestTime = 0


class Host:
    def __init__(self) -> None:
        self.configs: list[Any] = []
        self.suites: dict[int, Any] = {}
        self.tests: list[Any] = []

    def locate(self, package: str | None, launcher: str | None) -> Json:
        """Makes the lit package importable if it can, and reads the table in a build's llvm-lit."""
        self.parameters: dict[str, Any] = {}
        if launcher:
            self.parameters = importlib.import_module("runpy").run_path(launcher).get("builtin_parameters", {})
        if package:
            sys.path.insert(0, package)
        try:
            self.lit = import_lit(["LitConfig", "TestingConfig", "Test", "formats", "util"])
        except ModuleNotFoundError as error:
            if not (error.name or "").startswith("lit"):
                raise
            sys.modules.pop("lit", None)
            return None
        return {"version": self.lit.__versioninfo__, "config_map": self.parameters.get("config_map", {})}

    def start(self, settings: Json, is_pinned: bool) -> None:
        settings["params"] = {**self.parameters, **settings["params"]}
        self.lit_config = make_lit_config(self.lit, settings)
        if is_pinned:
            accept_older_configs(self.lit)

    def load_suite(self, path: str) -> Json:
        config = self.lit.TestingConfig.TestingConfig.fromdefaults(self.lit_config)
        config.load_from_path(path, self.lit_config)
        return self.register(config)

    def load_local(self, parent_number: int, path: str) -> Json:
        parent = self.configs[parent_number]
        # These hold only strings. Copying them flat is most of the time that listing a large suite saves.
        flat = [parent.environment, parent.available_features]
        if all(type(entry) is tuple for entry in parent.substitutions):
            flat.append(parent.substitutions)
        config = copy.deepcopy(parent, {id(value): copy.copy(value) for value in flat})
        config.load_from_path(path, self.lit_config)
        return self.register(config)

    def register(self, config: Any) -> Json:
        """What finding tests needs to know."""
        self.configs.append(config)
        return {
            "number": len(self.configs) - 1,
            "name": config.name,
            "source_root": config.test_source_root,
            "exec_root": config.test_exec_root,
            "suffixes": list(config.suffixes),
            "excludes": list(config.excludes),
            "is_standalone": bool(config.standalone_tests),
            "format": self.describe_format(config.test_format),
        }

    def describe_format(self, format: Any) -> Json:
        if format is None:
            return "None"
        is_altered = any(callable(value) for value in getattr(format, "__dict__", {}).values())
        if type(format) is self.lit.formats.ShTest and not is_altered:
            return {
                "Shell": {
                    "is_external": bool(format.execute_external),
                    "preamble": list(format.preamble_commands),
                    "substitutions": describe_substitutions(format.extra_substitutions),
                }
            }
        if type(format) is self.lit.formats.GoogleTest and not is_altered:
            return {
                "Google": {
                    "directories": format.test_sub_dirs,
                    "suffixes": list(format.test_suffixes),
                    "prefixes": list(getattr(format, "test_prefixes", None) or []),
                    "wrapper": list(format.run_under or []),
                }
            }
        return "Python"

    def settings(self, number: int) -> Json:
        """What running tests needs to know. Asked for last, since a local config can change its suite's."""
        config = self.configs[number]
        group = config.parallelism_group
        return {
            "environment": [[raw(name), raw(value)] for name, value in config.environment.items() if value is not None],
            "substitutions": describe_substitutions(config.substitutions),
            "features": [feature for feature in config.available_features if isinstance(feature, str)],
            "limit_to_features": list(config.limit_to_features),
            "is_unsupported": bool(config.unsupported),
            "pipefail": bool(config.pipefail),
            "retries": getattr(config, "test_retry_attempts", None),
            "expansion_limit": config.recursiveExpansionLimit,
            "timeout": getattr(config, "maxIndividualTestTime", None) or 0,
            "group": None if callable(group) else group,
            "has_group_per_test": callable(group),
        }

    def globals(self) -> Json:
        lit_config = self.lit_config
        return {
            "errors": lit_config.numErrors,
            "warnings": lit_config.numWarnings,
            "timeout": lit_config.maxIndividualTestTime or 0,
            "groups": lit_config.parallelism_groups,
            "per_test_coverage": bool(lit_config.per_test_coverage),
            "valgrind": lit_config.valgrindArgs,
        }

    def suite(self, place: Json) -> Any:
        number = place["suite"]
        if number not in self.suites:
            config = self.configs[number]
            self.suites[number] = self.lit.Test.TestSuite(config.name, place["source_root"], place["exec_root"], config)
        return self.suites[number]

    def test(self, place: Json) -> Any:
        if place["handle"] is not None:
            return self.tests[place["handle"]]
        return self.lit.Test.Test(self.suite(place), tuple(place["path"]), self.configs[place["config"]])

    def find_tests(self, place: Json, is_directory: bool) -> Json:
        config = self.configs[place["config"]]
        search = getattr(config.test_format, "getTestsInDirectory" if is_directory else "getTestsForPath", None)
        tests = search(self.suite(place), tuple(place["path"]), self.lit_config, config) if search else None
        found = []
        for test in [self.test(place)] if tests is None and not is_directory else tests or []:
            found.append(["/".join(test.path_in_suite), len(self.tests)])
            self.tests.append(test)
        return found

    def group(self, place: Json) -> Json:
        test = self.test(place)
        return test.config.parallelism_group(test)

    def fork(self, requests: str, replies: str) -> int:
        """Starts a worker: a copy of this process, with every config and test, that listens on two named pipes."""
        os.mkfifo(requests)
        os.mkfifo(replies)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        if process := os.fork():
            return process
        try:
            os.setpgid(0, 0)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            # kiln keeps the time.
            vars(self.lit_config).update(_maxIndividualTestTime=0, maxIndividualTestTime=0)
            for config in self.configs:
                config.maxIndividualTestTime = 0
            self.lit_config.order = import_lit(["cl_arguments"]).cl_arguments.TestOrder(self.lit_config.order)
            gc.enable()
            with open(requests, "rb") as reader, open(replies, "wb") as writer:
                self.serve(reader, writer)
        finally:
            os._exit(0)

    def execute(self, place: Json, variables: dict[str, str], marks: Json) -> Json:
        test = self.test(place)
        test.config.environment.update(variables)
        test.xfails = test.xfails + ["*"] * marks["xfail"]
        test.xfail_not, test.exclude_xfail = marks["xfail_not"], marks["exclude_xfail"]
        try:
            result = test.config.test_format.execute(test, self.lit_config)
            test.setResult(self.lit.Test.Result(*result) if isinstance(result, tuple) else result)
            missing = test.getMissingRequiredFeatures() if test.result.code.name == "UNSUPPORTED" else []
            return {**describe_result(test.result), "missing_features": missing}
        except Exception:  # noqa: BLE001 - whatever a suite's code raises is that test's verdict.
            place, message = describe_exception(os.path.dirname(self.lit.__file__))
            return describe_result(self.lit.Test.Result(self.lit.Test.UNRESOLVED, f"{place}: error: {message}"))

    def update(self, place: Json, failure: Json, commands: list[str]) -> Json:
        """Offers a failed command to the suite's test updaters."""
        result = SimpleNamespace(**failure, command=SimpleNamespace(args=failure["arguments"]), outputFiles=[])
        for updater in getattr(self.lit_config, "test_updaters", []):
            if message := updater(result, self.test(place), commands):
                return message
        return None

    def serve(self, requests: BinaryIO, replies: BinaryIO) -> None:
        for line in requests:
            method, *arguments = json.loads(line)
            try:
                reply = json.dumps({"Ok": getattr(self, method)(*arguments)}, ensure_ascii=False, default=str)
            except Exception:  # noqa: BLE001 - kiln reports it.
                reply = json.dumps({"Err": ": ".join(describe_exception("<kiln"))})
            sys.stdout.flush()
            replies.write(reply.encode(errors="replace") + b"\n")
            replies.flush()


def describe_substitutions(substitutions: list[tuple[str, Any]]) -> Json:
    # A replacement is plain text unless it is wrapped in SubstituteCaptures.
    return [[key, str(value), type(value).__name__ == "SubstituteCaptures"] for key, value in substitutions]


def describe_result(result: Any) -> Json:
    output = result.output
    return {
        "code": {"name": result.code.name, "label": result.code.label, "is_failure": bool(result.code.isFailure)},
        "output": output.decode(errors="replace") if isinstance(output, bytes) else str(output),
        "attempts": [getattr(result, "attempts", 1), getattr(result, "max_allowed_attempts", None) or 1],
        "metrics": [[name, value.format(), value.todata()] for name, value in sorted(result.metrics.items())],
        "micro_results": [[name, describe_result(part)] for name, part in sorted(result.microResults.items())],
    }


def main() -> None:
    gc.disable()
    # Ctrl-C is kiln's to report.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    channel = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.write(channel, b"\n")
    with open(channel, "rb") as requests, open(os.dup(channel), "wb") as replies:
        Host().serve(requests, replies)
    gc.freeze()


main()
