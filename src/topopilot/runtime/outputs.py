"""One run of a workflow: the files that it writes, and what it found."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topopilot.data.figure import Scene
from topopilot.errors import BadInput
from topopilot.folders import expanded
from topopilot.formats.atomic import remove_abandoned, replacing
from topopilot.formats.export import export, planned_files, suffixes
from topopilot.formats.options import ExportAdapter, ExportOptions
from topopilot.formats.source import refuse_inputs
from topopilot.formats.suffixes import suffix_of
from topopilot.kernels.compiled import when_compiling
from topopilot.render.picture import PICTURE_SUFFIXES, save_picture
from topopilot.render.video import save_video
from topopilot.runtime.executor import Executor, Progress, quiet
from topopilot.runtime.scenes import scene, scene_of_layers
from topopilot.runtime.warm_up import compile_elsewhere
from topopilot.workflow.figure import Figure, Pane
from topopilot.workflow.file import save_workflow
from topopilot.workflow.memory_budget import made
from topopilot.workflow.node import Embedding, Node, Root
from topopilot.workflow.provenance import provenance
from topopilot.workflow.script import save_script
from topopilot.workflow.time_labels import counting, when
from topopilot.workflow.workflow import Views, Workflow

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SMALLEST_PICTURE, LARGEST_PICTURE = 200, 8000


@dataclass(frozen=True)
class Job:
    """`exports` pairs a node's name with a file. `report` asks for every node's findings.

    `prepares` computes all that the picture needs, for a front end that draws it.
    """

    workflow: Workflow
    exports: tuple[tuple[str, Path], ...] = ()
    picture: Path | None = None
    video: Path | None = None
    script: Path | None = None
    workflow_file: Path | None = None
    size: tuple[int, int] | None = None
    report: bool = False
    prepares: bool = False
    options: ExportOptions | Mapping[Path, ExportOptions] = field(default_factory=ExportOptions)
    """For all of the exports, or for each by its file."""
    page: Path | None = None
    """A conversation's report, which is checked with the other files. The conversation writes it."""

    def adapter(self, name: str, path: Path) -> ExportAdapter:
        result = self.workflow.node(name).type
        options = self.options if isinstance(self.options, ExportOptions) else self.options[path]
        return ExportAdapter(options, result.grid if result.data.in_space else None)

    def ends(self) -> list[Node]:
        """The nodes that it is run for."""
        drawn = self.workflow.embeddings if self.picture or self.video or self.prepares else []
        exported = [self.workflow.node(name) for name, _ in self.exports]
        return [*exported, *drawn, *(self.workflow.ends if self.report else ())]

    def reported(self) -> dict[str, Node]:
        computed = made(self.ends()) if self.report else []
        return {name: n for name, n in self.workflow.nodes.items() if n in computed and not isinstance(n, Embedding)}

    def files(self) -> list[Path]:
        """All that it would write. Raises if any of it can't be, so that a bad run writes nothing."""
        files = [file for name, path in self.exports for file in _export_files(self.workflow.node(name), path)]
        for export_order in self.exports:
            self.adapter(*export_order)
        named = ((self.video, ".mp4"), (self.script, ".py"), (self.workflow_file, ".json"), (self.page, ".html"))
        for path, *endings in ((self.picture, *PICTURE_SUFFIXES), *named):
            if path and path.suffix.lower() not in endings:
                raise BadInput(f"{path} should end in {' or '.join(endings)}.")
            files += [path] if path else []
        for file in files:
            refuse_inputs(file, self.workflow.sources)
            if file.is_dir():
                raise BadInput(f"{file} is a folder.")
        if len({file.resolve() for file in files}) < len(files):
            raise BadInput(f"Two outputs would go to the same file, among: {', '.join(map(str, files))}.")
        if (self.picture or self.video or self.page) and not self.workflow.views:
            raise BadInput("There is nothing to draw: the workflow's views are empty.")
        if self.video and self.workflow.steps is None:
            raise BadInput("A video needs a time series, and this data has a single step.")
        if self.size and not all(SMALLEST_PICTURE <= side <= LARGEST_PICTURE for side in self.size):
            raise BadInput(f"A picture's size must be {SMALLEST_PICTURE} to {LARGEST_PICTURE} pixels each way.")
        return files


@dataclass(frozen=True)
class Outcome:
    files: tuple[Path, ...] = ()
    findings: dict[str, tuple[str, ...]] = field(default_factory=dict)
    automatic: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each embedding drawn, what its null parameters came to."""
    remarks: tuple[str, ...] = ()
    """What the formats of the exports can't hold."""


def _export_files(node: Node, path: Path) -> list[Path]:
    if node.type.blocks:
        raise BadInput(f"{path}: a field that is read in blocks is never whole. Export a crop or a subsample of it.")
    if not (fitting := suffixes(node.type.data, node.type.grid)):
        raise BadInput(f"{node.name()} gives a {node.type.data.noun}, which can't be exported. Export its input.")
    if suffix_of(path) not in fitting:
        raise BadInput(f"{path}: the {node.type.data.noun} can be written as {', '.join(fitting)}.")
    return planned_files(node.type.data, path, node.result_steps, node.type.timeline)


def perform(job: Job, progress: Progress = quiet, results: Executor | None = None) -> Outcome:
    """Compute what the job needs, and write its files."""

    def compiling() -> None:
        progress("Compiling, which is needed only once")
        if job.picture or job.video:
            fields = (node for node in made(job.workflow.embeddings) if isinstance(node, Root))
            compile_elsewhere(
                sorted({(node.type.grid.dimension, 8 if node.sample_bytes == 8 else 4) for node in fields})
            )

    with when_compiling(compiling):
        return _perform(job, progress, results)


