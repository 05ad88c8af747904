"""What the page can ask for. Each request has a thread, so none waits for another's computation."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from threading import Lock, RLock
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import Field, NonNegativeInt, ValidationError, create_model
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from topopilot.apps.web import browsing, counts, downloads, figure_panel, opening, slider, state, tables, viewer
from topopilot.apps.web.chat import IMAGES
from topopilot.apps.web.coloring import coloring
from topopilot.apps.web.offered_steps import offered_steps
from topopilot.apps.web.settings import Settings
from topopilot.apps.web.stops import form_stops
from topopilot.apps.web.uploads import LARGEST_FILE_BYTES, Uploads
from topopilot.conversation import saved
from topopilot.conversation.actions import Action, NamedAction, SetPage, previewed
from topopilot.conversation.edits import Edit
from topopilot.conversation.session import Conversation
from topopilot.errors import BadInput, explain
from topopilot.formats.atomic import scratch_folder
from topopilot.grammar.language import vocabulary
from topopilot.imports import importing
from topopilot.reports import workflow_diagram
from topopilot.runtime import warm_up
from topopilot.runtime.worker import Worker
from topopilot.workflow.appearance import Appearance
from topopilot.workflow.file import Document

LONGEST_MESSAGE = 20_000
_SECONDS_BETWEEN_CHECKS = 2
Publish = Callable[[str, Any], None]
"""Sets a value of the page's state, from any thread."""
Endpoint = Callable[[Request], Awaitable[Response]]


