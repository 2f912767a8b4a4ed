"""The libraries that a plain install leaves out, and how to ask for them."""

import subprocess
import sys
from importlib.util import find_spec

from wayside.core.errors import InputError

MODULES = {
    "torch": ("torch", "transformers"),
    "plots": ("matplotlib",),
    "laser": ("pypcd4", "rosbags", "skimage", "trimesh"),
    "cluster": ("distributed",),
    "detector": ("torch", "transformers", "timm", "torchvision"),
    "hessian": ("pyhesaff",),
}


class MissingExtraError(InputError):
    """No fault of any one file, so it ends the command."""


def is_installed(extra: str) -> bool:
    return all(find_spec(module) for module in MODULES[extra])


def install_line(*extras: str) -> str:
    """With this very interpreter: the `pip` on the PATH may belong to another."""
    return f'{subprocess.list2cmdline([sys.executable])} -m pip install "wayside[{",".join(extras)}]"'


def require_extras(purpose: str, *extras: str) -> None:
    if lacking := [extra for extra in extras if not is_installed(extra)]:
        cause = f"needs the {' and '.join(lacking)} extra{'s' * (len(lacking) > 1)}"
        raise MissingExtraError(purpose, cause, f"Install with: {install_line(*lacking)}")