def _perform(job: Job, progress: Progress, results: Executor | None) -> Outcome:
    """Pictures come last, so that the data is written even where drawing fails."""
    files, workflow, results = job.files(), job.workflow, results or Executor(progress, ends=job.ends())
    for folder in {file.parent for file in files}:
        remove_abandoned(folder)
    # A report has the warnings among the loaders' findings.
    remarks = [] if job.report else workflow.warnings
    for name, path in job.exports:
        node = workflow.node(name)
        series = node.result_steps is not None
        steps = results.over_time(node) if series else [results.at(node, 0)]
        adapter, timeline, units = job.adapter(name, path), node.type.timeline, node.type.units
        record = provenance(workflow, [node])
        export(steps, path, series, adapter, timeline=timeline, units=units, provenance=record, tell=remarks.append)
    if job.script:
        save_script(workflow, job.script)
    if job.workflow_file:
        save_workflow(workflow, job.workflow_file)
    findings = findings_at(workflow, workflow.shown_step, job.reported(), results)
    automatic = {}
    if job.picture or job.prepares:
        layers = {node: results.at(node, workflow.shown_step) for node in workflow.embeddings}
        automatic = {
            name: layers[n].automatic for name, n in workflow.nodes.items() if isinstance(n, Embedding) and n in layers
        }
        shown = scene_of_layers(workflow, layers, workflow.shown_step)
    if job.picture:
        progress("Drawing")
        with replacing(job.picture) as draft:
            save_picture(shown, draft, job.size, job.picture.suffix)
    if job.video:
        with replacing(job.video) as draft:
            frames = (_frame(workflow, results, step, progress) for step in range(workflow.steps or 1))
            save_video(frames, draft, job.size)
    return Outcome(tuple(files), findings, automatic, tuple(remarks))


def findings_at(
    workflow: Workflow, step: int, nodes: Mapping[str, Node], results: Executor
) -> dict[str, tuple[str, ...]]:
    """Those that aren't of the very time on show say which they are of."""
    steps, on_show, found = workflow.steps_behind(step), when(workflow.embeddings, step), {}
    for name, node in nodes.items():
        own = "" if node.spans_time else when([node], steps[node])
        found[name] = (*results.findings(node, steps[node]), *([f"at {own}"] if own not in ("", on_show) else []))
    return found


def _frame(workflow: Workflow, results: Executor, step: int, progress: Progress) -> Scene:
    shown = scene(workflow, results, step)
    progress(f"Drawing {counting(workflow.timeline, step, workflow.steps or 1)}")
    return shown


def _workflow(views: Views | Workflow, time: float | str | None = None, **parts: Any) -> Workflow:
    """With those of the `parts` that are given in place of its own."""
    if parts.get("step") is not None and time is not None:
        raise BadInput("Give a step or a time, but not both.")
    workflow = views if isinstance(views, Workflow) else Workflow(views)
    return workflow.changed(**{name: part for name, part in parts.items() if part is not None}).at_time(time)


def export_node(node: Node, path: Path, options: ExportOptions) -> list[Path]:
    """For `Node.export`, whose caller is warned of what the format can't hold."""
    outcome = perform(Job(Workflow(nodes={"result": node}), (("result", expanded(path)),), options=options))
    for remark in outcome.remarks:
        warnings.warn(remark, stacklevel=3)
    return list(outcome.files)


def screenshot(
    views: Views | Workflow,
    path: str | PathLike[str],
    size: tuple[int, int] | None = None,
    step: int | None = None,
    time: float | str | None = None,
    panes: Sequence[Pane] | None = None,
    figure: Figure | None = None,
) -> None:
    """Draw a list of embeddings, a pane, a list of panes, a figure or a workflow as a PNG, a PDF or an SVG.

    `size` is in pixels. `step` is a position from 0. `time` is a number in the file's unit of time, or an ISO date.
    `panes` and `figure` take the place of any settings that `views` has.
    """
    workflow = _workflow(views, time, step=step, panes=panes, figure=figure)
    perform(Job(workflow, picture=expanded(path), size=size))


def video(
    views: Views | Workflow,
    path: str | PathLike[str],
    size: tuple[int, int] | None = None,
    panes: Sequence[Pane] | None = None,
    figure: Figure | None = None,
) -> None:
    """Draw every time step as a frame of an MP4. The arguments are those of `screenshot`."""
    perform(Job(_workflow(views, panes=panes, figure=figure), video=expanded(path), size=size))


def plot(
    pane: Embedding | Views | Workflow,
    ax: "Axes | None" = None,
    step: int | None = None,
    time: float | str | None = None,
) -> "Axes":
    """Draw one pane on matplotlib axes, or else on pyplot's current ones, and return the axes.

    The pane is an embedding, a list of them or a `Pane`. A 2D pane or a chart is drawn in data coordinates, so that
    more can be plotted over it. A 3D pane is an image.
    """
    from topopilot.render.plot.own_axes import draw_on

    workflow = _workflow([pane] if isinstance(pane, Node) else pane, time, step=step)
    if len(workflow.views) != 1:
        raise BadInput(f"plot draws one pane on one pair of axes, and was given {len(workflow.views)} panes.")
    shown = scene(workflow, Executor(), workflow.shown_step)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    draw_on(ax, shown.panels[0], shown.caption)
    return ax