class Api:
    """The routes that the page calls, over one conversation.

    With no `settings`, someone else does the talking, and the page only follows and edits.
    """

    def __init__(self, conversation: Conversation, settings: Settings | None, publish: Publish) -> None:
        self._conversation, self._settings, self._publish = conversation, settings, publish
        self._viewer, self._one_frame = Worker(warm_up.drawing), RLock()
        self._threads = ThreadPoolExecutor(32)
        self._words = self._threads.submit(importing()(vocabulary))
        self._checking: Future[Any] | None = None
        self._checked = 0.0
        self._one_message, self._uploads = Lock(), Uploads(conversation.out / "uploads")
        self._work = {"drawing": "", "making": ""}
        self._revision, self._one_update = "", Lock()
        publish("offers", state.offers(settings))
        publish("work", dict(self._work))
        self._follow()
        conversation.watchers.append(self._follow)

    def warm_up_soon(self) -> None:
        """Start the drawing process, in the background."""
        self._threads.submit(self._warm_up)
        self._catch_up_soon()

    def _warm_up(self) -> None:
        with self._one_frame:
            self._viewer.start()

    def close(self) -> None:
        self._conversation.watchers.remove(self._follow)
        self._viewer.cancel()
        with self._one_frame:
            self._viewer.close()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def routes(self) -> list[Route]:
        conversation, folder = self._conversation, self._conversation.folder
        plain: dict[str, Endpoint] = {
            "stop": self._route(self._stop, what=Literal["turn", "view"]),
            "edit": self._route(self._edit, edit=Edit),
            "act": self._route(lambda action: self._edit(action), action=NamedAction),
            "steps": self._route(lambda node: offered_steps(self._document, node), node=str),
            "table": self._route(self._table, page=tables.TablePage),
            "coloring": self._route(self._coloring, node=str, step=NonNegativeInt),
            "stops": self._route(self._stops, operation=str, node=str, step=NonNegativeInt),
            "preview": self._route(self._preview, changes=list[SetPage], appearance=Appearance),
            "confirm": self._route(self._confirm, answer=Literal["yes", "no"]),
            "frame": self._route(self._frame, sight=viewer.Sight),
            "curve": self._route(self._curve, node=str, step=NonNegativeInt),
            "diagram": self._route(self._diagram),
            "recompute": self._route(lambda: conversation.catch_up() is not None),
            "download": self._download,
        }
        talking: dict[str, Endpoint] = {
            "say": self._route(self._say, text=Annotated[str, Field(max_length=LONGEST_MESSAGE)]),
            "complete": self._route(conversation.complete, text=Annotated[str, Field(max_length=LONGEST_MESSAGE)]),
            "new": self._route(conversation.reset),
            "saved": self._route(lambda: list(map(asdict, saved.entries()))),
            "reopen": self._route(self._reopen, name=str),
            "delete": self._route(self._delete, name=str),
            "open": self._route(partial(opening.open_workflow, conversation), path=str, moved=dict[str, str]),
            "upload/begin": self._route(self._uploads.begin, sizes=dict[str, NonNegativeInt]),
            "upload/finish": self._route(self._uploads.finish, folder=str),
            "upload/discard": self._route(self._uploads.discard, folder=str),
            "folder": self._route(partial(browsing.listing, base=folder), path=str, search=str),
            "summary": self._route(lambda path: self._view(browsing.summary, (path, folder)), path=str),
            "settings": self._route(lambda: self._settings and self._settings.public()),
            "model": self._route(self._choose, settings=Settings),
        }
        offered = plain | talking if self._settings else plain
        files = [Route("/file/{name}/{turn:int}/{number:int}", self._file)]
        if self._settings:
            files.append(Route("/upload", self._upload, methods=["POST"], max_body_size=LARGEST_FILE_BYTES))
        return [*files, *(Route(f"/{name}", endpoint, methods=["POST"]) for name, endpoint in offered.items())]

    def _route(self, act: Callable[..., Any], **fields: Any) -> Endpoint:
        """`act` takes the request's fields by name, and gives a response or what can be JSON."""
        shape = create_model("Request", **fields)

        async def answer(request: Request) -> Response:
            body = await request.body()
            result = await self._in_thread(lambda: act(**dict(shape.model_validate_json(body))))
            return (
                result if isinstance(result, Response) else Response(json.dumps(result), media_type="application/json")
            )

        return answer

    async def _in_thread(self, act: Callable[[], Any]) -> Any:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, act)
        except ValidationError as error:
            fault = error.errors()[0]
            raise HTTPException(400, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None
        except Exception as error:
            raise HTTPException(422, explain(error).encode(errors="replace").decode()) from None

    def _follow(self) -> None:
        conversation = self._conversation
        with self._one_update:
            if (revision := state.revision(conversation)) != self._revision:
                self._revision = revision
                self._publish("picture", state.picture(conversation))
            working = conversation.transcript.working
            self._publish("conversation", state.chat(conversation))
            self._publish("activity", working and working.model_dump())

    def _report(self, work: str, message: str) -> None:
        if self._work[work] != message:
            self._work[work] = message
            self._publish("work", dict(self._work))

    @property
    def _document(self) -> Document:
        if not (document := self._conversation.transcript.current):
            raise BadInput("There is no picture yet.")
        return document

    def _say(self, text: str) -> bool:
        """The reply comes through the state, so it doesn't depend on this connection. No message waits unseen."""
        self._words.result()  # Two threads that made the vocabulary at once would take twice as long.
        # The page hears of a turn's end just before the lock is released.
        if not self._one_message.acquire(timeout=0.5):
            raise BadInput("The last request is still being worked on.")
        self._threads.submit(self._conversation.say, text).add_done_callback(lambda _: self._one_message.release())
        return True

    def _reopen(self, name: str) -> None:
        self._conversation.reopen(name)
        self._threads.submit(self._conversation.catch_up)

    def _delete(self, name: str) -> None:
        if name == self._conversation.name:
            self._conversation.reset()
        saved.delete(name)

    async def _upload(self, request: Request) -> Response:
        place = request.query_params
        try:
            await self._uploads.receive(place.get("folder", ""), place.get("name", ""), request.stream())
        except ClientDisconnect:
            raise HTTPException(400, "The upload was cut short.") from None
        except (BadInput, OSError) as error:
            raise HTTPException(422, explain(error)) from None
        return Response()

    def _confirm(self, answer: str) -> bool:
        """A page with no box to type in must still answer the question that its own edit raised."""
        pending = self._conversation.transcript.pending
        if not pending or not pending.run:
            raise BadInput("Nothing is waiting for a yes.")
        return self._say(answer)

    def _edit(self, edit: Action) -> dict[str, Any]:
        return self._conversation.edit(edit).model_dump(include={"status", "text"})

    def _stop(self, what: str) -> None:
        (self._viewer.cancel if what == "view" else self._conversation.stop)()

    def _choose(self, settings: Settings) -> None:
        settings = settings.following(self._settings or Settings())
        settings.check_filled_in()
        self._conversation.orchestrator, self._settings = settings.orchestrator(), settings
        self._publish("offers", state.offers(settings))

    def _view(self, function: Any, order: Any) -> Any:
        with self._one_frame:
            try:
                return self._viewer.call(function, order, partial(self._report, "drawing"))
            finally:
                self._report("drawing", "")

    def _catch_up_soon(self) -> None:
        """The view reads the files itself, so the rest of the page must follow. No frame waits for that."""
        is_idle = self._checking is None or self._checking.done()
        if is_idle and time.monotonic() > self._checked + _SECONDS_BETWEEN_CHECKS:
            self._checked, self._checking = time.monotonic(), self._threads.submit(self._conversation.catch_up)

    def _frame(self, sight: viewer.Sight) -> Response:
        if sight.step is not None or sight.click or sight.preview:
            self._catch_up_soon()
        with self._one_frame:
            document, revision = self._document, state.revision(self._conversation)
            self._conversation.appearance = sight
            previewed = slider.previewed(document, sight.preview) if sight.preview else document
            frame: viewer.Frame = self._view(viewer.draw, viewer.Order(previewed, revision, sight))
            if sight.moves or sight.step is not None:
                step = document.step if sight.step is None else frame.notes["step"]
                self._conversation.look(document, frame.cameras, step)
        return Response(frame.image, media_type="image/jpeg", headers={"X-Notes": json.dumps(frame.notes)})

    def _curve(self, node: str, step: int) -> Any:
        document = self._document
        found = [one for one in slider.sliders(document) if one.node == node]
        return self._view(slider.curve, (document, found[0], step)) if found else None

    def _table(self, page: tables.TablePage) -> Any:
        self._catch_up_soon()
        transcript = self._conversation.transcript
        return self._view(tables.read_page, tables.request_for(page, transcript.current, transcript.asked))

    def _coloring(self, node: str, step: int) -> Any:
        return self._view(coloring, (self._document, node, step))

    def _stops(self, operation: str, node: str, step: int) -> Any:
        return self._view(form_stops, (self._document, operation, node, step))

    def _preview(self, changes: list[SetPage], appearance: Appearance) -> Response:
        document = self._document
        for change in changes:
            document = previewed(change, document, self._conversation.folder)
        image, size = self._view(figure_panel.preview, (document, appearance))
        return Response(image, media_type="image/png", headers={"X-Size": json.dumps(size)})

    def _diagram(self) -> Response:
        self._conversation.catch_up()
        cards = self._view(counts.cards_on_show, (self._document, self._conversation.folder))
        return Response(workflow_diagram.svg(cards), media_type="image/svg+xml", headers=_attached("workflow.svg"))

    async def _download(self, request: Request) -> Response:
        body, report = await request.body(), partial(self._report, "making")

        def make() -> tuple[Path, tuple[str, ...]]:
            try:
                report("Preparing the file")
                wish, conversation = downloads.Download.model_validate_json(body), self._conversation
                conversation.catch_up(report)
                turns = conversation.transcript.reported_turns
                order = downloads.DownloadRequest(wish, self._document, turns, conversation.folder, folder)
                return conversation.compute(downloads.make, order, report)
            finally:
                report("")

        with ExitStack() as scratch:
            folder = scratch.enter_context(scratch_folder())
            file, remarks = await self._in_thread(make)
            headers = _attached(file.name) | {"X-Remarks": json.dumps(remarks)}
            return FileResponse(file, headers=headers, background=BackgroundTask(scratch.pop_all().close))

    async def _file(self, request: Request) -> Response:
        """Only what a turn of this conversation wrote can be fetched, and only an image is shown in place."""
        place = request.path_params
        exchanges = self._conversation.transcript.exchanges if place["name"] == self._conversation.name else []
        try:
            file = exchanges[place["turn"]].reply.files[place["number"]]
        except IndexError:
            raise HTTPException(404, "The conversation has no such file.") from None
        if not Path(file).is_file():
            raise HTTPException(404, "The file has gone.")
        inert = {"Content-Disposition": "attachment", "Content-Type": "application/octet-stream"}
        return FileResponse(file, headers={} if file.lower().endswith(IMAGES) else inert)


def _attached(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{quote(name)}"'}
