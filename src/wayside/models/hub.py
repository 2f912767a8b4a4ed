"""Finding a pretrained model's files. The hub is contacted only if they are not on this machine."""

from pathlib import Path

from huggingface_hub import constants, snapshot_download
from huggingface_hub.errors import HfHubHTTPError

from wayside.core.errors import InputError

FILES = ("config.json", "model.safetensors")
LONGEST_WAIT_S = 86_400


def model_folder(
    name: str, how_to_name_a_folder: str, files: tuple[str, ...] = FILES, revision: str | None = None
) -> Path:
    """`name` is a folder, or a name on huggingface.co. Only safetensors are fetched, since they hold no code."""
    listed = " and ".join(files)
    if Path(name).is_dir():
        if not _holds(Path(name), files):
            raise InputError(
                name, f"does not hold {listed}", "Copy them there from the model's page on huggingface.co."
            )
        return Path(name)
    # Mirrors of the hub are set up with a wait of decades, which overflows in its HTTP client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT_S)
    failure: Exception | None = None
    for local_only in (True, False):
        try:
            folder = Path(
                snapshot_download(name, revision=revision, allow_patterns=list(files), local_files_only=local_only)
            )
        except Exception as error:  # The hub's HTTP client has error types of its own, which change between releases.
            failure = error
        else:
            if _holds(folder, files):
                return folder
            failure = None
    reason = _describe_failure(failure) if failure else f"the hub did not supply {listed}"
    raise InputError(
        name,
        f"this model is not on this machine and could not be downloaded ({reason})",
        f"Check the name and connect once, or copy its {listed} into a folder and {how_to_name_a_folder}.",
    ) from failure


def _describe_failure(error: BaseException) -> str:
    """Return the root cause, since the hub's client reports every connection error as a missing cache entry."""
    while error.__cause__ and not isinstance(error, HfHubHTTPError):
        error = error.__cause__
    return f"{type(error).__name__}: {' '.join(str(error).split())}".removesuffix(": ")


def _holds(folder: Path, files: tuple[str, ...]) -> bool:
    return all((folder / name).is_file() for name in files)
