"""The route that says what is known of the reader."""

from fastapi import APIRouter

from qcuegraph.api import spec
from qcuegraph.schemas import ReaderFacts
from qcuegraph.service import Service


def reader_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["operations"], responses=spec.problems(401, 403))

    @router.get("/reader")
    async def reader() -> ReaderFacts:
        """Whether a reader is set, and its token rule. The reader is not called."""
        profile = service.profiles.default
        return ReaderFacts(
            is_set=bool(service.settings.reader_url),
            profile=profile.name,
            min_image_tokens=profile.smallest_view_tokens,
        )

    return router
