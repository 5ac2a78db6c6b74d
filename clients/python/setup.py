"""Takes the version and the API's messages from the checkout, so that neither is kept twice."""

import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parents[2]


def read_version() -> str:
    found = re.search(r"project\(Ridgeline VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    if found is None:
        sys.exit("CMakeLists.txt gives no version")
    return found[1]


def find_protoc() -> list[str]:
    try:
        # Debian's is too old to know optional fields.
        if [int(part) for part in metadata.version("grpcio-tools").split(".")[:2]] >= [1, 51]:
            return [sys.executable, "-m", "grpc_tools.protoc"]
    except metadata.PackageNotFoundError:
        pass
    if shutil.which("protoc") is None:
        sys.exit("building ridgeline needs grpcio-tools, or protoc (Debian's protobuf-compiler)")
    return ["protoc"]


class BuildWithMessages(build_py):
    def run(self) -> None:
        super().run()
        target = Path(self.build_lib).resolve()
        protos = ROOT / "proto"
        files = sorted(
            str(path.relative_to(protos)) for path in protos.glob("ridgeline/v1/*.proto")
        )
        outputs = [f"--python_out={target}", f"--pyi_out={target}"]
        subprocess.run([*find_protoc(), "-I.", *outputs, *files], cwd=protos, check=True)
        (target / "ridgeline/v1/__init__.py").write_text('"""The API\'s own messages."""\n')


setup(version=read_version(), cmdclass={"build_py": BuildWithMessages})
