"""The suffix of a file that is to be written, which may have two parts."""

from pathlib import Path

_GZIPPED_NIFTI = ".nii.gz"


def suffix_of(path: Path | str) -> str:
    """The ending that picks the format, in lower case."""
    name = Path(path).name.lower()
    return _GZIPPED_NIFTI if name.endswith(_GZIPPED_NIFTI) else Path(name).suffix


def with_tag(path: Path, tag: str) -> Path:
    """The same path with an underscore and the tag before its suffix."""
    end = len(path.name) - len(suffix_of(path))
    return path.with_name(f"{path.name[:end]}_{tag}{path.name[end:]}")
