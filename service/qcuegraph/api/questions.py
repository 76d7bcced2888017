"""The routes that take a question. They read their own bodies, since FastAPI's injection costs more than /observe."""

import asyncio

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from qcuegraph.api import spec
from qcuegraph.api.bodies import BodyLimiter, as_text, is_multipart, read_form, read_query
from qcuegraph.api.documents import key_of
from qcuegraph.api.hangup import unless_caller_leaves
from qcuegraph.errors import InvalidRequest
from qcuegraph.ingest.documents import Document
from qcuegraph.schemas import Answer, Answers, Observation, Observations, Query, describe_faults
from qcuegraph.service import Service

JSON = "application/json"


def question_routes(service: Service, bodies: BodyLimiter) -> APIRouter:
    router = APIRouter(tags=["questions"], responses=spec.problems(401, 403, 404, 413, 415, 422, 424, 429, 503))

    async def read(request: Request) -> tuple[Document, Query]:
        try:
            if is_multipart(request):
                query = await read_with_file(request)
            else:
                query = Query.model_validate_json(await read_query(request))
        except ValidationError as error:
            raise InvalidRequest(describe_faults(error)) from None
        return await service.ingest.document(key_of(request, query.document)), query

    async def read_with_file(request: Request) -> Query:
        async with bodies.read(request) as body:
            source, fields = await read_form(request, body)
            query = Query.model_validate(as_text(fields, lists="questions") | {"document": ""})
            service.profiles.named(query.reader_profile)  # a bad option is refused before any work
            query.document = (await service.ingest.upload(request.scope["tenant"], source)).id
        return query

    @router.post("/observe", openapi_extra=spec.QUERY, response_model=Observation | Observations)
    async def observe(request: Request) -> Response:
        """Where the evidence is, and what showing it would cost."""
        document, query = await read(request)
        if query.question is not None:
            observation = await service.observer.look(document, query.question, query)
            return Response(observation.as_json(), media_type=JSON)
        observations = []
        for question in query.questions or []:
            observations.append((await service.observer.look(document, question, query)).as_json())
            await asyncio.sleep(0)  # so that other callers are served meanwhile
        return Response(b'{"observations":[%b]}' % b",".join(observations), media_type=JSON)

    @router.post("/render", openapi_extra=spec.QUERY, response_class=Response, responses=spec.IMAGE)
    async def render(request: Request) -> Response:
        """The image that the reader would get."""
        document, query = await read(request)
        if query.question is None:
            raise InvalidRequest("questions: /render returns one image, so it takes one `question`.")
        observation = await service.observer.look(document, query.question, query)
        view = await service.renderer.render(observation)
        service.metrics.count_tokens("render", observation.page_tokens, observation.plan.tokens)
        facts = {
            "Page": observation.page_number,
            "Reason": observation.selection.reason,
            "Tokens": observation.plan.tokens,
        }
        headers = {f"X-QCueGraph-{name}": str(value) for name, value in facts.items()}
        return Response(view.data, media_type=view.media_type, headers=headers)

    @router.post(
        "/answer", openapi_extra=spec.QUERY, response_model=Answer | Answers, responses=spec.problems(502, 504)
    )
    async def answer(request: Request) -> Response:
        """The reader's answer from the view, with the places where it stands."""
        answerer = service.answerer
        document, query = await read(request)
        asked = query.questions or [query.question or ""]
        answers = await unless_caller_leaves(request, answerer.answer_all(document, asked, query))
        reply = Answers(answers=answers) if query.questions else answers[0]
        return Response(reply.model_dump_json(), media_type=JSON)

    return router
